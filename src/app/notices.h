/* The one-line explanations that the dashboard shows and batch mode prints. */
#pragma once

#include "host.h"

/* A NULL @format clears it. */
PRINTF_LIKE(3, 4)
void notice_set(struct status *status, enum notice_kind kind, const char *format, ...);

void status_describe_machine(struct status *status, const struct host *host);
/* That, and a tab for each set. */
void status_describe_host(struct status *status, const struct host *host, enum count_mode mode);
void status_describe_plan(struct status *status, const struct plan *plan);
void status_describe_tick(struct status *status, const struct sample *sample);
void status_free(struct status *status);
