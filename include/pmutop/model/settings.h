/* What the user has chosen. Options fill it, keys change it, and the monitor follows. */
#pragma once

#include "pmutop/model/table.h"

#define LEAST_DELAY 0.01
#define MOST_DELAY 3600.0

enum pane { PANE_NONE, PANE_HOT_CODE, PANE_CALLS, PANE_SYSTEM_CALLS };

/* For a replay. All but the speed are requests, which the player clears. */
struct playback {
	double speed;
	int step, leap; /* by ticks, and by twentieths of the recording */
	char place[128];
};

struct settings {
	size_t set; /* an index into the tabs */
	enum grouping by;
	enum count_mode mode;
	uid_t user; /* or NO_USER */
	double delay;
	bool idle, paused, tree;
	bool chose_mode;   /* by a key, so it is worth saving */
	char events[2048]; /* the picked ones, as for -e */

	enum pane pane; /* of the opened process */
	char functions[128];
	bool timed;
	struct playback playback;

	char sort[160]; /* a column's name; "" until the user chooses */
	bool reverse, command_lines;
	char filter[128];

	/* Requests, which the monitor clears when it has dealt with them. */
	bool save;
	char save_events_as[128];
};

/* Appends to .events. Returns false if there is no room. */
bool settings_add_event(struct settings *settings, const char *text);
/* Reads an interval in seconds. Returns 0 or -EINVAL. */
int settings_parse_delay(double *delay, const char *text, struct diag *diag);
