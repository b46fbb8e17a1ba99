/* The selection, which follows its row through every re-sort. */
#include "pmutop/proc/procfs.h"
#include "state.h"

struct row *cursor_row(const struct dashboard *dashboard)
{
	return dashboard->cursor.index < dashboard->rows.count
		       ? dashboard->rows.items[dashboard->cursor.index]
		       : NULL;
}

static void let_go(struct dashboard *dashboard)
{
	struct row *row = table_find(dashboard->table, dashboard->cursor.key);

	if (row)
		row->held = false;
}

void cursor_hold(struct dashboard *dashboard, enum grip grip)
{
	struct cursor *cursor = &dashboard->cursor;
	struct row *row = cursor_row(dashboard);

	if (!row)
		return;
	let_go(dashboard);
	cursor->grip = grip > cursor->grip ? grip : cursor->grip;
	cursor->key = row->key;
	cursor->process_key = table_process_key(row);
	row->held = cursor->grip == GRIP_FIRM;
}

void cursor_release(struct dashboard *dashboard)
{
	let_go(dashboard);
	dashboard->cursor = (struct cursor){0};
}

void cursor_move(struct dashboard *dashboard, int lines_down)
{
	long last = (long)dashboard->rows.count - 1,
	     index = (long)dashboard->cursor.index + lines_down;

	dashboard->cursor.index = (size_t)(index < 0 || last < 0 ? 0 : index > last ? last : index);
	cursor_hold(dashboard, GRIP_FIRM);
}

void cursor_scroll(struct cursor *cursor, size_t count, size_t height)
{
	if (cursor->top + height > count)
		cursor->top = count > height ? count - height : 0;
	if (cursor->index < cursor->top)
		cursor->top = cursor->index;
	if (cursor->index >= cursor->top + height)
		cursor->top = cursor->index + 1 - height;
}

void cursor_toggle_pin(struct dashboard *dashboard)
{
	struct row *row = cursor_row(dashboard);

	if (!row)
		return;
	cursor_hold(dashboard, GRIP_FIRM);
	row->pinned ^= true;
	for (size_t i = dashboard->pins.count; i--;)
		if (map_key_equal(dashboard->pins.items[i], row->key))
			vec_remove(&dashboard->pins, i);
	if (row->pinned)
		vec_push(&dashboard->pins, row->key);
}

/* The row itself, or else one of the same process, as after a switch to threads. */
static bool find_row(struct dashboard *dashboard)
{
	struct cursor *cursor = &dashboard->cursor;
	bool found = false;

	for (size_t i = dashboard->rows.count; i--;) {
		const struct row *row = dashboard->rows.items[i];
		bool same = map_key_equal(row->key, cursor->key);

		if (same ||
		    (row->pid && map_key_equal(table_process_key(row), cursor->process_key))) {
			cursor->index = i;
			found = true;
		}
		if (same)
			break;
	}
	return found;
}

void cursor_arrange(struct dashboard *dashboard)
{
	const struct settings *settings = dashboard->settings;
	struct cursor *cursor = &dashboard->cursor;
	struct diag unused;

	dashboard->view = (struct view){.reverse = settings->reverse,
					.filter = settings->filter,
					.hide_idle = settings->tree && !settings->idle};
	/* Rows are made anew after a change of grouping. */
	vec_each(key, &dashboard->pins) {
		struct row *row = table_find(dashboard->table, *key);

		if (row)
			row->pinned = true;
	}
	if (*settings->sort)
		view_find_sort(&dashboard->view.sort, dashboard->table->plan, settings->sort,
			       &unused);
	/* The filter must see the command lines that the user can. */
	if (settings->command_lines && *settings->filter)
		vec_each(row, &dashboard->table->recent)
			row_command_line(dashboard, *row);
	/* An opened row stays the selected one, even if it takes a name that the filter hides. */
	if (dashboard->table->detail)
		dashboard->view.filter = NULL;
	view_arrange(&dashboard->rows, dashboard->table, &dashboard->view);
	if (!cursor->grip)
		return;

	bool found = find_row(dashboard);

	if (cursor->grip == GRIP_LOOSE &&
	    (!found || cursor->index >= (size_t)dashboard->page_lines))
		cursor_release(dashboard);
	else if (found)
		cursor_hold(dashboard, cursor->grip);
	else
		cursor_move(dashboard, 0);
}

const char *row_command_line(const struct dashboard *dashboard, struct row *row)
{
	if (!row->command_line && row->pid && !row->exited && !dashboard->status->replaying)
		row->command_line = proc_command_line(row->pid);
	if (!row->command_line)
		row->command_line = xstrdup(row->process_name ? row->process_name : row->name);
	return row->command_line;
}
