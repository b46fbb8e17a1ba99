/* Which columns of the table fit, and how wide each is. */
#pragma once

#include "state.h"

struct placed_column {
	size_t index;
	int width, priority;
};

struct layout {
	int id_width, user_width, chart_width; /* 0 if left out */
	VEC(struct placed_column) columns;
	size_t hidden; /* metric columns that found no room */
};

/* Lays out @count @rows in @width cells. The caller frees .columns. */
struct layout layout_table(const struct dashboard *dashboard, struct row *const *rows, size_t count,
			   int width);
