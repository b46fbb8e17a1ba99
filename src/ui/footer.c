/* The lines below the table: a message or the selected row, and the keys or a prompt. */
#include <string.h>

#include "pmutop/base/clock.h"
#include "pmutop/base/text.h"
#include "state.h"

enum { MOST_HINTS = 16, ESSENTIAL_HINTS = 2, MESSAGE_LINES = 3 };

static void draw_hints(const struct dashboard *dashboard, int y)
{
	bool replaying = dashboard->status->replaying && dashboard->page != &help_page;
	char *copy = xstrdup(replaying
				     ? "p pause|[/] step|{/} seek|G go to|+/- speed|Enter open|Esc "
				       "back|</> sort|g group|b baseline|/ filter|? help|q quit"
				     : dashboard->page->hints),
	     *rest = copy, *hints[MOST_HINTS];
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

void footer_draw(struct dashboard *dashboard, struct band *band)
{
	int height = LINES < 9 || !(dashboard->page->id & (PAGE_TABLE | PAGE_DETAIL)) ? 0
		     : LINES < 16						      ? 1
										      : 2;

	if (dashboard->prompt.label)
		prompt_draw(dashboard, --band->bottom);
	else if (LINES >= 5)
		draw_hints(dashboard, --band->bottom);
	if (clock_now() < dashboard->message_until && LINES >= 3) {
		/* Off the screen, the paragraph is only measured. */
		struct pen pen = {.y = LINES, .x = 1, .end = COLS};
		int count = pen_paragraph(pen, INK_WARNING, dashboard->message,
					  LINES >= 16 ? MESSAGE_LINES : 1);

		pen.y = band->bottom - count;
		height = count > height ? count : height;
		pen_paragraph(pen, INK_WARNING, dashboard->message, count);
	} else if (height) {
		judgement_draw(dashboard, (struct band){band->bottom - height, band->bottom});
	}
	band->bottom -= height;
}
