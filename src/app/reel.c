#include "reel.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "pmutop/base/save.h"

enum { TIME_WITHIN = 128 };

static int add_line(struct reel *reel, const char *line, size_t length)
{
	enum line_kind kind = recording_classify(line, length);
	struct mark mark = {reel->piped ? reel->stored : reel->input->offset, (uint32_t)length,
			    (uint32_t)reel->input->number};

	reel->closed = kind == LINE_SUMMARY || (kind == LINE_BLANK && reel->closed);
	if (kind != LINE_TICK && kind != LINE_HEADER)
		return 0;
	errno = ENOSPC;
	if (reel->piped && write(reel->store, line, length) != (ssize_t)length)
		return -errno;
	reel->stored += length;
	if (kind == LINE_TICK)
		vec_push(&reel->ticks, mark);
	else
		vec_push(&reel->headers, mark);
	return 0;
}

static int add_whole_lines(struct reel *reel)
{
	size_t length;
	int error = 0;

	for (const char *line;
	     !error && (line = lines_next(reel->input, &length,
					  reel->ended && lines_rest_is_whole(reel->input)));)
		error = length > RECORDING_LONGEST_LINE ? -E2BIG : add_line(reel, line, length);
	/* The message names the line after the last good one. */
	reel->input->number -= error == -E2BIG;
	return error;
}

int reel_open(struct reel *reel, struct line_reader *input, const char *header, size_t length)
{
	struct stat status;
	bool piped = fstat(input->fd, &status) || !S_ISREG(status.st_mode) ||
		     (uint64_t)lseek(input->fd, 0, SEEK_CUR) !=
			     input->next_offset + input->end - input->start;

	*reel = (struct reel){
		.input = input, .piped = piped, .store = piped ? open_scratch_file() : input->fd};

	int error = reel->store < 0 ? -errno : add_line(reel, header, length);

	return error ? error : add_whole_lines(reel);
}

int reel_wind(struct reel *reel)
{
	ssize_t got = lines_fill(reel->input);

	reel->ended = !got;
	return got < 0 && got != -EAGAIN && got != -EINTR ? (int)got : add_whole_lines(reel);
}

void reel_close(struct reel *reel)
{
	if (reel->piped && reel->store >= 0)
		close(reel->store);
	vec_free(&reel->ticks);
	vec_free(&reel->headers);
	free(reel->line);
}

const char *reel_read(struct reel *reel, const struct mark *mark, size_t most)
{
	size_t length = mark->length < most ? mark->length : most;

	free(reel->line);
	reel->line = xcalloc(length + 1, 1);
	if (pread(reel->store, reel->line, length, (off_t)mark->offset) < 0)
		reel->line[0] = '\0';
	return reel->line;
}

const struct mark *reel_header_of(const struct reel *reel, size_t tick)
{
	size_t index = reel->headers.count - 1;

	while (index && reel->headers.items[index].line > reel->ticks.items[tick].line)
		index--;
	return &reel->headers.items[index];
}

double reel_time_of(struct reel *reel, size_t tick)
{
	const size_t tries[] = {TIME_WITHIN, SIZE_MAX};
	struct timespec time;

	for (size_t i = 0; i < ARRAY_SIZE(tries); i++) {
		const char *text = reel_read(reel, &reel->ticks.items[tick], tries[i]);

		if (recording_peek_time(text, strlen(text), &time))
			return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
	}
	return 0;
}

size_t reel_find_time(struct reel *reel, double time)
{
	size_t low = 0, high = reel->ticks.count - 1;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (reel_time_of(reel, middle) < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
