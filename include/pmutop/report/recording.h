/* Reading the JSON Lines stream back. Nothing in it is trusted. */
#pragma once

#include "pmutop/model/status.h"
#include "pmutop/model/table.h"

enum { RECORDING_LONGEST_LINE = 64 << 20 };

/* Splits a descriptor into lines without ever waiting for it. Set .fd and zero the rest. */
struct line_reader {
	int fd;
	char *buffer;
	size_t start, scanned, end, capacity;
	uint64_t number, offset; /* of the line that was given out last */
	uint64_t next_offset;
};

/* Reads once. Returns how many bytes came, 0 at the end, -E2BIG past the limit, or -errno. */
ssize_t lines_fill(struct line_reader *reader);
/* The next whole line, without its ending and good until the next fill; or NULL. With @rest, what
 * is left at the end counts as one. */
char *lines_next(struct line_reader *reader, size_t *length, bool rest);

/* Whether what is left is a whole object that lacks only its newline. */
bool lines_rest_is_whole(const struct line_reader *reader);

enum line_kind { LINE_BLANK, LINE_HEADER, LINE_TICK, LINE_SUMMARY, LINE_OTHER };

/* Quick for our own lines. One that is damaged passes for a tick, and fails as one. */
enum line_kind recording_classify(const char *line, size_t length);

/* What a header says: enough to stand in for a machine and its plan. */
struct recorded_header {
	struct machine machine;
	struct set set;
	struct plan *plan;
	struct status status;
	enum grouping by;
	const char *command;
	bool has_tallies; /* else sums are made from the rows' counts */
};

/* Returns 0; -EPROTONOSUPPORT for a newer format; or -EINVAL. */
int recorded_header_parse(struct recorded_header **out, const char *line, size_t length,
			  struct diag *diag);
/* Accepts NULL. */
void recorded_header_free(struct recorded_header *header);

/* A zeroed one is empty. */
struct recorded_tick {
	struct sample sample;
	VEC(struct delta) rows;
	struct delta total;
	VEC(const char *) notices;
	struct arena arena;
};

/* Replaces the contents of @tick. Returns 0 or -EINVAL. */
int recorded_tick_parse(struct recorded_tick *tick, const struct recorded_header *header,
			const char *line, size_t length, struct diag *diag);
void recorded_tick_free(struct recorded_tick *tick);
/* A tick's time, from the start of its line. */
bool recording_peek_time(const char *start, size_t length, struct timespec *time);
