#pragma once

#include "pmutop/proc/command.h"

/* Deals with one stop of a traced task, and lets it go on. */
void trace_resume(struct command *command, pid_t tid, int status);
