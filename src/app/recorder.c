#include "recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int recorder_open(struct recorder *recorder, const struct options *options, struct diag *diag)
{
	struct stat old;

	if (!options->record)
		return 0;

	/* Writing to a FIFO or a device destroys nothing. */
	bool exists = !stat(options->record, &old),
	     may_exist = options->overwrite || (exists && !S_ISREG(old.st_mode));
	int fd = open(options->record, O_WRONLY | O_CREAT | O_CLOEXEC | (may_exist ? 0 : O_EXCL),
		      0666);

	if (fd < 0 && errno == EEXIST)
		return diag_fail(diag, -EEXIST,
				 "%.500s exists; choose another name, or add --overwrite",
				 options->record);
	if (fd < 0)
		return diag_fail(diag, -EIO, "cannot write %.500s: %s", options->record,
				 strerror(errno));
	recorder->report =
		(struct report){.format = FORMAT_JSON,
				.fd = fd,
				.path = options->record,
				.command = options->command ? options->command[0] : NULL};
	recorder->created = !exists;
	return 0;
}

/* The reader of the output may leave when it likes, but not that of a recording. */
static int outcome(int error)
{
	return error == -EPIPE ? -EIO : error;
}

int recorder_describe(struct recorder *recorder, const struct plan *plan, enum grouping by,
		      const struct status *status, struct diag *diag)
{
	if (!recorder->report.path || (recorder->described == plan && recorder->table.by == by))
		return 0;
	table_regroup(&recorder->table, by);
	table_set_plan(&recorder->table, plan);
	recorder->described = plan;
	return outcome(report_header(&recorder->report, &recorder->table, status, diag));
}

static void take_both(void *context, const struct delta *delta)
{
	const struct recorder *recorder = context;

	recorder->shown.take(recorder->shown.context, delta);
	recorder->own.take(recorder->own.context, delta);
}

struct sink recorder_tap(struct recorder *recorder, struct sink shown)
{
	if (!recorder->described)
		return shown;
	recorder->shown = shown;
	recorder->own = table_begin(&recorder->table);
	return (struct sink){take_both, recorder};
}

int recorder_tick(struct recorder *recorder, const struct sample *sample,
		  const struct status *status, const char *sort, struct diag *diag)
{
	struct view view = {0};
	struct diag unused;

	if (!recorder->described)
		return 0;
	table_end(&recorder->table, sample);
	if (*sort)
		view_find_sort(&view.sort, recorder->described, sort, &unused);
	view_arrange(&recorder->rows, &recorder->table, &view);
	return outcome(
		report_tick(&recorder->report, &recorder->table, &recorder->rows, status, diag));
}

int recorder_finish(struct recorder *recorder, struct diag *diag)
{
	int error =
		recorder->described ? report_summary(&recorder->report, &recorder->table, diag) : 0;

	return error ? outcome(error) : report_close(&recorder->report, diag);
}

void recorder_free(struct recorder *recorder)
{
	if (recorder->created && !recorder->report.begun)
		unlink(recorder->report.path);
	report_free(&recorder->report);
	table_free(&recorder->table);
	vec_free(&recorder->rows);
}
