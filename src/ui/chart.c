/* A column's history over the full width, with a scale and a time axis. */
#include <math.h>
#include <string.h>

#include "detail.h"

enum { SCALE_WIDTH = 7, CELLS_BETWEEN_TIMES = 20 };

/* The least round number that is not below @peak. */
static double round_up(double peak)
{
	static const double steps[] = {1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10};
	double decade = peak > 0 ? pow(10, floor(log10(peak))) : 1;
	size_t i = 0;

	/* A steady 100% has a little noise, which should not change the scale. */
	while (i + 1 < ARRAY_SIZE(steps) && steps[i] * decade < peak * 0.99)
		i++;
	return steps[i] * decade;
}

static void draw_figure(struct pen *pen, const char *label, struct short_text figure)
{
	pen_format(pen, INK_FAINT, "   %s ", label);
	pen_text(pen, INK_STRONG, figure.text);
}

static void draw_caption(const struct subject *subject, size_t index, int y, struct value peak)
{
	const struct plan_column *column = &subject->plan->columns.items[index];
	struct value now = subject->row->values[index],
		     before = dashboard_baseline(subject->dashboard, subject->row, index);
	struct pen pen = pen_at(y);

	pen_format(&pen, INK_ACCENT, " %s%s", column->header, column->only ? "*" : "");
	draw_figure(&pen, "now", units_value(now, column->unit));
	draw_figure(&pen, "mean", units_value(subject->means[index], column->unit));
	draw_figure(&pen, "peak", units_value(peak, column->unit));
	if (!before.missing)
		draw_figure(&pen, "baseline", units_value(before, column->unit));
	if (!before.missing && !now.missing)
		pen_format(&pen, INK_OTHER, " %s", baseline_change(before, now, column->unit).text);
	pen_space(&pen, INK_PLAIN, 3);
	if (now.missing > MISSING_IDLE)
		pen_text(&pen, INK_WARNING, missing_explanation(now.missing));
	else if (pen_room(&pen) > (int)strlen(column->help))
		pen_cell(&pen, INK_FAINT, column->help, pen_room(&pen) - 1);
}

static void draw_level(struct pen *pen, const float *series, int width, double floor_value,
		       double step)
{
	for (int i = 0; i < width; i++) {
		double eighths =
			isnan(series[i])
				? 0
				: fmin(round((series[i] - floor_value) / step * CHART_LEVELS),
				       CHART_LEVELS);

		/* A measured zero shows as a line, and a missing value as a gap. */
		if (eighths < 1 && floor_value == 0 && !isnan(series[i]))
			pen_repeat(pen, series[i] > 0 ? INK_CHART : INK_FAINT, glyphs->levels[0],
				   1);
		else
			pen_repeat(pen, INK_CHART,
				   eighths < 1 ? " " : glyphs->levels[(int)eighths - 1], 1);
	}
}

static struct short_text describe_age(double seconds)
{
	struct short_text out;

	if (seconds < 120)
		snprintf(out.text, sizeof out.text, "-%.*fs", seconds < 9.95, seconds);
	else
		snprintf(out.text, sizeof out.text, "-%.0f%c",
			 seconds / (seconds < 7200 ? 60 : 3600), seconds < 7200 ? 'm' : 'h');
	return out;
}

/* Before the first tick the axis goes on at the present interval. */
static double age_of(const struct subject *subject, uint32_t cells)
{
	const struct table *table = subject->dashboard->table;
	uint32_t known = cells < table->tick ? cells : table->tick - !!table->tick;

	return table->times[table->tick % HISTORY_LONGEST] -
	       table->times[(table->tick - known) % HISTORY_LONGEST] +
	       (cells - known) * subject->dashboard->settings->delay;
}

static void draw_time_axis(const struct subject *subject, int y, int width)
{
	struct pen pen = pen_at(y);

	pen_format(&pen, INK_FAINT, "%*s%s", SCALE_WIDTH, "0", glyphs->corner);
	pen_repeat(&pen, INK_FAINT, glyphs->rule, width);
	for (int cells = 0; cells + 4 < width; cells += CELLS_BETWEEN_TIMES) {
		struct short_text label = cells ? describe_age(age_of(subject, (uint32_t)cells))
						: (struct short_text){"now"};

		pen.x = SCALE_WIDTH + width - cells - (int)strlen(label.text) + 1;
		pen_text(&pen, INK_FAINT, label.text);
	}
}

void chart_draw(const struct subject *subject, size_t index, struct band band)
{
	int width = COLS - SCALE_WIDTH - 2, height = band.bottom - band.top - 2;
	enum unit unit = subject->plan->columns.items[index].unit;
	struct value peak = value_missing(MISSING_IDLE);
	float series[HISTORY_LONGEST];

	width = width < 1 ? 1 : width < HISTORY_LONGEST ? width : HISTORY_LONGEST - 1;
	table_series(subject->dashboard->table, subject->row, index, series, (size_t)width);
	for (int i = 0; i < width; i++)
		if (!isnan(series[i]) && (peak.missing || series[i] > peak.number))
			peak = value_exact(series[i]);
	if (!subject->means[index].missing)
		peak.coverage = subject->means[index].coverage;
	draw_caption(subject, index, band.top, peak);
	if (height < 1)
		return;

	double top = round_up(series_peak(series, width)), step = top / height;

	for (int line = 0; line < height; line++) {
		struct pen pen = pen_at(band.top + 1 + line);
		bool labelled = !peak.missing && (!line || (height >= 4 && 2 * line == height));

		pen_format(&pen, INK_FAINT, "%*s%s", SCALE_WIDTH,
			   labelled ? units_number(top - line * step, unit).text : "",
			   labelled ? glyphs->tick : glyphs->axis);
		draw_level(&pen, series, width, (height - 1 - line) * step, step);
	}
	draw_time_axis(subject, band.bottom - 1, width);
}
