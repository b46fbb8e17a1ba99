/* Colours and glyphs for this terminal. Colour is never the only signal. */
#pragma once

#include <curses.h>

enum ink {
	INK_PLAIN,
	INK_STRONG,
	INK_FAINT,
	INK_ACCENT,
	INK_CHART,
	INK_GOOD,
	INK_WARNING,
	INK_BAD,
	INK_OTHER,
	INK_HEADING,
	INK_SORTED,
	INK_SELECTED,
	INK_COUNT,
};

enum { CHART_LEVELS = 8 };

struct glyphs {
	const char *levels[CHART_LEVELS]; /* an eighth of a cell up to a whole one */
	const char *descending, *ascending, *ellipsis;
	const char *rule, *axis, *tick, *corner, *bar, *pin;
	const char *branch, *last_branch, *trunk;
	const char *fills[5], *track; /* the parts of a stacked bar, and what is left of a bar */
};

extern const struct glyphs *glyphs;

void theme_init(void);
attr_t theme_attributes(enum ink ink);
