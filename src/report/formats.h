/* Each format prints to a stream in memory; report.c does the writing. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "pmutop/base/units.h"
#include "pmutop/report/report.h"

struct format {
	void (*header)(FILE *out, const struct report *report, const struct table *table,
		       const struct status *status);
	void (*tick)(FILE *out, const struct table *table, const row_list *rows,
		     const struct status *status);
	/* @total holds all ticks since the last header. */
	void (*summary)(FILE *out, const struct report *report, const struct table *table,
			const struct row *total);
};

extern const struct format text_format, csv_format, json_format;

/* RFC 3339, in UTC, to the millisecond. */
struct short_text format_time(struct timespec time);

/* Each prints a comma and a field. */
void csv_print_text(FILE *out, const char *text);
void csv_print_number(FILE *out, struct value value);

enum { STREAM_FORMAT = 1 };

/* NULL gives null. */
json_t *out_text(const char *value);
/* A whole number is written without a point. */
json_t *out_number(double value);
/* These take over @value. */
void out_put(json_t *object, const char *key, json_t *value);
void out_append(json_t *array, json_t *value);
void out_print(FILE *out, json_t *value);
/* Adds an empty object or array under @key, and lends it back to be filled. */
json_t *out_nest(json_t *object, const char *key, json_t *container);
/* The keys that every header has. */
json_t *out_header(const struct status *status);

void findings_print_text(FILE *out, const struct findings *findings);
void findings_print_csv(FILE *out, const struct findings *findings);
void findings_print_json(FILE *out, const struct findings *findings, const char *subcommand,
			 const struct status *status);
