/* A recording in the dashboard. */
#include <errno.h>
#include <math.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "notices.h"
#include "pmutop/base/clock.h"
#include "pmutop/base/text.h"
#include "pmutop/ui/dashboard.h"
#include "reel.h"
#include "replay.h"
#include "signals.h"

enum {
	/* A seek reads this much of what went before, for the sparklines. */
	HISTORY_BYTES = 400 << 10,
	GROWTH_CHECK_MS = 250,
	FRAME_MS = 30,
	SECONDS_PER_DAY = 86400,
};

struct player {
	struct replay *replay;
	struct reel reel;
	struct dashboard *dashboard;
	struct settings settings, applied;
	struct status status;
	bool follows_recorded_rows; /* until the user chooses what a row is */
	uint32_t header_line;	    /* of the header in force */
	size_t position;	    /* the tick on show */
	bool started, was_waiting, stuck, done;
	uint64_t shown_at, wound_at, drawn_at;
	struct diag refusal; /* why a part of the recording is out of reach */
};

static void adopt_header(struct player *self)
{
	const struct recorded_header *header = self->replay->header;
	struct status *status = &self->status;

	memcpy(status->host, header->status.host, sizeof status->host);
	status->cpu_id = header->status.cpu_id;
	status->cpu_title = header->status.cpu_title;
	status->cpu_count = header->status.cpu_count;
	status->collector = header->status.collector;
	status->tabs.items[0].name = header->set.name;
	self->settings.mode = header->plan->mode;
	self->settings.delay = header->status.delay > 0 ? header->status.delay : 1;
	if (self->follows_recorded_rows || !replay_can_group(self->replay, self->settings.by))
		self->settings.by = self->applied.by = header->by;
	if (self->replay->table.by != self->settings.by)
		table_regroup(&self->replay->table, self->settings.by);
}

static void complain(struct player *self)
{
	if (self->dashboard)
		dashboard_say(self->dashboard, "%s", self->replay->diag.text);
	notice_set(&self->status, NOTICE_ACCESS, "%s", self->replay->diag.text);
}

/* Another tick's figures must not stand in for one that cannot be read. */
static void show_damage(struct player *self)
{
	struct table *table = &self->replay->table;

	complain(self);
	table_regroup(table, table->by);
	table_forget(table);
	table->total.values[0] = value_missing(MISSING_READ_FAILED);
}

static void load_tick(struct player *self, size_t index)
{
	struct replay *replay = self->replay;
	const struct mark *header = reel_header_of(&self->reel, index),
			  *mark = &self->reel.ticks.items[index];

	self->position = index;
	self->started = true;
	if (header->line != self->header_line) {
		int error = replay_take_header(replay, reel_read(&self->reel, header, SIZE_MAX),
					       header->length, header->line);

		if (error == -EPROTONOSUPPORT)
			self->refusal = replay->diag;
		if (error) {
			show_damage(self);
			return;
		}
		self->header_line = header->line;
		adopt_header(self);
	}
	if (recorded_tick_parse(&replay->tick, replay->header,
				reel_read(&self->reel, mark, SIZE_MAX), mark->length,
				&replay->diag)) {
		diag_locate(&replay->diag, replay->name, (int)mark->line);
		show_damage(self);
		return;
	}
	replay_apply_tick(replay);
	self->settings.user = replay->scope.user;
	notice_set(&self->status, NOTICE_SET, replay->tick.notices.count ? "%s" : NULL,
		   replay->tick.notices.count ? replay->tick.notices.items[0] : "");
}

static void seek(struct player *self, double wanted)
{
	const struct reel *reel = &self->reel;

	if (!reel->ticks.count)
		return;

	size_t target = (size_t)fmin(fmax(wanted, 0), (double)reel->ticks.count - 1),
	       first = target;
	uint32_t header_line = reel_header_of(reel, target)->line;

	while (first && target - first < HISTORY_LONGEST &&
	       reel->ticks.items[first - 1].line > header_line &&
	       reel->ticks.items[target].offset - reel->ticks.items[first - 1].offset <
		       HISTORY_BYTES)
		first--;
	table_forget(&self->replay->table);
	while (first <= target)
		load_tick(self, first++);
	self->shown_at = clock_now();
}

/* The first time after the start at which the local clock showed that. */
static bool find_clock_time(struct player *self, const char *text, double *tick)
{
	time_t start = (time_t)reel_time_of(&self->reel, 0);
	static const char *const formats[] = {"%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M", "%H:%M:%S",
					      "%H:%M"};

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		struct tm parts;

		localtime_r(&start, &parts);
		parts.tm_sec = 0;

		const char *rest = strptime(text, formats[i], &parts);

		if (!rest || *rest)
			continue;
		parts.tm_isdst = -1;

		time_t wanted = mktime(&parts);

		if (i >= 2 && wanted < start &&
		    (double)(wanted + SECONDS_PER_DAY) <=
			    reel_time_of(&self->reel, self->reel.ticks.count - 1))
			wanted += SECONDS_PER_DAY;
		size_t found = reel_find_time(&self->reel, (double)wanted);

		if (fabs(reel_time_of(&self->reel, found) - (double)wanted) >
		    60 + self->settings.delay)
			dashboard_say(self->dashboard, "the recording has no tick near %s", text);
		*tick = (double)found;
		return true;
	}
	return false;
}

static void go_to(struct player *self, char *text)
{
	double last = (double)self->reel.ticks.count - 1, number;
	bool share = text_ends_with(text, "%");

	if (share)
		text[strlen(text) - 1] = '\0';
	if (!strcasecmp(text, "start") || !strcasecmp(text, "end"))
		seek(self, *text == 'e' || *text == 'E' ? last : 0);
	else if (text_to_double(text, &number))
		seek(self, share ? round(number / 100 * last) : number - 1);
	else if (last >= 0 && find_clock_time(self, text, &number))
		seek(self, number);
	else
		dashboard_say(self->dashboard, "write a time such as 14:02:11, a tick's number, a "
					       "share such as 50%%, 'start' or 'end'");
}

static void follow_playback(struct player *self, bool reload)
{
	struct playback *playback = &self->settings.playback;

	if (*playback->place)
		go_to(self, text_trim(playback->place));
	else if (playback->step == 1 && self->position + 1 < self->reel.ticks.count)
		load_tick(self, self->position + 1);
	else if (playback->step < 0 || playback->leap || reload)
		seek(self, (double)self->position + playback->step +
				   playback->leap * ceil((double)self->reel.ticks.count / 20));
	*playback = (struct playback){.speed = playback->speed};
}

static void follow_settings(struct player *self, bool was_open)
{
	struct settings *settings = &self->settings;
	struct table *table = &self->replay->table;

	if (settings->by != self->applied.by && !replay_can_group(self->replay, settings->by)) {
		dashboard_say(self->dashboard, "%s", self->replay->diag.text);
		settings->by = self->applied.by;
		settings->tree = self->applied.tree;
	}
	self->follows_recorded_rows &= settings->by == self->applied.by;

	bool regrouped = settings->by != table->by || settings->tree != table->tree ||
			 settings->user != self->replay->scope.user;

	if (regrouped)
		table_regroup(table, settings->by);
	table->tree = settings->tree;
	self->replay->scope.user = settings->user;
	if (settings->paused != self->applied.paused)
		self->shown_at = clock_now();
	self->applied = *settings;
	follow_playback(self, regrouped || (table->detail && !was_open));
}

static void read_keys(struct player *self)
{
	enum key_result result;

	do {
		bool was_open = self->replay->table.detail;

		result = dashboard_read_key(self->dashboard);
		follow_settings(self, was_open);
	} while (result == KEYS_HANDLED);
	self->done |= result == KEYS_QUIT;
}

/* When to show the next tick, or UINT64_MAX. */
static uint64_t next_due(const struct player *self)
{
	size_t next = self->started ? self->position + 1 : 0;
	double seconds = self->replay->table.sample.seconds / self->settings.playback.speed;

	if (next >= self->reel.ticks.count || (self->started && self->settings.paused))
		return UINT64_MAX;
	/* The newest tick of a live stream is shown as it comes, or we would fall ever further
	 * behind. */
	if (self->was_waiting && next + 1 == self->reel.ticks.count)
		return 0;
	return self->started
		       ? self->shown_at + (uint64_t)(fmin(seconds, MOST_DELAY) * NS_PER_SECOND)
		       : 0;
}

/* Returns whether anything new is on show. */
static bool play_on(struct player *self)
{
	uint64_t began = clock_now(), due;
	bool moved = false;

	while ((due = next_due(self)) <= clock_now() &&
	       clock_now() - began < FRAME_MS * NS_PER_MS) {
		load_tick(self, self->started ? self->position + 1 : 0);
		self->shown_at = began - due < NS_PER_SECOND / 4 ? due : began;
		moved = true;
	}
	self->was_waiting = self->started && self->position + 1 == self->reel.ticks.count;
	return moved;
}

static void wind(struct player *self)
{
	int error = reel_wind(&self->reel);

	self->wound_at = clock_now();
	self->stuck = error || (self->reel.ended && self->reel.piped);
	if (error) {
		replay_read_failure(self->replay, error);
		self->refusal = self->replay->diag;
		complain(self);
	}
	notice_set(&self->status, NOTICE_FILE,
		   self->reel.ended && !self->reel.closed
			   ? "the recording is cut off, or still being written; all its whole "
			     "ticks are here"
			   : NULL);
}

static void draw(struct player *self)
{
	const struct reel *reel = &self->reel;
	bool at_end = self->position + 1 >= reel->ticks.count;

	snprintf(self->status.position, sizeof self->status.position, "replay %zu/%zu%s x%g%s",
		 self->position + self->started, reel->ticks.count, reel->ended ? "" : "+",
		 self->settings.playback.speed, at_end && reel->ended ? " END" : "");
	dashboard_draw(self->dashboard);
	self->drawn_at = clock_now();
}

static void read_signals(struct player *self, int signals)
{
	struct signalfd_siginfo info;

	while (read(signals, &info, sizeof info) == sizeof info)
		if (!signals_mind_terminal(self->dashboard, &info) && info.ssi_signo != SIGCHLD &&
		    info.ssi_signo != SIGPIPE && info.ssi_signo != SIGXFSZ)
			self->done = true;
}

static int run_player(struct player *self)
{
	enum { SIGNALS, KEYS, OUTPUT, INPUT };
	int signals = signals_open(true, false, &self->replay->diag);

	if (signals < 0)
		return signals;
	for (bool changed = true; !self->done;) {
		const struct reel *reel = &self->reel;
		bool resting = self->stuck || (reel->ended && clock_now() - self->wound_at <
								      GROWTH_CHECK_MS * NS_PER_MS);
		struct pollfd watched[] = {{signals, POLLIN, 0},
					   {dashboard_input(self->dashboard), POLLIN, 0},
					   {STDOUT_FILENO, 0, 0},
					   {resting ? -1 : reel->input->fd, POLLIN, 0}};

		if (play_on(self) || changed)
			draw(self);
		poll(watched, ARRAY_SIZE(watched),
		     (int)fmin(ceil(clock_seconds(advance(clock_now(), next_due(self))) * 1000),
			       GROWTH_CHECK_MS));
		self->done = watched[OUTPUT].revents || watched[KEYS].revents & ~POLLIN;
		changed = watched[SIGNALS].revents || watched[KEYS].revents;
		if (watched[SIGNALS].revents)
			read_signals(self, signals);
		if (watched[KEYS].revents && !self->done)
			read_keys(self);
		if (watched[INPUT].revents) {
			bool had_ended = reel->ended;

			wind(self);
			changed |= reel->ended != had_ended ||
				   (!reel->ended &&
				    clock_now() - self->drawn_at > GROWTH_CHECK_MS * NS_PER_MS);
		}
	}
	close(signals);
	return 0;
}

int replay_play(struct replay *replay, const struct catalog *catalog, const char *first_line,
		size_t length)
{
	const struct options *options = replay->options;
	struct player self = {.replay = replay,
			      .settings = options->settings,
			      .follows_recorded_rows = !options->by_given,
			      .header_line = (uint32_t)replay->lines.number};
	int sort, error = reel_open(&self.reel, &replay->lines, first_line, length);

	self.settings.playback.speed = 1;
	self.settings.user = replay->scope.user;
	self.status = (struct status){.rules = &catalog->rules, .replaying = true};
	vec_push(&self.status.tabs, (struct tab){0});
	replay->table.keeps_history = true;
	if (error)
		error = replay_read_failure(replay, error);
	else if (options->set || options->iterations)
		error = diag_fail(&replay->diag, -EINVAL, "a replay takes -s and -n only with -b");
	else if (replay_check_filters(replay) ||
		 (options->by_given && !replay_can_group(replay, self.settings.by)))
		error = -EOPNOTSUPP;
	else if (*self.settings.sort)
		error = view_find_sort(&sort, replay->header->plan, self.settings.sort,
				       &replay->diag);
	adopt_header(&self);
	self.applied = self.settings;
	if (!error &&
	    !(self.dashboard = dashboard_open(&self.settings, &replay->table, &self.status)))
		error = diag_fail(&replay->diag, -ENOTTY, "cannot take over the terminal; use -b");
	if (!error)
		error = run_player(&self);
	dashboard_close(self.dashboard);
	reel_close(&self.reel);
	status_free(&self.status);
	if (*self.refusal.text)
		return exit_status_of(-EINVAL, &self.refusal);
	return error ? exit_status_of(error, &replay->diag) : 0;
}
