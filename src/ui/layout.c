#include "layout.h"

#include <string.h>

#include "pmutop/base/text.h"

enum {
	USER_WIDTH = 8,
	USER_PRIORITY = 5,
	WIDEST_COLUMN = 28,
	NARROWEST_CHART = 6,
	USUAL_CHART = 12,
	WIDEST_CHART = 60,
	ROOMY = 24, /* with this much left for the sparkline, columns get a wider gap */
	NARROWEST_NAME = 9,
	USUAL_NAME = 15,
	/* Columns from this priority up are worth a cramped name and sparkline. */
	ESSENTIAL = 7,
	ALWAYS = 10,
};

static int larger(int a, int b)
{
	return a > b ? a : b;
}

static int measure(const struct dashboard *dashboard, size_t index, struct row *const *rows,
		   size_t count)
{
	const struct plan_column *column = &dashboard->table->plan->columns.items[index];
	int width =
		text_width(column->header) + !!column->only + (dashboard->view.sort == (int)index);

	/* One space would not part a header of two words from its neighbour. */
	width += strchr(column->header, ' ') != NULL;
	width = width > WIDEST_COLUMN ? WIDEST_COLUMN : width;
	width = larger(width, column->unit == UNIT_RATE || column->unit == UNIT_COUNT
				      ? UNITS_WIDTH
				      : UNITS_WIDTH - 1);
	for (size_t i = 0; i < count; i++)
		width = larger(width,
			       (int)strlen(dashboard_figure(dashboard, rows[i], index).text));
	return width;
}

static int id_width(const struct dashboard *dashboard)
{
	pid_t largest = 0;

	if (!grouping_has_ids(dashboard->table->by))
		return 0;
	vec_each(row, &dashboard->rows)
		largest = larger(largest, (*row)->tid);
	return largest > 99999 ? 7 : 5;
}

/* Each cell has a space after it, and the line starts with the cursor's mark. */
static int width_used(const struct layout *layout)
{
	int used = 1 + layout->id_width + !!layout->id_width + layout->user_width +
		   !!layout->user_width;

	vec_each(column, &layout->columns)
		used += column->width + 1;
	return used;
}

/* Drops the last of the least important columns, if it is below @limit. */
static bool drop_one(struct layout *layout, int limit)
{
	const struct placed_column *least = NULL;

	vec_each(column, &layout->columns)
		if (!least || column->priority <= least->priority)
			least = column;
	if (layout->user_width && (!least || least->priority >= USER_PRIORITY)) {
		layout->user_width = 0;
		return true;
	}
	if (!least || least->priority >= limit)
		return false;

	size_t at = (size_t)(least - layout->columns.items);

	vec_remove(&layout->columns, at);
	layout->hidden++;
	return true;
}

static void list_columns(struct layout *layout, const struct dashboard *dashboard,
			 struct row *const *rows, size_t count)
{
	const struct plan *plan = dashboard->table->plan;
	/* The first step sideways only changes from "most important first" to "in their order". */
	int skipped = dashboard->column_shift - 1;

	for (size_t i = 0; i < plan->columns.count; i++) {
		const struct plan_column *column = &plan->columns.items[i];
		bool sorted = dashboard->view.sort == (int)i;
		int priority = column->missing ? 0 : column->priority;

		if ((column->repeats && !sorted) || (i && skipped-- > 0))
			continue;
		if (dashboard->column_shift)
			priority = layout->columns.count < 2 ? ALWAYS : ESSENTIAL;
		else if (sorted)
			priority = ALWAYS;
		vec_push(&layout->columns,
			 (struct placed_column){i, measure(dashboard, i, rows, count), priority});
	}
}

struct layout layout_table(const struct dashboard *dashboard, struct row *const *rows, size_t count,
			   int width)
{
	struct layout layout = {.id_width = id_width(dashboard)};
	bool long_names = dashboard->settings->command_lines || dashboard->table->tree ||
			  dashboard->table->by == BY_CGROUP || dashboard->table->by == BY_THREAD;

	int usual_name =
		long_names && dashboard->table->by != BY_THREAD ? 2 * USUAL_NAME : USUAL_NAME;

	layout.user_width = layout.id_width ? USER_WIDTH : 0;
	list_columns(&layout, dashboard, rows, count);
	while (width_used(&layout) + NARROWEST_CHART + 3 + usual_name > width &&
	       drop_one(&layout, ESSENTIAL))
		continue;
	while (width_used(&layout) + NARROWEST_CHART + 1 + NARROWEST_NAME > width &&
	       drop_one(&layout, ALWAYS))
		continue;

	if (width - width_used(&layout) - (int)layout.columns.count > ROOMY + usual_name)
		vec_each(column, &layout.columns)
			column->width++;

	int room = width - width_used(&layout) - 1;
	int generous =
		(room - usual_name) / (long_names ? 4 : 2) + (long_names ? 0 : USUAL_CHART / 2);

	if (room >= USUAL_CHART + usual_name)
		layout.chart_width =
			generous > WIDEST_CHART ? WIDEST_CHART : larger(generous, USUAL_CHART);
	else if (room >= NARROWEST_CHART + NARROWEST_NAME)
		layout.chart_width = larger(room - usual_name, NARROWEST_CHART);
	return layout;
}
