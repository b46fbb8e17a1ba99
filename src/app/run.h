/* The subcommands. Each returns the exit status. */
#pragma once

#include "host.h"

int run_monitor(const struct options *options, struct host *host);
int run_list(const struct options *options, const struct host *host);
int run_doctor(const struct options *options, const struct host *host);
int run_inspection(const struct options *options, const struct host *host);
int run_replay(const struct options *options, const struct host *host);

bool wants_dashboard(const struct options *options);
/* Where -o and a command say that the report should go. Returns 0 or -errno. */
int open_report(struct report *report, const struct options *options, struct diag *diag);
/* Prints the message and gives the status for @error: 2 for -EINVAL, else 1. */
int exit_status_of(int error, const struct diag *diag);
