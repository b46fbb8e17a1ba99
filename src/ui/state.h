/* What the parts of the dashboard share. */
#pragma once

#include "pen.h"
#include "pmutop/model/view.h"
#include "pmutop/ui/dashboard.h"

/* The lines from .top up to but not including .bottom. */
struct band {
	int top, bottom;
};

enum page_id { PAGE_TABLE = 1, PAGE_HELP = 2, PAGE_DETAIL = 4, PAGE_PICKER = 8 };

/* What fills the middle of the screen. */
struct page {
	enum page_id id;
	void (*draw)(struct dashboard *dashboard, struct band band);
	void (*move_by)(struct dashboard *dashboard, int lines_down);
	bool (*take_key)(struct dashboard *dashboard, int key); /* before the key table; optional */
	const char *hints; /* "KEY meaning|KEY meaning", the least important last but one */
};

extern const struct page table_page, help_page, detail_page, picker_page;

enum grip {
	GRIP_NONE,  /* the cursor rests on the first row */
	GRIP_LOOSE, /* it follows its row as long as that is on the first page */
	GRIP_FIRM,  /* the user has moved it */
};

struct cursor {
	enum grip grip;
	struct map_key key, process_key;
	size_t index, top;
	bool hidden;
};

struct prompt {
	const char *label; /* NULL while closed */
	char text[128];
	/* Returns 0, or -errno and a message. */
	int (*accept)(struct dashboard *dashboard, const char *text, struct diag *diag);
	bool live; /* every key is accepted at once, and Esc accepts "" */
};

/* A place on the screen that answers a click. */
struct hotspot {
	int y, left, right;
	void (*click)(struct dashboard *dashboard, int argument);
	int argument;
};

struct dashboard {
	struct settings *settings;
	struct table *table;
	const struct status *status;

	const struct page *page;
	row_list rows; /* as last arranged; a tick makes them stale */
	struct view view;
	struct cursor cursor;
	int page_lines;	   /* how far PgDn goes */
	int column_shift;  /* metric columns scrolled off to the left */
	bool more_columns; /* others are hidden */
	int help_top, member_top;
	VEC(struct map_key) pins;
	struct baseline baseline;
	enum grouping baseline_by; /* what a row was then; another kind would not compare */
	bool baseline_tree;
	struct picker *picker; /* NULL while closed */

	struct prompt prompt;
	char message[1024];
	uint64_t message_until;
	VEC(struct hotspot) hotspots;
	bool quit;
};

/* Makes the cells from @left up to the pen answer a click. */
void dashboard_hotspot(struct dashboard *dashboard, const struct pen *pen, int left,
		       void (*click)(struct dashboard *, int), int argument);

/* The row's value in the baseline; missing if there is none. */
struct value dashboard_baseline(const struct dashboard *dashboard, const struct row *row,
				size_t column);
/* The value, or with a baseline its change. */
struct short_text dashboard_figure(const struct dashboard *dashboard, const struct row *row,
				   size_t column);
/* Up to @most columns to feature: the charted one, then the most important. Returns how many. */
size_t dashboard_leading_columns(const struct dashboard *dashboard, size_t *chosen, size_t most);

/* cursor.c */
/* Sorts and filters the rows afresh and finds the cursor's row among them. */
void cursor_arrange(struct dashboard *dashboard);
/* NULL if there are no rows. */
struct row *cursor_row(const struct dashboard *dashboard);
void cursor_move(struct dashboard *dashboard, int lines_down);
/* Tightens the grip on the row under the cursor to at least @grip. */
void cursor_hold(struct dashboard *dashboard, enum grip grip);
void cursor_release(struct dashboard *dashboard);
/* Scrolls so that the cursor is among the @height lines that show. */
void cursor_scroll(struct cursor *cursor, size_t count, size_t height);
void cursor_toggle_pin(struct dashboard *dashboard);
/* Fetched when first wanted; the name if there is none. */
const char *row_command_line(const struct dashboard *dashboard, struct row *row);

/* header.c and footer.c draw inwards from their edge of @band, and shrink it. */
void header_draw(struct dashboard *dashboard, struct band *band);
void footer_draw(struct dashboard *dashboard, struct band *band);

/* judgement.c */
void judgement_draw(struct dashboard *dashboard, struct band band);

/* picker.c */
void picker_open(struct dashboard *dashboard);
void picker_close(struct dashboard *dashboard);

/* rows.c */
/* The column that sparklines show. */
size_t rows_charted_column(const struct dashboard *dashboard);

/* prompt.c */
/* Types or erases in @text. Returns whether @key was such a key. */
bool line_edit(char *text, size_t size, int key);
bool key_is_enter(int key);
void prompt_key(struct dashboard *dashboard, int key);
void prompt_draw(const struct dashboard *dashboard, int y);

/* actions.c */
/* A typed character is its code point, so function keys go above all of those. */
#define FUNCTION_KEY(code) (0x200000 + (code))
enum { KEY_ESCAPE = 27 };

enum { LIVE_ONLY = 64, REPLAY_ONLY = 128 };

struct action {
	const char *label;
	int keys[10];
	unsigned pages; /* where it works, and with one of those two, when */
	void (*run)(struct dashboard *dashboard, int key);
	const char *help;
};

extern const struct action actions[];
extern const size_t action_count;

void action_choose_set(struct dashboard *dashboard, int index);
void action_open(struct dashboard *dashboard, int unused);
void action_sort_by(struct dashboard *dashboard, int sort);
