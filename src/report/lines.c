#include <errno.h>
#include <jansson.h>
#include <string.h>
#include <unistd.h>

#include "pmutop/report/recording.h"

enum { READ_BYTES = 1 << 20 };

ssize_t lines_fill(struct line_reader *reader)
{
	size_t pending = reader->end - reader->start;

	if (pending > RECORDING_LONGEST_LINE)
		return -E2BIG;
	if (reader->start)
		memmove(reader->buffer, reader->buffer + reader->start, pending);
	reader->scanned -= reader->start;
	reader->start = 0;
	reader->end = pending;
	if (reader->capacity < pending + READ_BYTES + 1) {
		reader->capacity = pending + 2 * READ_BYTES;
		reader->buffer = xreallocarray(reader->buffer, reader->capacity, 1);
	}

	ssize_t got = read(reader->fd, reader->buffer + pending, READ_BYTES);

	reader->end += got > 0 ? (size_t)got : 0;
	return got < 0 ? -errno : got;
}

char *lines_next(struct line_reader *reader, size_t *length, bool rest)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";

	if (reader->start == reader->end)
		return NULL;

	char *line = reader->buffer + reader->start;
	const char *end =
		memchr(reader->buffer + reader->scanned, '\n', reader->end - reader->scanned);

	reader->scanned = end ? (size_t)(end - reader->buffer) + 1 : reader->end;
	if (!end && !rest)
		return NULL;
	*length = reader->scanned - reader->start - !!end;
	line[*length] = '\0';
	reader->offset = reader->next_offset;
	reader->next_offset += reader->scanned - reader->start;
	reader->start = reader->scanned;
	if (!reader->number++ && !strncmp(line, byte_order_mark, 3)) {
		*length -= 3;
		reader->offset += 3;
		line += 3;
	}
	return line;
}

bool lines_rest_is_whole(const struct line_reader *reader)
{
	bool quoted = false;
	long depth = 0;

	for (size_t at = reader->start; at < reader->end; at++) {
		char byte = reader->buffer[at];

		at += byte == '\\';
		quoted ^= byte == '"';
		depth += quoted ? 0 : (byte == '{') - (byte == '}');
	}
	return reader->end > reader->start && reader->buffer[reader->end - 1] == '}' && !depth;
}

static enum line_kind kind_named(const char *text)
{
	static const char *const names[] = {
		[LINE_HEADER] = "header\"", [LINE_TICK] = "tick\"", [LINE_SUMMARY] = "summary\""};

	for (enum line_kind kind = LINE_HEADER; kind <= LINE_SUMMARY; kind++)
		if (!strncmp(text, names[kind], strlen(names[kind])))
			return kind;
	return LINE_OTHER;
}

enum line_kind recording_classify(const char *line, size_t length)
{
	static const char *const openings[] = {"{\"type\":\"", "{\"type\": \""};

	if (strspn(line, " \t\r") >= length)
		return LINE_BLANK;
	for (size_t i = 0; i < ARRAY_SIZE(openings); i++) {
		enum line_kind kind = strncmp(line, openings[i], strlen(openings[i]))
					      ? LINE_OTHER
					      : kind_named(line + strlen(openings[i]));

		/* These two are checked when they are parsed. */
		if (kind == LINE_HEADER || kind == LINE_TICK)
			return kind;
	}

	/* Another tool may have reordered the keys. Only a tick is ever long. */
	json_t *object = length < READ_BYTES ? json_loadb(line, length, 0, NULL) : NULL;
	const char *type = json_string_value(json_object_get(object, "type"));
	char *quoted = type ? xasprintf("%s\"", type) : NULL;
	enum line_kind kind = quoted ? kind_named(quoted) : LINE_TICK;

	/* A later release may add kinds of line, but not ones that look like these. */
	if (kind == LINE_OTHER &&
	    (json_object_get(object, "rows") || json_object_get(object, "columns")))
		kind = LINE_TICK;
	free(quoted);
	json_decref(object);
	return kind;
}
