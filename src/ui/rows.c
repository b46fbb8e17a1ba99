/* The table of rows. */
#include <math.h>
#include <string.h>

#include "layout.h"
#include "pmutop/base/text.h"

size_t rows_charted_column(const struct dashboard *dashboard)
{
	const struct plan *plan = dashboard->table->plan;
	int sort = dashboard->view.sort;
	bool chosen = sort > 0 ||
		      (!sort && !strcmp(dashboard->settings->sort, plan->columns.items[0].name));

	return chosen ? (size_t)sort : plan->headline;
}

static void draw_heading(struct dashboard *dashboard, struct pen *pen, const char *text, int sort,
			 int width)
{
	bool sorted = dashboard->view.sort == sort;
	const char *arrow =
		(sort >= 0) != dashboard->view.reverse ? glyphs->descending : glyphs->ascending;
	char *label = sorted && text_width(text) >= abs(width)
			      ? xasprintf("%s%s", arrow, text)
			      : xasprintf("%s%s", text, sorted ? arrow : "");
	int left = pen->x;

	pen_cell(pen, sorted ? INK_SORTED : INK_HEADING, label, width);
	dashboard_hotspot(dashboard, pen, left, action_sort_by, sort);
	pen_space(pen, INK_HEADING, 1);
	free(label);
}

static void draw_chart_heading(struct pen *pen, const char *header, int width)
{
	const char *last_word = strrchr(header, ' ') ? strrchr(header, ' ') + 1 : header;
	char *choices[] = {xasprintf("%s HISTORY", header), xasprintf("%s HISTORY", last_word),
			   xasprintf("%s HIST", last_word), xstrdup("TREND")};
	size_t chosen = 0;

	while (chosen + 1 < ARRAY_SIZE(choices) && text_width(choices[chosen]) > width)
		chosen++;
	pen_cell(pen, INK_HEADING, choices[chosen], -width);
	pen_space(pen, INK_HEADING, 1);
	for (size_t i = 0; i < ARRAY_SIZE(choices); i++)
		free(choices[i]);
}

static void draw_headings(struct dashboard *dashboard, const struct layout *layout, int y)
{
	static const char *const names[GROUPING_COUNT] = {"COMMAND", "THREAD", "CGROUP", "USER",
							  "COMMAND"};
	const struct table *table = dashboard->table;
	struct pen pen = pen_at(y);

	pen_text(&pen, INK_HEADING, dashboard->column_shift > 1 ? "<" : " ");
	if (layout->id_width)
		draw_heading(dashboard, &pen, table->by == BY_THREAD ? "TID" : "PID", SORT_ID,
			     layout->id_width);
	if (layout->user_width)
		draw_heading(dashboard, &pen, "USER", SORT_USER, -layout->user_width);
	vec_each(placed, &layout->columns) {
		const struct plan_column *column = &table->plan->columns.items[placed->index];
		char *header = xasprintf("%s%s", column->header, column->only ? "*" : "");

		draw_heading(dashboard, &pen, header, (int)placed->index, placed->width);
		free(header);
	}
	if (layout->chart_width)
		draw_chart_heading(
			&pen, table->plan->columns.items[rows_charted_column(dashboard)].header,
			layout->chart_width);
	draw_heading(dashboard, &pen, names[table->by], SORT_NAME,
		     -(int)strlen(names[table->by]) - (dashboard->view.sort == SORT_NAME));

	char *text = layout->hidden ? xasprintf("+%zu>", layout->hidden) : xstrdup("");

	pen_cell(&pen, INK_HEADING, text_width(text) <= pen_room(&pen) ? text : ">",
		 pen_room(&pen));
	free(text);
}

static void draw_branches(struct pen *pen, const struct row *row)
{
	/* A deep tree loses its outer levels, so that the name keeps half the room. */
	int first = row->depth > pen_room(pen) / 4 ? row->depth - pen_room(pen) / 4 + 1 : 1;

	for (int depth = first; depth <= row->depth; depth++) {
		bool more = depth < 64 && row->more_below >> depth & 1;

		pen_text(pen, INK_FAINT,
			 depth == row->depth ? (more ? glyphs->branch : glyphs->last_branch)
			 : more		     ? glyphs->trunk
					     : "  ");
	}
}

static void draw_name(const struct dashboard *dashboard, struct pen *pen, struct row *row,
		      enum ink ink)
{
	bool full = dashboard->settings->command_lines;
	const char *name =
		full && !row->process_name ? row_command_line(dashboard, row) : row->name;
	const char *mark = row->exited ? (pen_room(pen) > 16 ? " (exited)" : " x") : "";
	int room = pen_room(pen) - (int)strlen(mark);

	if (full && dashboard->table->by == BY_CGROUP && row->cgroup)
		name = row->cgroup;
	pen_cell(pen, ink, name,
		 -(text_width(name) < room ? text_width(name)
		   : room > 0		   ? room
					   : 0));
	pen_text(pen, INK_FAINT, mark);
	if (row->process_name && (full || strcmp(row->process_name, row->name) != 0) &&
	    pen_room(pen) > 4)
		pen_format(pen, INK_FAINT, "  %s",
			   full ? row_command_line(dashboard, row) : row->process_name);
	pen_space(pen, ink, pen_room(pen));
}

static void draw_identity(struct pen *pen, const struct layout *layout, const struct row *row,
			  enum ink ink)
{
	if (layout->id_width && row->pid)
		pen_format(pen, ink, "%*d ", layout->id_width, row->tid);
	else if (layout->id_width)
		pen_format(pen, INK_FAINT, "%*s ", layout->id_width, "-");
	if (layout->user_width) {
		pen_cell(pen, row->uid ? ink : INK_FAINT,
			 row->uid == NO_USER ? "-" : user_name(row->uid), -layout->user_width);
		pen_space(pen, ink, 1);
	}
}

/* Each line has its own scale, or a quiet row would be flat; but not below a quarter of the largest
 * on the screen, or it would look as busy as the rest. */
static void draw_chart(const struct dashboard *dashboard, struct pen *pen, const struct row *row,
		       int width, float largest)
{
	float series[HISTORY_LONGEST];

	table_series(dashboard->table, row, rows_charted_column(dashboard), series, (size_t)width);
	pen_sparkline(pen, INK_CHART, series, width,
		      fmaxf(series_peak(series, width), largest / 4));
	pen_space(pen, INK_PLAIN, 1);
}

/* Whether up is good depends on the column, so these are not red and green. */
static enum ink ink_of_change(struct value before, struct value now)
{
	if (before.missing || now.missing)
		return INK_FAINT;
	if (fabs(now.number - before.number) <= 0.05 * fabs(before.number))
		return INK_PLAIN;
	return now.number > before.number ? INK_WARNING : INK_ACCENT;
}

static void draw_row(struct dashboard *dashboard, struct pen *pen, const struct layout *layout,
		     struct row *row, float largest)
{
	const struct table *table = dashboard->table;
	enum ink ink = row->exited || (table->measured && row->active_tick != table->tick)
			       ? INK_FAINT
			       : INK_PLAIN;

	pen_text(pen, ink, pen->highlight ? ">" : " ");
	draw_identity(pen, layout, row, ink);
	vec_each(placed, &layout->columns) {
		struct value value = row->values[placed->index];
		bool sorted = dashboard->view.sort == (int)placed->index;
		enum ink own = value.missing || value.number == 0 ? INK_FAINT
			       : sorted && ink == INK_PLAIN	  ? INK_STRONG
								  : ink;

		struct short_text figure = dashboard_figure(dashboard, row, placed->index);

		if (dashboard->baseline.seconds > 0)
			own = ink_of_change(dashboard_baseline(dashboard, row, placed->index),
					    value);
		pen_cell(pen, own, figure.text, placed->width);
		pen_space(pen, ink, 1);
	}
	if (layout->chart_width)
		draw_chart(dashboard, pen, row, layout->chart_width, largest);
	if (table->tree)
		draw_branches(pen, row);
	if (row->pinned)
		pen_format(pen, INK_ACCENT, "%s ", glyphs->pin);
	draw_name(dashboard, pen, row, ink);
}

static float largest_charted(const struct dashboard *dashboard, struct row *const *rows,
			     size_t count, int width)
{
	size_t column = rows_charted_column(dashboard);
	float series[HISTORY_LONGEST], largest = column ? 0 : 100;

	for (size_t i = 0; i < count; i++) {
		table_series(dashboard->table, rows[i], column, series, (size_t)width);
		largest = fmaxf(largest, series_peak(series, width));
	}
	return largest;
}

static void click_row(struct dashboard *dashboard, int index)
{
	if ((size_t)index == dashboard->cursor.index && dashboard->cursor.grip == GRIP_FIRM &&
	    dashboard->page == &table_page)
		action_open(dashboard, 0);
	else
		cursor_move(dashboard, index - (int)dashboard->cursor.index);
}

static const char *explain_emptiness(const struct dashboard *dashboard)
{
	if (dashboard->status->replaying && !dashboard->table->measured)
		return "No tick to show here.";
	if (dashboard->settings->paused && !dashboard->table->measured)
		return "Paused; p starts counting.";
	if (!dashboard->table->measured)
		return "Counting...";
	if (dashboard->cursor.hidden)
		return dashboard->status->replaying
			       ? "None is in the recording; -H records threads."
			       : "None has run yet.";
	if (*dashboard->settings->filter)
		return "Nothing matches the filter; Esc clears it.";
	return dashboard->settings->idle ? "No process matches."
					 : "Nothing is running; i shows idle processes.";
}

static void draw_table(struct dashboard *dashboard, struct band band)
{
	struct cursor *cursor = &dashboard->cursor;
	bool headed = band.bottom - band.top > 1;
	size_t height = (size_t)(band.bottom - band.top - headed), count = dashboard->rows.count;

	dashboard->page_lines = (int)height;
	cursor_scroll(cursor, count, height);

	size_t shown = count - cursor->top < height ? count - cursor->top : height;
	struct row *const *rows = shown ? dashboard->rows.items + cursor->top : NULL;
	struct layout layout = layout_table(dashboard, rows, shown, COLS);
	float largest = largest_charted(dashboard, rows, shown, layout.chart_width);

	dashboard->more_columns = layout.hidden;
	if (headed)
		draw_headings(dashboard, &layout, band.top++);
	for (size_t i = 0; i < shown; i++) {
		struct pen pen = pen_at(band.top + (int)i);

		pen.highlight = cursor->top + i == cursor->index && !cursor->hidden ? INK_SELECTED
										    : INK_PLAIN;
		draw_row(dashboard, &pen, &layout, rows[i], largest);
		dashboard_hotspot(dashboard, &pen, 0, click_row, (int)(cursor->top + i));
	}
	if (!shown) {
		struct pen pen = pen_at(band.top);

		pen_format(&pen, INK_FAINT, " %s", explain_emptiness(dashboard));
	}
	vec_free(&layout.columns);
}

const struct page table_page = {
	PAGE_TABLE, draw_table, cursor_move, NULL,
	"Tab set|Enter open|</> sort|/ filter|H threads|e events|b baseline|g group|t tree|Space "
	"pin|p pause|i idle|u user|+/- interval|? help|q quit"};
