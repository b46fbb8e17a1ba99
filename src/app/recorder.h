/* --record: the JSON stream, beside whatever else is shown. It has a table of its own, since the
 * dashboard's rows linger, and may be groups or subtrees. */
#pragma once

#include "options.h"

struct recorder {
	struct report report;
	struct table table;
	row_list rows;
	const struct plan *described; /* by the last header; set it to NULL when that plan ends */
	bool created;
	struct sink own, shown;
};

/* All return 0 or -errno, and do nothing without --record. */
int recorder_open(struct recorder *recorder, const struct options *options, struct diag *diag);
/* At each start of counting; it writes a header if that is news. */
int recorder_describe(struct recorder *recorder, const struct plan *plan, enum grouping by,
		      const struct status *status, struct diag *diag);
/* A sink for one tick that feeds @shown too. */
struct sink recorder_tap(struct recorder *recorder, struct sink shown);
int recorder_tick(struct recorder *recorder, const struct sample *sample,
		  const struct status *status, const char *sort, struct diag *diag);
int recorder_finish(struct recorder *recorder, struct diag *diag);
/* A file that got nothing is removed again. */
void recorder_free(struct recorder *recorder);
