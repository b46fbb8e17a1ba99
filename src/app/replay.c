/* pmutop replay: opening a recording, and converting it. player.c shows one. */
#include "replay.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "choice.h"

/* Stands for the name given to -u until a row has it. */
#define USER_NOT_YET_SEEN (NO_USER - 2)

int replay_read_failure(struct replay *replay, ssize_t error)
{
	if (error != -E2BIG)
		return diag_fail(&replay->diag, -EINVAL, "cannot read %.500s: %s", replay->name,
				 strerror((int)-error));
	diag_set(&replay->diag, "the line is longer than the limit of 64 MiB");
	diag_locate(&replay->diag, replay->name, (int)replay->lines.number + 1);
	return -EINVAL;
}

char *replay_next_line(struct replay *replay, size_t *length, bool *whole, int *error)
{
	for (*whole = true;;) {
		char *line = lines_next(&replay->lines, length, !*whole);

		if (line && *length > RECORDING_LONGEST_LINE) {
			replay->lines.number--;
			*error = replay_read_failure(replay, -E2BIG);
			return NULL;
		}
		if (line ? strspn(line, " \t\r") < *length : !*whole)
			return line;

		ssize_t got = line ? 1 : lines_fill(&replay->lines);

		if (got == -EAGAIN || got == -EINTR) {
			poll(&(struct pollfd){.fd = replay->lines.fd, .events = POLLIN}, 1, -1);
		} else if (got < 0) {
			*error = replay_read_failure(replay, got);
			return NULL;
		}
		*whole = *whole && got;
	}
}

int replay_take_header(struct replay *replay, const char *line, size_t length, uint64_t number)
{
	struct recorded_header *header;
	int error = recorded_header_parse(&header, line, length, &replay->diag);

	if (error) {
		diag_locate(&replay->diag, replay->name, (int)number);
		return error;
	}
	table_set_plan(&replay->table, header->plan);
	recorded_header_free(replay->header);
	replay->header = header;
	return 0;
}

bool replay_can_group(struct replay *replay, enum grouping by)
{
	enum grouping recorded = replay->header->by;

	diag_set(&replay->diag, "the recording has a row for each %s here, so none for each %s",
		 grouping_names[recorded], grouping_names[by]);
	return by == recorded || recorded == BY_THREAD ||
	       (recorded == BY_PROCESS && by != BY_THREAD);
}

int replay_check_filters(struct replay *replay)
{
	enum grouping by = replay->header->by;
	const char *useless =
		replay->scope.user != NO_USER && by != BY_USER ? "-u"
		: replay->scope.pids.count || (replay->scope.names.count && by != BY_COMMAND)
			? "-p"
			: NULL;

	return useless && !grouping_has_ids(by) ? diag_fail(&replay->diag, -EOPNOTSUPP,
							    "the recording has a row for each %s "
							    "here, so %s has nothing to go by",
							    grouping_names[by], useless)
						: 0;
}

void replay_apply_tick(struct replay *replay)
{
	if (replay->scope.user == USER_NOT_YET_SEEN)
		user_recall(&replay->scope.user, replay->options->user);

	const struct scope *scope = &replay->scope;
	struct recorded_tick *tick = &replay->tick;
	bool as_recorded =
		tick->total.tally && !scope_picks_processes(scope) && scope->user == NO_USER;
	struct sink sink = table_begin(&replay->table);

	vec_each(row, &tick->rows) {
		row->use = as_recorded ? DELTA_ROWS_ONLY : DELTA_EVERYWHERE;
		if (scope_admits(scope, row->task.pid,
				 row->task.label ? row->task.label : row->task.comm, row->task.uid))
			sink.take(sink.context, row);
	}
	tick->total.use = DELTA_TOTAL_ONLY;
	if (as_recorded)
		sink.take(sink.context, &tick->total);
	table_end(&replay->table, &tick->sample);
}

struct conversion {
	struct replay *replay;
	struct report report;
	row_list rows;
	struct view view;
	bool open;   /* a header has been written and has no summary yet */
	bool closed; /* a summary came last */
	bool damaged, matched;
	uint64_t ticks;
};

static int begin_part(struct conversion *self)
{
	struct replay *replay = self->replay;
	const struct options *options = replay->options;
	const struct recorded_header *header = replay->header;
	enum grouping by = options->by_given ? options->settings.by : header->by;

	self->open = !options->set || !strcasecmp(options->set, header->set.name);
	if (!self->open)
		return 0;
	if (options->format == FORMAT_PROMETHEUS)
		by = self->report.begun ? replay->table.by : grouping_has_ids(by) ? BY_CGROUP : by;
	if (replay_check_filters(replay) || !replay_can_group(replay, by))
		return -EOPNOTSUPP;
	table_regroup(&replay->table, by);
	self->view = (struct view){0};
	/* A later set need not have the column. */
	if (*options->settings.sort &&
	    view_find_sort(&self->view.sort, header->plan, options->settings.sort, &replay->diag) &&
	    !self->report.begun)
		return -EINVAL;
	self->report.command = header->command;
	self->report.replanned = self->report.begun;
	return report_header(&self->report, &replay->table, &header->status, &replay->diag);
}

static int convert_tick(struct conversion *self)
{
	struct replay *replay = self->replay;
	struct status status = replay->header->status;

	for (size_t i = 0; i < NOTICE_KINDS; i++)
		status.notices[i] = i < replay->tick.notices.count
					    ? (char *)replay->tick.notices.items[i]
					    : NULL;
	replay_apply_tick(replay);
	view_arrange(&self->rows, &replay->table, &self->view);
	self->ticks++;
	self->matched |= self->rows.count > 0;
	return report_tick(&self->report, &replay->table, &self->rows, &status, &replay->diag);
}

static int end_part(struct conversion *self)
{
	bool open = self->open;

	self->open = false;
	return open ? report_summary(&self->report, &self->replay->table, &self->replay->diag) : 0;
}

/* A damaged line is named and passed over. One that is only cut off gets the warning at the end. */
static int convert_line(struct conversion *self, const char *line, size_t length, bool whole)
{
	struct replay *replay = self->replay;
	enum line_kind kind = recording_classify(line, length);
	int fault = 0;

	/* Ticks after a summary go on under the last header. */
	int error = kind == LINE_TICK && self->closed ? begin_part(self) : 0;

	self->closed = kind == LINE_SUMMARY || (kind == LINE_OTHER && self->closed);
	if (error || kind == LINE_SUMMARY)
		return error ? error : end_part(self);
	if (kind == LINE_HEADER) {
		fault = replay_take_header(replay, line, length, replay->lines.number);
		self->open &= !whole;
		if (!fault || fault == -EPROTONOSUPPORT)
			return fault ? -EINVAL : begin_part(self);
	} else if (kind == LINE_TICK && self->open) {
		fault = recorded_tick_parse(&replay->tick, replay->header, line, length,
					    &replay->diag);
		if (!fault)
			return convert_tick(self);
		diag_locate(&replay->diag, replay->name, (int)replay->lines.number);
	}
	if (fault && whole)
		diag_print("%s", replay->diag.text);
	self->damaged |= fault && whole;
	return 0;
}

int replay_convert(struct replay *replay)
{
	struct conversion self = {.replay = replay};
	int error = open_report(&self.report, replay->options, &replay->diag);
	uint64_t most = replay->options->iterations ? replay->options->iterations : UINT64_MAX;
	size_t length;
	bool whole;

	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	if (!error)
		error = begin_part(&self);
	for (const char *line; !error && self.ticks < most &&
			       (line = replay_next_line(replay, &length, &whole, &error));)
		error = convert_line(&self, line, length, whole);
	if (!error && !self.closed && self.ticks < most)
		diag_print(
			"%s is cut off at line %llu, with no summary; all its whole ticks are here",
			replay->name, (unsigned long long)replay->lines.number);
	if (!error && self.ticks && !self.matched &&
	    (replay->options->user || replay->options->processes.count))
		diag_print("no row of the recording matches -p and -u");
	if (!error)
		error = end_part(&self);
	if (!error && !self.report.begun)
		error = diag_fail(&replay->diag, -ENOENT, "the recording never has the set '%.60s'",
				  replay->options->set);
	if (!error)
		error = report_close(&self.report, &replay->diag);
	report_free(&self.report);
	vec_free(&self.rows);
	return error && error != -EPIPE ? exit_status_of(error, &replay->diag)
	       : self.damaged		? STATUS_USAGE
					: 0;
}

static int open_recording(struct replay *replay, const char **line, size_t *length)
{
	const char *path = replay->options->operands.items[0];
	bool piped = !strcmp(path, "-"), whole;
	int error = 0;

	replay->name = piped ? "the input" : path;
	replay->lines.fd = piped ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
	if (replay->lines.fd < 0)
		return replay_read_failure(replay, -errno);
	if (isatty(replay->lines.fd))
		return diag_fail(&replay->diag, -EINVAL, "pipe a recording in, or name its file");
	*line = replay_next_line(replay, length, &whole, &error);
	if (!*line)
		return error ? error
			     : diag_fail(&replay->diag, -EINVAL, "%.500s is empty", replay->name);
	if (recording_classify(*line, *length) == LINE_HEADER)
		return replay_take_header(replay, *line, *length, replay->lines.number) ? -EINVAL
											: 0;
	diag_set(&replay->diag, "a recording starts with a header in JSON%s",
		 **line & 0x80 || **line < ' ' || **line == '('
			 ? "; if this is compressed, try: zstdcat FILE | pmutop replay -"
		 : **line == '{' ? ", on one line; 'jq -c' puts it so"
				 : "");
	diag_locate(&replay->diag, replay->name, (int)replay->lines.number);
	return -EINVAL;
}

int run_replay(const struct options *options, const struct host *host)
{
	struct replay replay = {.options = options,
				.scope.user = options->user ? USER_NOT_YET_SEEN : NO_USER};
	const char *line = NULL;
	size_t length = 0;
	int status, error = choice_parse(&replay.scope, &options->processes, CHOICE_RECORDED,
					 &replay.arena, &replay.diag);

	if (!error)
		error = open_recording(&replay, &line, &length);
	if (error)
		status = exit_status_of(error, &replay.diag);
	else
		status = wants_dashboard(options)
				 ? replay_play(&replay, &host->catalog, line, length)
				 : replay_convert(&replay);
	table_free(&replay.table);
	recorded_tick_free(&replay.tick);
	recorded_header_free(replay.header);
	if (replay.lines.fd > STDIN_FILENO)
		close(replay.lines.fd);
	free(replay.lines.buffer);
	vec_free(&replay.scope.pids);
	vec_free(&replay.scope.names);
	arena_free(&replay.arena);
	return status;
}
