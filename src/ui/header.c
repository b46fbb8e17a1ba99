/* The lines above the table: where we are, the totals, the tabs and any notice. */
#include <math.h>
#include <string.h>

#include "pmutop/base/clock.h"
#include "pmutop/base/text.h"
#include "state.h"

enum {
	MOST_FACTS = 12,
	FACT_SIZE = 160,
	MOST_TOTALS = 6,
	NARROWEST_TOTAL = 24,
	WIDEST_TOTAL_CHART = 40,
	NARROWEST_CPU = 14,
	WIDEST_CPU = 37
};

struct fact {
	char text[FACT_SIZE];
	int priority;
	enum ink ink;
};

struct facts {
	struct fact items[MOST_FACTS];
	size_t count;
};

static char *add_fact(struct facts *facts, int priority, enum ink ink)
{
	facts->items[facts->count] = (struct fact){.priority = priority, .ink = ink};
	return facts->items[facts->count++].text;
}

static void gather_facts(struct facts *facts, const struct dashboard *dashboard)
{
	const struct status *status = dashboard->status;
	const struct settings *settings = dashboard->settings;
	const struct sample *sample = &dashboard->table->sample;

	text_copy(add_fact(facts, 9, INK_ACCENT), FACT_SIZE, "pmutop");
	snprintf(add_fact(facts, 3, INK_STRONG), FACT_SIZE, "%.*s", (int)strcspn(status->host, "."),
		 status->host);
	text_copy(add_fact(facts, 2, INK_PLAIN), FACT_SIZE, status->cpu_title);
	if (status->cpu_count)
		snprintf(add_fact(facts, 1, INK_PLAIN), FACT_SIZE, "%d CPU%s", status->cpu_count,
			 status->cpu_count == 1 ? "" : "s");
	if (!status->replaying)
		text_copy(add_fact(facts, 4, INK_PLAIN), FACT_SIZE, status->collector);
	text_copy(add_fact(facts, 6, INK_PLAIN), FACT_SIZE,
		  settings->mode == MODE_ALL ? "user+kernel" : "user");
	text_copy(add_fact(facts, 7, INK_PLAIN), FACT_SIZE, units_duration(settings->delay).text);
	if (sample->seconds > 0 && !status->replaying)
		snprintf(add_fact(facts, 5, INK_FAINT), FACT_SIZE, "self %s%%",
			 units_number(100 * clock_seconds(sample->overhead_ns) / sample->seconds,
				      UNIT_PERCENT)
				 .text);
	if (status->replaying)
		text_copy(add_fact(facts, 10, INK_OTHER), FACT_SIZE, status->position);
	if (dashboard->baseline.seconds > 0)
		text_copy(add_fact(facts, 10, INK_OTHER), FACT_SIZE, "vs BASELINE");
	if (settings->paused)
		text_copy(add_fact(facts, 10, INK_WARNING), FACT_SIZE, "PAUSED");
}

static void drop_facts_beyond(struct facts *facts, int room)
{
	while (facts->count > 1) {
		size_t least = 0;
		int width = 0;

		for (size_t i = 0; i < facts->count; i++) {
			width += text_width(facts->items[i].text) + 2;
			least = facts->items[i].priority < facts->items[least].priority ? i : least;
		}
		if (width <= room)
			return;
		vec_remove(facts, least);
	}
}

static void draw_title(const struct dashboard *dashboard, int y)
{
	time_t now = dashboard->table->tick ? dashboard->table->sample.time.tv_sec : time(NULL);
	struct facts facts = {0};
	struct pen pen = pen_at(y);
	struct tm parts = {0};
	char clock[32] = "";

	if (COLS >= 60 && localtime_r(&now, &parts))
		strftime(clock, sizeof clock,
			 dashboard->status->replaying && COLS >= 100 ? "%Y-%m-%d %H:%M:%S "
								     : "%H:%M:%S ",
			 &parts);
	gather_facts(&facts, dashboard);
	drop_facts_beyond(&facts, COLS - (int)strlen(clock));
	for (size_t i = 0; i < facts.count; i++)
		pen_format(&pen, facts.items[i].ink, "%s%s", i ? "  " : " ", facts.items[i].text);
	pen_cell(&pen, INK_FAINT, clock, pen_room(&pen));
}

static void draw_total(const struct dashboard *dashboard, struct pen pen, size_t index)
{
	const struct table *table = dashboard->table;
	const struct plan_column *column = &table->plan->columns.items[index];
	float series[WIDEST_TOTAL_CHART];

	int label = text_width(column->header), most = pen_room(&pen) - UNITS_WIDTH - 2;

	pen_cell(&pen, INK_FAINT, column->header, -(label < most ? label : most > 0 ? most : 0));
	pen_text(&pen, INK_FAINT, column->only ? "*" : "");
	pen_format(&pen, INK_STRONG, " %*s ", UNITS_WIDTH - 1,
		   dashboard_figure(dashboard, &table->total, index).text);

	int width = pen_room(&pen) < WIDEST_TOTAL_CHART ? pen_room(&pen) : WIDEST_TOTAL_CHART;

	table_series(table, &table->total, index, series, (size_t)width);
	pen_sparkline(&pen, INK_CHART, series, width, series_peak(series, width));
}

static void draw_totals(const struct dashboard *dashboard, int y)
{
	size_t chosen[MOST_TOTALS],
		most = (size_t)(COLS / (COLS > 100 ? 3 * NARROWEST_TOTAL / 2 : NARROWEST_TOTAL));
	size_t count = dashboard_leading_columns(dashboard, chosen,
						 most < 1	      ? 1
						 : most < MOST_TOTALS ? most
								      : MOST_TOTALS);

	for (size_t i = 0; i < count; i++) {
		int width = COLS / (int)count;

		draw_total(dashboard,
			   (struct pen){.y = y,
					.x = 1 + (int)i * width,
					.end = ((int)i + 1) * width - 1},
			   chosen[i]);
	}
}

/* With many CPUs each has one cell, and with very many a cell shows the busiest of several. */
static void draw_cpus(const struct sample *sample, int y)
{
	struct pen pen = pen_at(y);

	pen_text(&pen, INK_FAINT, " CPU ");

	int count = (int)sample->cpu_count,
	    each = pen_room(&pen) / count < WIDEST_CPU ? pen_room(&pen) / count : WIDEST_CPU;
	int together = each || pen_room(&pen) < 2
			       ? 1
			       : (count + pen_room(&pen) - 2) / (pen_room(&pen) - 1);

	for (int cpu = 0; cpu < count; cpu += together) {
		float share = together > 1
				      ? series_peak(sample->cpu_shares + cpu,
						    count - cpu < together ? count - cpu : together)
				      : sample->cpu_shares[cpu];
		struct pen cell = {.y = y, .x = pen.x, .end = pen.x + each - 2};

		if (each < NARROWEST_CPU) {
			pen_sparkline(&pen, INK_CHART, &share, 1, 1);
			pen_space(&pen, INK_PLAIN, each >= 2);
			continue;
		}
		pen.x += each;
		pen_format(&cell, INK_FAINT, "%d ", cpu);
		if (isnan(share)) {
			pen_text(&cell, INK_FAINT, "offline");
			continue;
		}

		int room = pen_room(&cell) - (int)strlen(" 100%"),
		    filled = (int)lroundf(share * (float)room);

		pen_repeat(&cell, INK_CHART, glyphs->bar, filled);
		pen_repeat(&cell, INK_FAINT, glyphs->track, room - filled);
		pen_format(&cell, INK_PLAIN, " %3.0f%%", 100.0 * share);
	}
}

static int tab_width(const struct status *status, size_t index)
{
	return text_width(status->tabs.items[index].name) + (index < 9 ? 2 : 0) + 2;
}

static int tabs_width(const struct status *status, size_t first, size_t end, int overlap)
{
	int width = 0;

	for (size_t i = first; i < end; i++)
		width += tab_width(status, i) - overlap;
	return width;
}

static void draw_tabs(struct dashboard *dashboard, int y)
{
	const struct status *status = dashboard->status;
	size_t current = dashboard->settings->set, first = 0;
	/* On a narrow screen, neighbours share the cell that holds a bracket. */
	int overlap = tabs_width(status, 0, status->tabs.count, 0) > COLS;
	struct pen pen = pen_at(y);

	while (first < current && tabs_width(status, first, current + 1, overlap) >= COLS)
		first++;
	for (size_t i = first; i < status->tabs.count; i++) {
		const struct tab *tab = &status->tabs.items[i];
		enum ink ink = i == current ? INK_ACCENT : tab->absence ? INK_FAINT : INK_PLAIN;
		int left = pen.x;

		if (i == current)
			pen_text(&pen, ink, "[");
		else
			pen_space(&pen, ink, 1);
		if (i < 9 && !status->replaying)
			pen_format(&pen, tab->absence ? INK_FAINT : INK_ACCENT, "%zu ", i + 1);
		pen_text(&pen, ink, tab->name);
		dashboard_hotspot(dashboard, &pen, left, action_choose_set, (int)i);
		pen_text(&pen, ink, i == current ? "]" : " ");
		pen.x -= overlap && pen_room(&pen);
	}
}

static int draw_notice(const struct dashboard *dashboard, int y, int most_lines)
{
	for (size_t kind = 0; kind < NOTICE_COLLECTOR; kind++) {
		const char *notice = dashboard->status->notices[kind];

		if (notice)
			return pen_paragraph((struct pen){.y = y, .x = 1, .end = COLS},
					     kind == NOTICE_SET ? INK_FAINT : INK_WARNING, notice,
					     most_lines);
	}
	return 0;
}

void header_draw(struct dashboard *dashboard, struct band *band)
{
	if (LINES >= 6)
		draw_title(dashboard, band->top++);
	if (LINES >= 10 && dashboard->page != &detail_page)
		draw_totals(dashboard, band->top++);
	if (LINES >= 20 && dashboard->page == &table_page && dashboard->table->sample.cpu_count)
		draw_cpus(&dashboard->table->sample, band->top++);
	if (LINES >= 4)
		draw_tabs(dashboard, band->top++);
	if (LINES >= (dashboard->page == &detail_page ? 30 : 8))
		band->top += draw_notice(dashboard, band->top,
					 LINES >= 20   ? 3
					 : LINES >= 16 ? 2
						       : 1);
}
