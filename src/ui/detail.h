/* The parts of the page for one opened row. */
#pragma once

#include "state.h"

struct subject {
	struct dashboard *dashboard;
	const struct plan *plan;
	const struct row *row;
	const struct value
		*means; /* since it was opened: its totals divided, not a mean of ratios */
};

/* A rectangle of the screen. */
struct box {
	int top, bottom, left, right;
};

/* chart.c */
void chart_draw(const struct subject *subject, size_t column, struct band band);

/* pane.c */
void pane_draw(struct dashboard *dashboard, struct band band);

/* picture.c: the one that suits the set, chosen by the names of its columns. */
int picture_height(const struct subject *subject);
void picture_draw(const struct subject *subject, struct box box);
