/* Batch output. Each tick is written whole, in one piece. */
#pragma once

#include "pmutop/model/status.h"
#include "pmutop/model/view.h"

enum report_format { FORMAT_TEXT, FORMAT_CSV, FORMAT_JSON, FORMAT_PROMETHEUS, FORMAT_COUNT };

extern const char *const report_format_names[FORMAT_COUNT];

struct report {
	enum report_format format;
	int fd;
	const char *path;    /* NULL for a standard stream */
	const char *command; /* the launched command's name, or NULL */
	size_t most_series;
	struct exposition *exposition; /* Prometheus's counters so far */
	char *csv_heading;	       /* as last written */
	bool begun;
	bool replanned; /* so the totals do not go back to the start */
};

/* Once, before any JSON is read or written. */
void report_set_up(void);

/* All of these return 0, or -errno and the cause; -EPIPE means that the reader has gone. */

/* An existing file keeps its contents until the first write. */
int report_open(struct report *report, const char *path, struct diag *diag);
/* At the start, and again whenever the table's plan changes. */
int report_header(struct report *report, const struct table *table, const struct status *status,
		  struct diag *diag);
int report_tick(struct report *report, const struct table *table, const row_list *rows,
		const struct status *status, struct diag *diag);
int report_summary(struct report *report, const struct table *table, struct diag *diag);
int report_findings(struct report *report, const struct findings *findings, const char *subcommand,
		    const struct status *status, struct diag *diag);
int report_close(struct report *report, struct diag *diag);
void report_free(struct report *report);
