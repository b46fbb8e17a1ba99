/* What the two ways of replaying share. */
#pragma once

#include "pmutop/collect/collector.h"
#include "pmutop/report/recording.h"
#include "run.h"

struct replay {
	const struct options *options;
	const char *name; /* of the input, for messages */
	struct line_reader lines;
	struct scope scope;
	struct recorded_header *header;
	struct recorded_tick tick;
	struct table table;
	struct arena arena;
	struct diag diag;
};

/* Waits for the next line that is not blank. NULL is the end, or a failure left in *@error. *@whole
 * says whether it had its newline. */
char *replay_next_line(struct replay *replay, size_t *length, bool *whole, int *error);
/* For a failure of lines_fill(). */
int replay_read_failure(struct replay *replay, ssize_t error);
/* Makes this the current header, and the table's plan. Returns as recorded_header_parse(). */
int replay_take_header(struct replay *replay, const char *line, size_t length, uint64_t number);
/* Whether rows of the current header can be shown @by that. If not, .diag says why. */
bool replay_can_group(struct replay *replay, enum grouping by);
/* Returns 0, or -EOPNOTSUPP if its rows do not have what -p or -u goes by. */
int replay_check_filters(struct replay *replay);
/* Takes .tick into the table. */
void replay_apply_tick(struct replay *replay);

/* Both start after the first header has been taken, and return the exit status. */
int replay_convert(struct replay *replay);
int replay_play(struct replay *replay, const struct catalog *catalog, const char *first_line,
		size_t length);
