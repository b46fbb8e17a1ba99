/* The event picker. It takes the lower part of the screen, so that the table above it shows each
 * event as soon as it is ticked. The ticks themselves live in the settings. */
#include <string.h>

#include "pmutop/base/text.h"
#include "state.h"

enum { NAME_WIDTH = 34, WIDE_NAME_WIDTH = 50, LEAST_SPLIT_HEIGHT = 12 };

struct offer {
	const char *name, *spelling, *description;
};

struct picker {
	VEC(struct offer) offers;
	VEC(struct offer) matches; /* after those that are ticked but not on offer */
	event_list ticked;
	char search[128];
	bool search_is_spent; /* by a tick, so the next letter begins another */
	struct cursor cursor;
	struct arena arena, scratch;
};

struct gathering {
	struct picker *picker;
	const struct status *status;
	const struct core_kind *kind;
	struct map seen;
};

static void gather(const struct known_event *event, void *context)
{
	struct gathering *gathering = context;
	struct arena *arena = &gathering->picker->arena;
	char *lower = text_lower(xstrdup(event->name));
	struct event_code code = {0};
	struct diag unused;

	for (char *at = lower; *at; at++)
		if (*at == '-')
			*at = '_';

	struct map_key key = map_key_of_text(lower);

	free(lower);
	/* A CPU file names the generic events again, for formulas. */
	if (map_get(&gathering->seen, key))
		return;
	if (!gathering->status->has_core_events && gathering->kind &&
	    (event_parse(&code, event->spelling, gathering->status->machine, gathering->kind,
			 &unused) ||
	     code.on_core))
		return;
	map_put(&gathering->seen, key, gathering);
	vec_push(&gathering->picker->offers,
		 (struct offer){arena_strdup(arena, event->name),
				arena_strdup(arena, event->spelling),
				arena_printf(arena, "%s%s%s", event->vendor_name,
					     *event->vendor_name && *event->description ? ": " : "",
					     event->description)});
}

static bool is_ticked(const struct picker *picker, const char *spelling)
{
	vec_each(event, &picker->ticked)
		if (!strcasecmp(event->text, spelling))
			return true;
	return false;
}

static bool is_offered(const struct picker *picker, const char *spelling)
{
	vec_each(offer, &picker->offers)
		if (!strcasecmp(offer->spelling, spelling))
			return true;
	return false;
}

/* What was typed as an event's spelling, since it is plainly no search or finds nothing. */
static void offer_typed(struct picker *picker)
{
	const struct offer typed = {picker->search, picker->search, "count it as typed"};
	bool spelled = strpbrk(picker->search, ",/{=") || text_ends_with(picker->search, ":u") ||
		       text_ends_with(picker->search, ":k");

	if (!*picker->search || (picker->matches.count && !spelled))
		return;
	picker->matches.count = 0;
	vec_push(&picker->matches, typed);
}

static void find_matches(struct picker *picker, const struct settings *settings)
{
	const char *search = picker->search;
	struct diag unused;

	arena_free(&picker->scratch);
	picker->ticked.count = picker->matches.count = 0;
	if (*settings->events)
		event_list_parse(&picker->ticked, settings->events, &picker->scratch, &unused);
	vec_each(event, &picker->ticked)
		if (!is_offered(picker, event->text) && strcasestr(event->text, search))
			vec_push(&picker->matches,
				 (struct offer){event->text, event->text, "as typed"});
	/* The very name first, then names that hold the text, then descriptions that do. */
	for (int rank = 0; rank < 3; rank++) {
		vec_each(offer, &picker->offers) {
			int own = !strcasecmp(offer->name, search)	   ? 0
				  : strcasestr(offer->name, search)	   ? 1
				  : strcasestr(offer->description, search) ? 2
									   : 3;

			if (own == rank)
				vec_push(&picker->matches, *offer);
		}
	}
	offer_typed(picker);
	if (picker->cursor.index >= picker->matches.count)
		picker->cursor.index = picker->matches.count ? picker->matches.count - 1 : 0;
}

void picker_open(struct dashboard *dashboard)
{
	const struct machine *machine = dashboard->status->machine;
	struct gathering gathering = {.picker = xcalloc(1, sizeof(struct picker)),
				      .status = dashboard->status};

	for (gathering.kind = machine->kinds; gathering.kind < machine->kinds + machine->kind_count;
	     gathering.kind++)
		event_each_known(machine, gathering.kind, gather, &gathering);
	gathering.kind = NULL;
	event_each_tracepoint(gather, &gathering);
	map_free(&gathering.seen, NULL);
	dashboard->picker = gathering.picker;
	dashboard->page = &picker_page;
}

void picker_close(struct dashboard *dashboard)
{
	struct picker *picker = dashboard->picker;

	if (!picker)
		return;
	vec_free(&picker->offers);
	vec_free(&picker->matches);
	vec_free(&picker->ticked);
	arena_free(&picker->arena);
	arena_free(&picker->scratch);
	free(picker);
	dashboard->picker = NULL;
	dashboard->page = &table_page;
}

static void toggle_match(struct dashboard *dashboard, int index)
{
	struct picker *picker = dashboard->picker;
	struct settings *settings = dashboard->settings;

	find_matches(picker, settings);
	if ((size_t)index >= picker->matches.count)
		return;

	const char *spelling = picker->matches.items[index].spelling;

	picker->cursor.index = (size_t)index;
	if (!is_ticked(picker, spelling)) {
		if (!settings_add_event(settings, spelling))
			dashboard_say(dashboard, "there is no room for more events");
		/* A list that was typed shows up as its members. */
		if (spelling == picker->search && strpbrk(spelling, "{,"))
			picker->search[0] = '\0';
		return;
	}
	settings->events[0] = '\0';
	vec_each(event, &picker->ticked)
		if (strcasecmp(event->text, spelling) != 0)
			settings_add_event(settings, event->text);
}

static void move_in_picker(struct dashboard *dashboard, int lines_down)
{
	struct cursor *cursor = &dashboard->picker->cursor;

	cursor->index = (long)cursor->index + lines_down > 0
				? (size_t)((long)cursor->index + lines_down)
				: 0;
}

static bool take_picker_key(struct dashboard *dashboard, int key)
{
	struct picker *picker = dashboard->picker;

	find_matches(picker, dashboard->settings);

	const struct offer *current =
		picker->matches.count ? &picker->matches.items[picker->cursor.index] : NULL;

	if (key == ' ' || key == '\t') {
		toggle_match(dashboard, (int)picker->cursor.index);
		picker->search_is_spent = true;
	} else if (key_is_enter(key)) {
		/* Enter alone takes what was searched for; after a tick it only closes. */
		if (current && !picker->search_is_spent &&
		    (*picker->search || !picker->ticked.count) &&
		    !is_ticked(picker, current->spelling))
			toggle_match(dashboard, (int)picker->cursor.index);
		picker_close(dashboard);
	} else if (key > ' ' && key < FUNCTION_KEY(0) && key != 0x7f && picker->search_is_spent) {
		picker->search[0] = '\0';
		picker->search_is_spent = false;
		return take_picker_key(dashboard, key);
	} else if (line_edit(picker->search, sizeof picker->search, key)) {
		picker->cursor = (struct cursor){0};
		picker->search_is_spent = false;
	} else {
		return false;
	}
	return true;
}

static void draw_match(struct dashboard *dashboard, size_t index, int y)
{
	const struct picker *picker = dashboard->picker;
	const struct offer *offer = &picker->matches.items[index];
	bool ticked = is_ticked(picker, offer->spelling);
	struct pen pen = pen_at(y);

	pen.highlight = index == picker->cursor.index ? INK_SELECTED : INK_PLAIN;
	pen_format(&pen, ticked ? INK_ACCENT : INK_FAINT, "%s[%s] ", pen.highlight ? ">" : " ",
		   ticked ? "x" : " ");
	pen_cell(&pen, ticked ? INK_STRONG : INK_PLAIN, offer->name,
		 -(COLS >= 120 ? WIDE_NAME_WIDTH : NAME_WIDTH));
	pen_space(&pen, INK_PLAIN, 1);
	pen_cell(&pen, INK_FAINT, offer->description, -pen_room(&pen));
	dashboard_hotspot(dashboard, &pen, 0, toggle_match, (int)index);
}

static void draw_picker(struct dashboard *dashboard, struct band band)
{
	struct picker *picker = dashboard->picker;
	bool roomy = band.bottom - band.top >= LEAST_SPLIT_HEIGHT;

	find_matches(picker, dashboard->settings);
	if (roomy) {
		int split = band.top + (band.bottom - band.top) / 3;

		table_page.draw(dashboard, (struct band){band.top, split});
		band.top = split;
	}

	struct pen pen = pen_at(band.top++);

	pen_text(&pen, INK_SORTED, " Search or type an event: ");
	pen_format(&pen, INK_HEADING, " %s_", picker->search);

	char *tally =
		xasprintf("%zu found, %zu ticked ", picker->matches.count, picker->ticked.count);

	pen_cell(&pen, INK_HEADING, (int)strlen(tally) < pen_room(&pen) ? tally : "",
		 pen_room(&pen));
	free(tally);
	if (roomy && picker->matches.count) {
		const struct offer *offer = &picker->matches.items[picker->cursor.index];
		char *text = xasprintf("%s: %s", offer->name, offer->description);

		band.bottom -= 2;
		pen_paragraph((struct pen){.y = band.bottom, .x = 1, .end = COLS}, INK_PLAIN,
			      *offer->description ? text : offer->name, 2);
		free(text);
	}
	dashboard->page_lines = band.bottom > band.top ? band.bottom - band.top : 1;
	cursor_scroll(&picker->cursor, picker->matches.count, (size_t)dashboard->page_lines);
	for (size_t i = picker->cursor.top; i < picker->matches.count && band.top < band.bottom;
	     i++)
		draw_match(dashboard, i, band.top++);
}

const struct page picker_page = {PAGE_PICKER, draw_picker, move_in_picker, take_picker_key,
				 "Space tick|Up/Down move|F2 save as a set|Enter done|Esc close"};
