/* A recording, printed in a batch format. */
#include <errno.h>
#include <signal.h>
#include <string.h>

#include "replay.h"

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
