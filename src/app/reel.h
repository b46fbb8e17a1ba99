/* An index of a recording's lines, made as they arrive, so that any tick can be read again. What
 * comes from a pipe is kept in a temporary file. */
#pragma once

#include "pmutop/report/recording.h"

struct mark {
	uint64_t offset;
	uint32_t length, line;
};

struct reel {
	struct line_reader *input;
	int store;		   /* the file itself, or the copy */
	bool piped, ended, closed; /* the last: a summary came last */
	uint64_t stored;
	VEC(struct mark) ticks, headers;
	char *line;
};

/* @header is the line that @input gave out last. Both return 0 or -errno. */
int reel_open(struct reel *reel, struct line_reader *input, const char *header, size_t length);
/* Indexes one more piece. At the end it sets .ended, and a file can be tried again later. */
int reel_wind(struct reel *reel);
void reel_close(struct reel *reel);

/* The line's first @most bytes, good until the next call; "" if it cannot be read. */
const char *reel_read(struct reel *reel, const struct mark *mark, size_t most);
const struct mark *reel_header_of(const struct reel *reel, size_t tick);
/* Seconds since the epoch, or 0 for a damaged line. */
double reel_time_of(struct reel *reel, size_t tick);
/* The first tick at or after @time, or else the last. */
size_t reel_find_time(struct reel *reel, double time);
