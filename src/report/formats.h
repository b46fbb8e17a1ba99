/* Each format prints to a stream in memory; report.c does the writing. */
#pragma once

#include <stdio.h>

#include "pmutop/base/units.h"
#include "pmutop/report/report.h"

struct format {
	void (*header)(FILE *out, const struct report *report, const struct table *table,
		       const struct status *status);
	void (*tick)(FILE *out, const struct table *table, const row_list *rows);
	/* @total holds all ticks since the last header. */
	void (*summary)(FILE *out, const struct report *report, const struct table *table,
			const struct row *total);
};

extern const struct format text_format, csv_format, json_format;

/* RFC 3339, in UTC, to the millisecond. */
struct short_text format_time(struct timespec time);
