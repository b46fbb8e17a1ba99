/* Counters that only ever grow, in Prometheus's text format. */
#pragma once

#include "formats.h"

struct exposition *exposition_new(size_t most_series);
/* Accepts NULL. */
void exposition_free(struct exposition *exposition);
void exposition_describe(struct exposition *exposition, const struct table *table,
			 const struct status *status);
void exposition_add_tick(struct exposition *exposition, const struct table *table,
			 const row_list *rows);
void exposition_print(const struct exposition *exposition, FILE *out);
