#include "signals.h"

#include <errno.h>
#include <string.h>

int signals_open(bool dashboard, bool command, struct diag *diag)
{
	static const int ending[] = {SIGINT, SIGTERM, SIGHUP};
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(ending); i++) {
		struct sigaction action;

		/* Under nohup a hang-up is to be ignored; blocked, it would be queued instead. */
		if (ending[i] != SIGHUP ||
		    (!sigaction(SIGHUP, NULL, &action) && action.sa_handler != SIG_IGN))
			sigaddset(&set, ending[i]);
	}
	sigaddset(&set, SIGCHLD);
	sigaddset(&set, SIGPIPE);
	sigaddset(&set, SIGXFSZ);
	if (dashboard) {
		sigaddset(&set, SIGWINCH);
		sigaddset(&set, SIGTSTP);
		sigaddset(&set, SIGCONT);
	} else if (command) {
		sigaddset(&set, SIGQUIT);
	}
	sigprocmask(SIG_BLOCK, &set, NULL);

	int fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);

	return fd >= 0 ? fd : diag_fail(diag, -EIO, "cannot wait for signals: %s", strerror(errno));
}

void signals_forward(const struct command *command, const struct signalfd_siginfo *info)
{
	if (info->ssi_code != SI_KERNEL || info->ssi_signo == SIGHUP)
		command_signal(command, (int)info->ssi_signo);
}

bool signals_mind_terminal(struct dashboard *dashboard, const struct signalfd_siginfo *info)
{
	if (info->ssi_signo == SIGTSTP)
		dashboard_suspend(dashboard);
	else if (info->ssi_signo == SIGWINCH || info->ssi_signo == SIGCONT)
		dashboard_refit(dashboard);
	else
		return false;
	return true;
}
