/* The help page: the keys, then what each column means and why a value is missing. */
#include <stdarg.h>
#include <string.h>

#include "pmutop/base/text.h"
#include "state.h"

enum { LABEL_WIDTH = 15, KEY_COLUMN_WIDTH = 40, MOST_LINES = 40 };

/* The page is laid out in full each time; lines outside the band are not drawn. */
struct sheet {
	struct band band;
	int line, top;
};

static struct pen next_line(struct sheet *sheet)
{
	int y = sheet->band.top + sheet->line++ - sheet->top;

	return (struct pen){
		.y = y >= sheet->band.top && y < sheet->band.bottom ? y : -1, .x = 1, .end = COLS};
}

static void write_heading(struct sheet *sheet, const char *heading, const char *remark)
{
	sheet->line += sheet->line > 0;

	struct pen pen = next_line(sheet);

	pen_text(&pen, INK_STRONG, heading);
	pen_format(&pen, INK_FAINT, "  %s", remark);
}

PRINTF_LIKE(4, 5)
static void write_entry(struct sheet *sheet, const char *label, enum ink ink, const char *format,
			...)
{
	char text[4096];
	const char *rest = text;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);
	for (int count = 0; count < MOST_LINES && (*rest || !count); count++) {
		struct pen pen = next_line(sheet);

		pen_cell(&pen, INK_ACCENT, count ? "" : label, -LABEL_WIDTH);
		pen_space(&pen, ink, 1);

		size_t length = text_line_length(rest, pen_room(&pen));

		pen_format(&pen, ink, "%.*s", (int)length, rest);
		rest += length ? length + strspn(rest + length, " ") : strlen(rest);
	}
}

static void write_keys(struct sheet *sheet)
{
	size_t across = COLS / KEY_COLUMN_WIDTH > 1 ? (size_t)COLS / KEY_COLUMN_WIDTH : 1;
	size_t down = (action_count + across - 1) / across;

	write_heading(sheet, "Keys", "");
	for (size_t line = 0; line < down; line++) {
		struct pen pen = next_line(sheet);

		for (size_t i = line; i < action_count; i += down) {
			pen_cell(&pen, INK_ACCENT, actions[i].label, -LABEL_WIDTH);
			pen_cell(&pen, INK_PLAIN, actions[i].help,
				 -(KEY_COLUMN_WIDTH - LABEL_WIDTH - 1));
			pen_space(&pen, INK_PLAIN, 1);
		}
	}
}

static void write_column(struct sheet *sheet, const struct plan *plan, size_t index,
			 const struct row *row)
{
	const struct plan_column *column = &plan->columns.items[index];
	enum missing missing =
		column->missing || !row ? column->missing : row->values[index].missing;
	struct arena arena = {0};

	write_entry(sheet, column->header, INK_PLAIN, "%s%s= %s", column->help,
		    *column->help ? " " : "", column->text);

	const char *expanded = !column->formula.count
				       ? column->text
				       : plan_expand_formula(plan, column, false, &arena);

	if (strcmp(expanded, column->text) != 0)
		write_entry(sheet, "", INK_FAINT, "= %s", expanded);
	if (column->only)
		write_entry(sheet, "", INK_WARNING, "partial: %s only", column->only);
	if (missing)
		write_entry(sheet, "", INK_WARNING, "missing%s%s: %s",
			    column->missing ? "" : " for ", column->missing ? "" : row->name,
			    missing_explanation(missing));
	arena_free(&arena);
}

static void write_remarks(struct sheet *sheet, const struct status *status)
{
	write_heading(sheet, "Marks", "");
	write_entry(sheet, "~", INK_PLAIN,
		    "An estimate: its counters ran for only part of the time");
	write_entry(sheet, "-", INK_PLAIN, "No value; select the row and this page says why");
	write_entry(sheet, "*", INK_PLAIN, "Partial: only some kinds of core, or some sites");
	write_entry(sheet, "+N>", INK_PLAIN, "N more columns; the Right key scrolls to them");
	write_entry(sheet, "+12% x14", INK_PLAIN, "A change against the baseline");
	write_heading(sheet, "This machine", status->cpu_id);
	for (size_t i = 0; i < NOTICE_KINDS; i++)
		if (status->notices[i])
			write_entry(sheet, "note", INK_PLAIN, "%s", status->notices[i]);
	vec_each(tab, &status->tabs)
		if (tab->absence)
			write_entry(sheet, tab->name, INK_PLAIN, "%s", tab->absence);
}

static int write_page(const struct dashboard *dashboard, struct band band)
{
	const struct plan *plan = dashboard->table->plan;
	struct sheet sheet = {.band = band, .top = dashboard->help_top};

	write_heading(&sheet, "Columns", plan->set->title);
	for (size_t i = 0; i < plan->columns.count; i++)
		if (!plan->columns.items[i].repeats)
			write_column(&sheet, plan, i, cursor_row(dashboard));
	write_keys(&sheet);
	write_remarks(&sheet, dashboard->status);
	return sheet.line;
}

static void draw_help(struct dashboard *dashboard, struct band band)
{
	int last_top = write_page(dashboard, (struct band){0}) - (band.bottom - band.top);

	dashboard->page_lines = band.bottom - band.top;
	dashboard->help_top = dashboard->help_top < last_top ? dashboard->help_top
			      : last_top > 0		     ? last_top
							     : 0;
	write_page(dashboard, band);
}

static void scroll_help(struct dashboard *dashboard, int lines_down)
{
	dashboard->help_top =
		dashboard->help_top + lines_down > 0 ? dashboard->help_top + lines_down : 0;
}

const struct page help_page = {PAGE_HELP, draw_help, scroll_help, NULL,
			       "Up/Down scroll|PgDn more|Esc back|q quit"};
