#include "pen.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "pmutop/base/text.h"

enum { LINE_BYTES = 4096 };

struct pen pen_at(int y)
{
	return (struct pen){.y = y, .end = COLS};
}

static bool begin_stroke(const struct pen *pen, enum ink ink)
{
	wattrset(stdscr, (int)theme_attributes(pen->highlight ? pen->highlight : ink));
	return pen_room(pen) && move(pen->y, pen->x) == OK;
}

void pen_text(struct pen *pen, enum ink ink, const char *text)
{
	char fitted[LINE_BYTES];
	int width = text_fit(fitted, sizeof fitted, text, pen_room(pen));

	if (begin_stroke(pen, ink))
		addstr(fitted);
	pen->x += width;
}

void pen_format(struct pen *pen, enum ink ink, const char *format, ...)
{
	char text[LINE_BYTES];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);
	pen_text(pen, ink, text);
}

void pen_repeat(struct pen *pen, enum ink ink, const char *glyph, int count)
{
	count = count < pen_room(pen) ? count : pen_room(pen);
	if (count <= 0)
		return;

	/* The frame starts blank, so plain spaces need no drawing. */
	bool blank = *glyph == ' ' && !pen->highlight && ink < INK_HEADING;

	for (int i = blank || !begin_stroke(pen, ink) ? count : 0; i < count; i++)
		addstr(glyph);
	pen->x += count;
}

void pen_cell(struct pen *pen, enum ink ink, const char *text, int width)
{
	struct pen cell = *pen;
	int size = abs(width) < pen_room(pen) ? abs(width) : pen_room(pen),
	    spare = size - text_width(text);

	cell.end = pen->x + size - (spare < 0);
	if (width > 0)
		pen_space(&cell, ink, spare);
	pen_text(&cell, ink, text);
	cell.end = pen->x + size;
	if (spare < 0)
		pen_text(&cell, ink, glyphs->ellipsis);
	pen_space(&cell, ink, pen_room(&cell));
	pen->x += size;
}

void pen_sparkline(struct pen *pen, enum ink ink, const float *series, int length, float top)
{
	/* The top levels are left out, so that the lines of steady rows do not merge into a wall.
	 */
	const float steps = CHART_LEVELS - 3;

	for (int i = 0; i < length; i++) {
		float share = top > 0 ? fminf(fmaxf(series[i] / top, 0), 1) : 0;

		pen_repeat(pen, series[i] > 0 ? ink : INK_FAINT,
			   isnan(series[i]) ? " " : glyphs->levels[lroundf(share * steps)], 1);
	}
}

int pen_paragraph(struct pen pen, enum ink ink, const char *text, int most_lines)
{
	int count = 0;

	for (; *text && count < most_lines && pen_room(&pen); count++) {
		struct pen line = pen;
		size_t length = count + 1 == most_lines ? strlen(text)
							: text_line_length(text, pen_room(&pen));
		char *part = xstrndup(text, length);

		line.y += count;
		pen_cell(&line, ink, part, -pen_room(&line));
		free(part);
		text += length ? length : strlen(text);
		text += strspn(text, " ");
	}
	return count;
}

float series_peak(const float *series, int length)
{
	float peak = 0;

	for (int i = 0; i < length; i++)
		peak = series[i] > peak ? series[i] : peak;
	return peak;
}
