#pragma once

#include <sys/signalfd.h>

#include "pmutop/proc/command.h"
#include "pmutop/ui/dashboard.h"

/* Blocks the signals that a loop handles, and returns a descriptor to read them from, or -errno. */
int signals_open(bool dashboard, bool command, struct diag *diag);
/* Passes an ending signal on to the command, unless the terminal has sent it one too. */
void signals_forward(const struct command *command, const struct signalfd_siginfo *info);
/* Deals with a signal that concerns the terminal. Returns whether it was one. */
bool signals_mind_terminal(struct dashboard *dashboard, const struct signalfd_siginfo *info);
