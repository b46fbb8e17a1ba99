#pragma once

#include <sys/signalfd.h>

#include "pmutop/proc/command.h"

/* Blocks the signals that a loop handles, and returns a descriptor to read them from. */
int signals_open(bool dashboard, bool command);
/* Passes an ending signal on to the command, unless the terminal has sent it one too. */
void signals_forward(const struct command *command, const struct signalfd_siginfo *info);
