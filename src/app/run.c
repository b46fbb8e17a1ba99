#include "run.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "pmutop/ui/dashboard.h"

int exit_status_of(int error, const struct diag *diag)
{
	diag_print("%s", diag->text);
	return error == -EINVAL ? STATUS_USAGE : STATUS_FAILURE;
}

bool wants_dashboard(const struct options *options)
{
	return !options->batch && isatty(STDOUT_FILENO) && dashboard_is_possible();
}

int open_report(struct report *report, const struct options *options, struct diag *diag)
{
	bool to_file = options->output && strcmp(options->output, "-") != 0;

	*report = (struct report){.format = options->format,
				  .most_series = options->most_series,
				  .fd = options->command && !options->output ? STDERR_FILENO
									     : STDOUT_FILENO,
				  .command = options->command ? options->command[0] : NULL};
	return to_file ? report_open(report, options->output, diag) : 0;
}
