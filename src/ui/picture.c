#include <math.h>
#include <string.h>

#include "detail.h"
#include "pmutop/base/text.h"
#include "pmutop/model/verdict.h"

enum { MOST_PARTS = 2 * SET_MAX_COLUMNS, WIDEST_LABEL = 14, STACK_PARTS = 5 };

/* From this many uops a cycle a port counts as saturated. */
static const double SATURATED = 0.8;

enum shape { SHAPE_STACK, SHAPE_PORTS, SHAPE_LEVELS, SHAPE_SHARES };

struct picture {
	enum shape shape;
	const char *title;
	size_t parts[MOST_PARTS], count;
};

static void add_named(struct picture *picture, const struct plan *plan, const char *const *names)
{
	for (; *names; names++) {
		int column = plan_column_named(plan, *names);

		if (column >= 0)
			picture->parts[picture->count++] = (size_t)column;
	}
}

static void add_matching(struct picture *picture, const struct plan *plan,
			 bool (*matches)(const struct plan_column *))
{
	for (size_t i = 0; i < plan->columns.count && picture->count < MOST_PARTS; i++)
		if (matches(&plan->columns.items[i]))
			picture->parts[picture->count++] = i;
}

static bool is_port(const struct plan_column *column)
{
	return text_starts_with(column->name, "port_") || text_starts_with(column->name, "unit_") ||
	       text_starts_with(column->name, "mix_");
}

static bool is_share(const struct plan_column *column)
{
	return column->unit == UNIT_PERCENT && !column->missing;
}

static struct picture choose_picture(const struct plan *plan)
{
	static const struct {
		enum shape shape;
		const char *title, *names[STACK_PARTS + 1];
	} named[] = {
		{SHAPE_STACK,
		 "Pipeline slots",
		 {"retiring", "bad_speculation", "frontend_bound", "backend_bound",
		  "smt_contention"}},
		{SHAPE_STACK,
		 "FLOPs by vector width",
		 {"flops_scalar", "flops_128", "flops_256", "flops_512"}},
		{SHAPE_LEVELS,
		 "Misses per 1000 instructions",
		 {"l1d_mpki", "l2_mpki", "l2_all_mpki", "llc_mpki", "dram_pki"}},
		{SHAPE_LEVELS,
		 "TLB misses per 1000 instructions",
		 {"dtlb_l1_mpki", "dtlb_mpki", "dtlb_store_mpki", "itlb_mpki"}},
	};
	struct picture picture = {SHAPE_PORTS, "Work per cycle", {0}, 0};

	add_matching(&picture, plan, is_port);
	for (size_t i = 0; !picture.count && i < ARRAY_SIZE(named); i++) {
		picture.shape = named[i].shape;
		picture.title = named[i].title;
		add_named(&picture, plan, named[i].names);
	}
	if (!picture.count) {
		picture.shape = SHAPE_SHARES;
		picture.title = "Shares";
		add_matching(&picture, plan, is_share);
	}
	return picture;
}

int picture_height(const struct subject *subject)
{
	struct picture picture = choose_picture(subject->plan);

	return 1 + (int)picture.count + (picture.shape == SHAPE_STACK ? 3 : 0);
}

/* The value at which a part's bar is full. */
static double full_scale(const struct subject *subject, const struct picture *picture,
			 size_t column)
{
	const struct value *values = subject->row->values;
	int ports = port_count_of(&subject->plan->columns.items[column]);
	double largest = picture->shape == SHAPE_PORTS ? 1 : 0;

	if (picture->shape == SHAPE_SHARES)
		return 100;
	for (size_t i = 0; i < picture->count; i++)
		if (!values[picture->parts[i]].missing)
			largest = fmax(largest, values[picture->parts[i]].number);
	return ports ? ports : largest;
}

static void draw_bar(const struct subject *subject, struct pen pen, size_t index, int label_width,
		     double full)
{
	const struct plan_column *column = &subject->plan->columns.items[index];
	struct value value = subject->row->values[index];
	double share = value.missing || !(full > 0) ? 0 : fmin(fmax(value.number / full, 0), 1);

	pen_cell(&pen, INK_PLAIN, column->header, -label_width);
	pen_cell(&pen, INK_STRONG, units_value(value, column->unit).text, UNITS_WIDTH);
	pen_space(&pen, INK_PLAIN, 1);

	int cells = (int)lround(share * pen_room(&pen));

	pen_repeat(&pen, port_count_of(column) && share >= SATURATED ? INK_BAD : INK_CHART,
		   glyphs->bar, cells);
	pen_repeat(&pen, INK_FAINT, value.missing ? " " : glyphs->track, pen_room(&pen));
}

static void draw_bars(const struct subject *subject, const struct picture *picture, struct box box)
{
	int height = box.bottom - box.top, width = box.right - box.left, label_width = 0;

	for (size_t i = 0; i < picture->count; i++)
		label_width = (int)fmin(
			fmax(label_width,
			     text_width(subject->plan->columns.items[picture->parts[i]].header)),
			WIDEST_LABEL);

	int needed = ((int)picture->count + height - 1) / height;
	int across =
		(int)fmax(1, fmin(needed, floor((width + 2.0) / (label_width + UNITS_WIDTH + 3))));
	int tallest = ((int)picture->count + across - 1) / across;
	int down = tallest < height ? tallest : height, cell = (width + 2) / across;

	for (int i = 0; i < (int)picture->count && i < across * down; i++) {
		int left = box.left + i / down * cell;

		draw_bar(subject,
			 (struct pen){.y = box.top + i % down, .x = left, .end = left + cell - 2},
			 picture->parts[i], label_width,
			 full_scale(subject, picture, picture->parts[i]));
	}
}

static void draw_stack(const struct subject *subject, const struct picture *picture, struct box box)
{
	static const enum ink inks[STACK_PARTS] = {INK_GOOD, INK_BAD, INK_OTHER, INK_WARNING,
						   INK_CHART};
	const struct value *values = subject->row->values;
	int width = box.right - box.left, spare = box.bottom - box.top - (int)picture->count;
	int thickness = spare >= 3 ? 2 : 1, legend_top = box.top + thickness + (spare >= 2);
	int down = (int)fmax(1, fmin((double)picture->count, box.bottom - legend_top));
	int across = ((int)picture->count + down - 1) / down;
	double total = 0, so_far = 0;

	for (size_t i = 0; i < picture->count; i++)
		total += values[picture->parts[i]].missing
				 ? NAN
				 : fmax(values[picture->parts[i]].number, 0);
	for (int i = 0, start = 0; i < (int)picture->count; i++) {
		const struct plan_column *column = &subject->plan->columns.items[picture->parts[i]];
		struct value value = values[picture->parts[i]];
		int left = box.left + i / down * (width / across), y = legend_top + i % down;
		struct pen legend = {
			.y = y < box.bottom ? y : -1, .x = left, .end = left + width / across - 1};

		so_far += fmax(value.number, 0);

		int end = total > 0 ? (int)lround(so_far / total * width) : 0;

		for (int line = 0; line < thickness; line++)
			pen_repeat(&(struct pen){.y = box.top + line,
						 .x = box.left + start,
						 .end = box.right},
				   inks[i], glyphs->fills[i], end - start);
		start = end;
		pen_repeat(&legend, inks[i], glyphs->fills[i], 1);
		pen_format(&legend, INK_PLAIN, " %-8s", column->header);
		pen_cell(&legend, INK_STRONG, units_value(value, column->unit).text, UNITS_WIDTH);
		if (column->unit != UNIT_PERCENT && total > 0)
			pen_format(&legend, INK_PLAIN, " %3.0f%%", 100 * value.number / total);
	}
}

void picture_draw(const struct subject *subject, struct box box)
{
	struct picture picture = choose_picture(subject->plan);
	struct pen pen = {.y = box.top++, .x = box.left, .end = box.right};
	int busiest = busiest_port(subject->plan, subject->row->values);

	pen_text(&pen, INK_ACCENT, picture.title);
	if (busiest >= 0) {
		const struct plan_column *column = &subject->plan->columns.items[busiest];
		bool saturated =
			subject->row->values[busiest].number >= SATURATED * port_count_of(column);

		pen_format(&pen, saturated ? INK_BAD : INK_FAINT, "  %s is %s", column->header,
			   saturated ? "saturated" : "the busiest");
	}
	if (box.top < box.bottom && picture.count)
		(picture.shape == SHAPE_STACK ? draw_stack : draw_bars)(subject, &picture, box);
}
