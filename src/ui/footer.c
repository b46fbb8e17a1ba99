/* The lines below the table: a message or the selected row, and the keys or a prompt. */
#include <string.h>

#include "pmutop/base/clock.h"
#include "pmutop/base/text.h"
#include "state.h"

enum { MOST_HINTS = 16, ESSENTIAL_HINTS = 2, MESSAGE_LINES = 3 };

static void draw_hints(const struct dashboard *dashboard, int y)
{
	char *copy = xstrdup(dashboard->page->hints), *rest = copy, *hints[MOST_HINTS];
	struct pen pen = pen_at(y);
	size_t count = 0;
	int width = 0;

	for (char *hint; count < MOST_HINTS && (hint = strsep(&rest, "|")); hints[count++] = hint)
		width += text_width(hint) + 2;
	/* The last two, help and quit, stay longest. */
	for (; width > COLS && count > ESSENTIAL_HINTS; count--) {
		width -= text_width(hints[count - 3]) + 2;
		hints[count - 3] = hints[count - 2];
		hints[count - 2] = hints[count - 1];
	}
	for (size_t i = 0; i < count; i++) {
		pen_format(&pen, INK_ACCENT, " %s", strsep(&hints[i], " "));
		pen_format(&pen, INK_PLAIN, " %s ", hints[i] ? hints[i] : "");
	}
	free(copy);
}

/* Says what the marks in the row mean, beginning with the gravest. */
static void explain_marks(struct pen *pen, const struct table *table, struct row *row)
{
	const struct plan_column *lacking = NULL, *partial = NULL;
	enum missing worst = MISSING_ZERO_DENOMINATOR;
	float coverage = 1;

	for (size_t i = 0; i < table->plan->columns.count; i++) {
		const struct plan_column *column = &table->plan->columns.items[i];
		struct value value = row->values[i];

		if (!column->missing && value.missing > worst) {
			worst = value.missing;
			lacking = column;
		}
		if (!value.missing && value.coverage < coverage)
			coverage = value.coverage;
		partial = partial || !column->only ? partial : column;
	}
	if (row->active_tick != table->tick)
		pen_text(pen, INK_FAINT, row->exited ? "has exited" : "idle");
	else if (lacking)
		pen_format(pen, INK_WARNING, "no %s: %s", lacking->header,
			   missing_explanation(worst));
	else if (coverage < 1)
		pen_format(pen, INK_FAINT, "~ marks estimates, from %.0f%% of the time or more",
			   100.0 * coverage);
	else if (partial)
		pen_format(pen, INK_FAINT, "* marks columns that are %s only", partial->only);
	else
		pen_cell(pen, INK_FAINT,
			 row->pid      ? row_command_line(row)
			 : row->cgroup ? row->cgroup
				       : "",
			 -pen_room(pen));
}

static void draw_selection(struct dashboard *dashboard, int y)
{
	const struct settings *settings = dashboard->settings;
	struct row *row = cursor_row(dashboard);
	struct pen pen = pen_at(y);

	if (*settings->filter)
		pen_format(&pen, INK_WARNING, " [/%s]", settings->filter);
	if (settings->user != NO_USER)
		pen_format(&pen, INK_WARNING, " [user %s]", user_name(settings->user));
	if (!row || !dashboard->table->measured)
		return;
	pen_format(&pen, INK_STRONG, " %s", row->name);
	if (row->pid)
		pen_format(&pen, INK_STRONG, " %d", row->tid);
	pen_text(&pen, INK_STRONG, ": ");
	explain_marks(&pen, dashboard->table, row);
}

void footer_draw(struct dashboard *dashboard, struct band *band)
{
	if (dashboard->prompt.label)
		prompt_draw(dashboard, --band->bottom);
	else if (LINES >= 5)
		draw_hints(dashboard, --band->bottom);
	if (clock_now() < dashboard->message_until && LINES >= 3) {
		/* Off the screen, the paragraph is only measured. */
		struct pen pen = {.y = LINES, .x = 1, .end = COLS};
		int count = pen_paragraph(pen, INK_WARNING, dashboard->message,
					  LINES >= 16 ? MESSAGE_LINES : 1);

		pen.y = band->bottom -= count;
		pen_paragraph(pen, INK_WARNING, dashboard->message, count);
	} else if (LINES >= 9 && dashboard->page == &table_page) {
		draw_selection(dashboard, --band->bottom);
	}
}
