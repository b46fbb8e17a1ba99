/* Figures to compare later ones with. They go by name, so they outlive a process. */
#pragma once

#include "pmutop/base/map.h"
#include "pmutop/model/tally.h"

/* What each name did in the last five to ten ticks. A zeroed one is empty. */
struct lately {
	struct map names;
	unsigned ticks;
	double seconds[2];
};

/* Each row that ran adds the tick's length, so rates are those of one process of that name. */
void lately_add(struct lately *lately, const struct plan *plan, const char *name,
		const struct tally *tally, double seconds);
void lately_begin_tick(struct lately *lately, double seconds);
void lately_free(struct lately *lately);

/* A zeroed one is not set. */
struct baseline {
	double seconds; /* the length of the marked period */
	struct map names;
	VEC(const char *) columns;
	struct arena arena;
};

void baseline_mark(struct baseline *baseline, const struct lately *lately, const struct plan *plan);
/* Missing if the name did not run then, or the set had no such column. */
struct value baseline_value(const struct baseline *baseline, const char *name, const char *column);
void baseline_clear(struct baseline *baseline);

/* "+12%", "-50%" or "x14"; from zero, the difference itself. */
struct short_text baseline_change(struct value before, struct value now, enum unit unit);
