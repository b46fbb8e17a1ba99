/* The lines about the selected row: its verdict, or else what its marks mean. */
#include <string.h>

#include "pmutop/base/text.h"
#include "pmutop/model/verdict.h"
#include "state.h"

/* Returns whether there was anything to say. The gravest comes first. */
static bool explain_marks(struct pen *pen, const struct table *table, const struct row *row)
{
	const struct plan_column *lacking = NULL, *partial = NULL;
	enum missing worst = MISSING_IDLE;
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
	if (lacking)
		pen_format(pen, INK_WARNING, "no %s: %s", lacking->header,
			   missing_explanation(worst));
	else if (coverage < 1)
		pen_format(pen, INK_FAINT, "~ marks estimates, from %.0f%% of the time or more",
			   100.0 * coverage);
	else if (partial)
		pen_format(pen, INK_FAINT, "* marks columns that are %s only", partial->only);
	return lacking || coverage < 1 || partial;
}

static void draw_verdict(struct pen *pen, const struct plan *plan, const struct row *row,
			 const struct verdict *verdict)
{
	pen_text(pen,
		 verdict->evidence_count == 1 && !verdict->evidence[0] ? INK_PLAIN : INK_WARNING,
		 verdict->rule->title);
	for (size_t i = 0; i < verdict->evidence_count; i++) {
		const struct plan_column *column = &plan->columns.items[verdict->evidence[i]];

		pen_format(pen, INK_PLAIN, "%s%s %s", i ? ", " : " (", column->header,
			   units_value(row->values[verdict->evidence[i]], column->unit).text);
	}
	pen_text(pen, INK_PLAIN, verdict->evidence_count ? ")" : "");
}

static void draw_next_steps(struct pen *pen, const struct dashboard *dashboard,
			    const struct row *row, const struct verdict *verdict)
{
	const struct status *status = dashboard->status;
	const char *next = verdict->rule->next;
	bool named = false;

	for (size_t i = 0; next && !named && i < status->tabs.count && i < 9; i++) {
		named = !strcasecmp(status->tabs.items[i].name, next) &&
			!status->tabs.items[i].absence && i != dashboard->settings->set;
		if (named) {
			pen_text(pen, INK_FAINT, "next: ");
			pen_format(pen, INK_ACCENT, "%zu", i + 1);
			pen_format(pen, INK_PLAIN, " %s   ", status->tabs.items[i].name);
		}
	}
	if (!named && dashboard->page == &table_page) {
		pen_text(pen, INK_FAINT, "next: ");
		pen_text(pen, INK_ACCENT, "Enter   ");
	}
	if (!verdict->event || !row->pid || row->exited)
		return;

	/* A rule may name an event that only happens in the kernel. */
	bool user_only = dashboard->settings->mode == MODE_USER && !strchr(verdict->event, ':') &&
			 !strstr(verdict->event, "switches");

	const char *mode = !user_only ? "" : text_ends_with(verdict->event, "/") ? "u" : ":u";
	char *line = status->command
			     ? xasprintf("perf record -g -e %s%s -- %s%s", verdict->event, mode,
					 status->command[0], status->command[1] ? " ..." : "")
			     : xasprintf("perf record -g -e %s%s -%c %d", verdict->event, mode,
					 row->process_name ? 't' : 'p', row->tid);

	/* Half a command would do harm if it were copied. */
	if (text_width(line) <= pen_room(pen))
		pen_text(pen, INK_FAINT, line);
	free(line);
}

static void draw_conditions(struct pen *pen, const struct dashboard *dashboard)
{
	const struct settings *settings = dashboard->settings;

	if (*settings->filter && !dashboard->table->detail)
		pen_format(pen, INK_WARNING, " [/%s]", settings->filter);
	if (settings->user != NO_USER)
		pen_format(pen, INK_WARNING, " [user %s]", user_name(settings->user));
}

void judgement_draw(struct dashboard *dashboard, struct band band)
{
	const struct table *table = dashboard->table;
	struct row *row = table->detail ? table_find(table, table->opened) : cursor_row(dashboard);
	struct pen first = pen_at(band.top), second = pen_at(band.bottom - 1);

	draw_conditions(&first, dashboard);
	if (!row || !table->measured)
		return;
	pen_format(&first, INK_STRONG, " %s", row->name);
	if (row->pid)
		pen_format(&first, INK_STRONG, " %d", row->tid);
	pen_text(&first, INK_STRONG, ": ");
	if (row->active_tick != table->tick && row->exited) {
		pen_text(&first, INK_FAINT, "has exited");
		return;
	}

	struct verdict verdict = verdict_reach(dashboard->status->rules, table->plan, row);

	if (verdict.rule)
		draw_verdict(&first, table->plan, row, &verdict);
	else
		pen_format(&first, INK_FAINT, "no verdict: %s",
			   verdict.withheld ? verdict.withheld : "nothing stands out in this set");
	if (second.y == first.y)
		second.x = first.x + 2;
	pen_space(&second, INK_PLAIN, 1);

	struct pen marks =
		verdict.rule && pen_room(&first) > 70 && second.y != first.y ? first : second;

	/* With a verdict the marks get only what room is left, unless the row has no counters. */
	if (verdict.rule && row->tally->uncounted_ns < row->tally->cpu_ns / 2 + 1) {
		draw_next_steps(&second, dashboard, row, &verdict);
		pen_space(&marks, INK_PLAIN, 3);
		if (marks.y != second.y)
			explain_marks(&marks, table, row);
	} else if (!explain_marks(&second, table, row) && dashboard->page == &table_page) {
		pen_cell(&second, INK_FAINT,
			 row->pid      ? row_command_line(dashboard, row)
			 : row->cgroup ? row->cgroup
				       : "",
			 -pen_room(&second));
	}
}
