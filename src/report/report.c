#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "pmutop/base/memfile.h"
#include "pmutop/base/save.h"
#include "prometheus.h"

enum { STALL_MS = 500 };

const char *const report_format_names[FORMAT_COUNT] = {"text", "csv", "json", "prometheus"};

static const struct format *const formats[FORMAT_COUNT] = {&text_format, &csv_format, &json_format};

struct short_text format_time(struct timespec time)
{
	struct short_text out;
	struct tm parts = {0};

	gmtime_r(&time.tv_sec, &parts);

	size_t length = strftime(out.text, sizeof out.text, "%Y-%m-%dT%H:%M:%S", &parts);

	snprintf(out.text + length, sizeof out.text - length, ".%03dZ",
		 (int)(time.tv_nsec / 1000000));
	return out;
}

static int fail(const struct report *report, int error, struct diag *diag)
{
	return diag_fail(diag, -error, "cannot write %.500s: %s",
			 report->path ? report->path : "the output",
			 error == ETIMEDOUT ? "its reader has stalled" : strerror(error));
}

int report_open(struct report *report, const char *path, struct diag *diag)
{
	report->path = path;
	report->fd = -1;
	/* That file is replaced as a whole at each tick. */
	if (report->format == FORMAT_PROMETHEUS && save_is_possible(path))
		return 0;
	report->fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
	return report->fd < 0 ? fail(report, errno, diag) : 0;
}

static bool is_asked_to_end(void)
{
	sigset_t pending;

	return !sigpending(&pending) &&
	       (sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM) ||
		sigismember(&pending, SIGHUP));
}

/* Returns how much was written, and leaves the cause in errno if that is not all. Signals wait for
 * the event loop, so a reader that has stalled must not be able to keep us from it. */
static size_t write_all(int fd, const char *bytes, size_t size)
{
	struct stat status;
	bool may_stall = fstat(fd, &status) || !S_ISREG(status.st_mode);
	size_t done = 0;

	while (done < size) {
		if (may_stall &&
		    !poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, STALL_MS)) {
			if (!is_asked_to_end())
				continue;
			errno = ETIMEDOUT;
			break;
		}

		ssize_t written =
			write(fd, bytes + done,
			      may_stall && size - done > PIPE_BUF ? PIPE_BUF : size - done);

		if (written >= 0)
			done += (size_t)written;
		else if (errno != EAGAIN && errno != EINTR)
			break;
	}
	return done;
}

/* Takes half a tick off the end of a file again, so that what was written stays readable. */
static int take_back(int fd, size_t written)
{
	off_t end = lseek(fd, 0, SEEK_CUR);
	struct stat status;

	if (!written || fstat(fd, &status) || !S_ISREG(status.st_mode) || status.st_size != end)
		return 0;
	return ftruncate(fd, end - (off_t)written);
}

static int write_piece(struct report *report, struct memfile *piece, struct diag *diag)
{
	int error = 0;

	memfile_close(piece);
	/* A device or a FIFO cannot be emptied, and need not be. */
	if (report->path && !report->begun && ftruncate(report->fd, 0) && errno != EINVAL)
		error = errno;
	report->begun = true;

	size_t written = error ? 0 : write_all(report->fd, piece->bytes, piece->size);

	if (!error && written < piece->size) {
		error = errno;
		take_back(report->fd, written);
	}
	free(piece->bytes);
	return error ? fail(report, error, diag) : 0;
}

/* A stream can hold the counters only once, so it gets them at the end. */
static int expose(struct report *report, bool last, struct diag *diag)
{
	struct memfile piece;

	report->begun = true;
	if (last != (report->fd >= 0))
		return 0;
	exposition_print(report->exposition, memfile_open(&piece));
	if (last)
		return write_piece(report, &piece, diag);
	memfile_close(&piece);

	int error = save_file(report->path, piece.bytes, piece.size, SAVE_REPLACE, diag);

	free(piece.bytes);
	return error ? -EIO : 0;
}

/* CSV's heading comes again only if the columns have changed. */
static int write_heading(struct report *report, struct memfile *piece, struct diag *diag)
{
	fflush(piece->stream);
	if (report->csv_heading && !strcmp(report->csv_heading, piece->bytes)) {
		piece->size = 0;
	} else {
		free(report->csv_heading);
		report->csv_heading = xstrdup(piece->bytes);
	}
	return write_piece(report, piece, diag);
}

int report_header(struct report *report, const struct table *table, const struct status *status,
		  struct diag *diag)
{
	struct memfile piece;

	if (report->format == FORMAT_PROMETHEUS) {
		if (!report->exposition)
			report->exposition = exposition_new(report->most_series);
		exposition_describe(report->exposition, table, status);
		return expose(report, false, diag);
	}
	formats[report->format]->header(memfile_open(&piece), report, table, status);
	return (report->format == FORMAT_CSV ? write_heading : write_piece)(report, &piece, diag);
}

int report_tick(struct report *report, const struct table *table, const row_list *rows,
		const struct status *status, struct diag *diag)
{
	struct memfile piece;

	if (report->exposition) {
		exposition_add_tick(report->exposition, table, rows);
		return expose(report, false, diag);
	}
	formats[report->format]->tick(memfile_open(&piece), table, rows, status);
	return write_piece(report, &piece, diag);
}

int report_summary(struct report *report, const struct table *table, struct diag *diag)
{
	if (report->exposition)
		return 0;

	struct row total = {.tally = table->summary,
			    .values = xcalloc(table->plan->columns.count, sizeof *total.values),
			    .uid = NO_USER};
	struct memfile piece;

	tally_evaluate(total.tally, table->plan, table->summary_seconds, total.values);
	formats[report->format]->summary(memfile_open(&piece), report, table, &total);
	free(total.values);
	return write_piece(report, &piece, diag);
}

int report_findings(struct report *report, const struct findings *findings, const char *subcommand,
		    const struct status *status, struct diag *diag)
{
	struct memfile piece;

	if (report->format == FORMAT_JSON)
		findings_print_json(memfile_open(&piece), findings, subcommand, status);
	else
		(report->format == FORMAT_CSV ? findings_print_csv : findings_print_text)(
			memfile_open(&piece), findings);
	return write_piece(report, &piece, diag);
}

int report_close(struct report *report, struct diag *diag)
{
	int error = report->exposition ? expose(report, true, diag) : 0;

	if (error || !report->path || report->fd < 0)
		return error;
	error = close(report->fd) ? fail(report, errno, diag) : 0;
	report->fd = -1;
	return error;
}

void report_free(struct report *report)
{
	if (report->path && report->fd >= 0)
		close(report->fd);
	exposition_free(report->exposition);
	free(report->csv_heading);
}
