#include <stdarg.h>

#include "pmutop/base/clock.h"
#include "state.h"
#include "terminal.h"

enum { MESSAGE_SECONDS = 6, WHEEL_LINES = 3 };

bool dashboard_is_possible(void)
{
	return terminal_can_address();
}

struct dashboard *dashboard_open(struct settings *settings, struct table *table,
				 const struct status *status)
{
	if (!terminal_open())
		return NULL;
	theme_init();

	struct dashboard *dashboard = xcalloc(1, sizeof *dashboard);

	*dashboard = (struct dashboard){.settings = settings,
					.table = table,
					.status = status,
					.page = &table_page,
					.page_lines = 1};
	return dashboard;
}

void dashboard_close(struct dashboard *dashboard)
{
	if (!dashboard)
		return;
	terminal_close();
	picker_close(dashboard);
	baseline_clear(&dashboard->baseline);
	vec_free(&dashboard->pins);
	vec_free(&dashboard->rows);
	vec_free(&dashboard->hotspots);
	free(dashboard);
}

int dashboard_input(const struct dashboard *dashboard)
{
	(void)dashboard;
	return terminal_input();
}

void dashboard_refit(struct dashboard *dashboard)
{
	(void)dashboard;
	terminal_refit();
}

void dashboard_suspend(struct dashboard *dashboard)
{
	(void)dashboard;
	terminal_suspend();
}

void dashboard_say(struct dashboard *dashboard, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(dashboard->message, sizeof dashboard->message, format, arguments);
	va_end(arguments);
	dashboard->message_until = clock_now() + MESSAGE_SECONDS * NS_PER_SECOND;
}

void dashboard_hotspot(struct dashboard *dashboard, const struct pen *pen, int left,
		       void (*click)(struct dashboard *, int), int argument)
{
	vec_push(&dashboard->hotspots, (struct hotspot){pen->y, left, pen->x, click, argument});
}

struct value dashboard_baseline(const struct dashboard *dashboard, const struct row *row,
				size_t column)
{
	if (row->name && (dashboard->table->by != dashboard->baseline_by ||
			  dashboard->table->tree != dashboard->baseline_tree))
		return value_missing(MISSING_NOT_ATTACHED);
	return baseline_value(&dashboard->baseline, row_label(row),
			      dashboard->table->plan->columns.items[column].name);
}

struct short_text dashboard_figure(const struct dashboard *dashboard, const struct row *row,
				   size_t column)
{
	enum unit unit = dashboard->table->plan->columns.items[column].unit;
	struct value now = row->values[column];

	if (dashboard->baseline.seconds == 0 || now.missing)
		return units_value(now, unit);

	struct value before = dashboard_baseline(dashboard, row, column);

	return before.missing ? units_value(now, unit) : baseline_change(before, now, unit);
}

size_t dashboard_leading_columns(const struct dashboard *dashboard, size_t *chosen, size_t most)
{
	const struct plan *plan = dashboard->table->plan;
	size_t count = 0, charted = rows_charted_column(dashboard);

	for (int priority = 10; priority >= 0; priority--) {
		for (size_t i = 0; i < plan->columns.count && count < most; i++) {
			const struct plan_column *column = &plan->columns.items[i];

			if ((i == charted ? 10 : column->priority) == priority &&
			    !column->missing && !column->repeats)
				chosen[count++] = i;
		}
	}
	return count;
}

/* The page of an opened row needs that row, which a change of grouping drops. */
static void check_page(struct dashboard *dashboard)
{
	struct table *table = dashboard->table;

	if (table->detail && !table_find(table, table->opened))
		table_open(table, NULL);
	if (!table->detail)
		dashboard->settings->pane = PANE_NONE;
	if (dashboard->page == &detail_page && !table->detail)
		dashboard->page = &table_page;
	cursor_arrange(dashboard);
}

static void handle_mouse(struct dashboard *dashboard, struct pointer event)
{
	if (event.wheel)
		dashboard->page->move_by(dashboard, event.wheel * WHEEL_LINES);
	if (!event.clicked)
		return;
	vec_each(spot, &dashboard->hotspots) {
		if (spot->y == event.y && spot->left <= event.x && event.x < spot->right) {
			spot->click(dashboard, spot->argument);
			break;
		}
	}
	/* They may describe another set's columns by the time of the next click. */
	dashboard->hotspots.count = 0;
}

static void run_action(struct dashboard *dashboard, int key)
{
	unsigned barred = dashboard->status->replaying ? LIVE_ONLY : REPLAY_ONLY;
	bool known = false;

	for (const struct action *action = actions; action < actions + action_count; action++) {
		for (size_t i = 0; action->pages & dashboard->page->id &&
				   i < ARRAY_SIZE(action->keys) && action->keys[i];
		     i++) {
			if (action->keys[i] == key && !(action->pages & barred)) {
				action->run(dashboard, key);
				return;
			}
			known |= action->keys[i] == key;
		}
	}
	if (known && dashboard->status->replaying)
		dashboard_say(dashboard, "that key needs a live machine; a recording has only what "
					 "was counted then");
}

enum key_result dashboard_read_key(struct dashboard *dashboard)
{
	wint_t code;
	int kind = terminal_input() < 0 ? ERR : get_wch(&code);

	if (kind == ERR)
		return KEYS_NONE;

	int key = kind == KEY_CODE_YES ? FUNCTION_KEY((int)code) : (int)code;

	struct pointer pointer;
	bool pointed = kind == KEY_CODE_YES && terminal_read_pointer(&pointer, (int)code);

	/* The release of a button must not wipe what its press said. */
	if (!pointed || pointer.clicked)
		dashboard->message_until = 0;
	check_page(dashboard);
	if (pointed)
		handle_mouse(dashboard, pointer);
	else if (dashboard->prompt.label)
		prompt_key(dashboard, key);
	else if (!dashboard->page->take_key || !dashboard->page->take_key(dashboard, key))
		run_action(dashboard, key);
	if (!pointed)
		dashboard->hotspots.count = 0;
	return dashboard->quit ? KEYS_QUIT : KEYS_HANDLED;
}

void dashboard_draw(struct dashboard *dashboard)
{
	struct band band = {0, LINES};

	dashboard->hotspots.count = 0;
	check_page(dashboard);
	attrset(A_NORMAL);
	erase();
	if (dashboard->page != &help_page)
		header_draw(dashboard, &band);
	footer_draw(dashboard, &band);
	if (band.top < band.bottom)
		dashboard->page->draw(dashboard, band);
	/* To fill the last cell ncurses may read the one to its left, even if there is none. */
	if (COLS < 2)
		erase();
	refresh();
}

void dashboard_print_keys(FILE *out)
{
	for (size_t i = 0; i < action_count; i++)
		fprintf(out, "%s\t%s\n", actions[i].label, actions[i].help);
}
