/* What the keys do. The one table at the end gives the bindings, the help page and the manual. */
#include <math.h>
#include <string.h>

#include "pmutop/base/text.h"
#include "state.h"

enum {
	FAR = 1 << 24,
	FIGURES = PAGE_TABLE | PAGE_DETAIL,
	EVERYWHERE = FIGURES | PAGE_HELP | PAGE_PICKER
};

void action_choose_set(struct dashboard *dashboard, int index)
{
	const struct status *status = dashboard->status;

	if ((size_t)index >= status->tabs.count) {
		dashboard_say(dashboard, "there is no set %d", index + 1);
	} else if (status->tabs.items[index].absence) {
		dashboard_say(dashboard, "%s: %s", status->tabs.items[index].name,
			      status->tabs.items[index].absence);
	} else {
		cursor_hold(dashboard, GRIP_LOOSE);
		dashboard->settings->set = (size_t)index;
		dashboard->column_shift = 0;
	}
}

static void set_by_digit(struct dashboard *dashboard, int key)
{
	action_choose_set(dashboard, key - '1');
}

static void cycle_sets(struct dashboard *dashboard, int key)
{
	size_t count = dashboard->status->tabs.count, current = dashboard->settings->set;
	size_t step = key == '\t' ? 1 : count - 1, index = (current + step) % count;

	while (index != current && dashboard->status->tabs.items[index].absence)
		index = (index + step) % count;
	/* If there is no other, the neighbour's reason tells why. */
	action_choose_set(dashboard, (int)(index == current ? (current + step) % count : index));
}

static void move_by_line(struct dashboard *dashboard, int key)
{
	dashboard->page->move_by(dashboard, key == 'k' || key == FUNCTION_KEY(KEY_UP) ? -1 : 1);
}

static void move_by_page(struct dashboard *dashboard, int key)
{
	dashboard->page->move_by(dashboard, key == FUNCTION_KEY(KEY_PPAGE) ? -dashboard->page_lines
									   : dashboard->page_lines);
}

static void move_to_end(struct dashboard *dashboard, int key)
{
	dashboard->page->move_by(dashboard, key == FUNCTION_KEY(KEY_HOME) ? -FAR : FAR);
}

static void move_sideways(struct dashboard *dashboard, int key)
{
	if (key == FUNCTION_KEY(KEY_LEFT))
		dashboard->column_shift -= dashboard->column_shift > 0;
	else
		dashboard->column_shift += dashboard->more_columns;
}

void action_sort_by(struct dashboard *dashboard, int sort)
{
	struct settings *settings = dashboard->settings;

	cursor_hold(dashboard, GRIP_LOOSE);
	settings->reverse = sort == dashboard->view.sort && !settings->reverse;
	text_copy(settings->sort, sizeof settings->sort,
		  view_sort_name(sort, dashboard->table->plan));
}

/* In the order of the screen: id, user, the metrics, the name. */
static void step_sort(struct dashboard *dashboard, int key)
{
	const struct plan *plan = dashboard->table->plan;
	VEC(int) order = {0};
	size_t at = 0;
	/* The page of one row has no order, so there the keys choose the first chart. */
	int current = dashboard->page == &table_page ? dashboard->view.sort
						     : (int)rows_charted_column(dashboard);

	if (grouping_has_ids(dashboard->table->by) && dashboard->page == &table_page) {
		vec_push(&order, SORT_ID);
		vec_push(&order, SORT_USER);
	}
	for (size_t i = 0; i < plan->columns.count; i++)
		if (!plan->columns.items[i].repeats && !plan->columns.items[i].missing)
			vec_push(&order, (int)i);
	if (dashboard->page == &table_page || !order.count)
		vec_push(&order, SORT_NAME);
	for (size_t i = 0; i < order.count; i++)
		at = order.items[i] == current ? i : at;
	if (key == '>' || key == '.')
		at = at + 1 < order.count ? at + 1 : 0;
	else
		at = (at ? at : order.count) - 1;
	action_sort_by(dashboard, order.items[at]);
	dashboard->settings->reverse = false;
	vec_free(&order);
}

static void reverse_sort(struct dashboard *dashboard, int key)
{
	(void)key;
	cursor_hold(dashboard, GRIP_LOOSE);
	dashboard->settings->reverse ^= true;
}

static int accept_filter(struct dashboard *dashboard, const char *text, struct diag *diag)
{
	(void)diag;
	text_copy(dashboard->settings->filter, sizeof dashboard->settings->filter, text);
	return 0;
}

static int accept_user(struct dashboard *dashboard, const char *text, struct diag *diag)
{
	if (*text)
		return user_find(&dashboard->settings->user, text, diag);
	dashboard->settings->user = NO_USER;
	return 0;
}

static int accept_delay(struct dashboard *dashboard, const char *text, struct diag *diag)
{
	return *text ? settings_parse_delay(&dashboard->settings->delay, text, diag) : 0;
}

static void ask(struct dashboard *dashboard, int key)
{
	if (key == 'u')
		dashboard->prompt =
			(struct prompt){.label = "User (blank for all)", .accept = accept_user};
	else if (key == 'd')
		dashboard->prompt =
			(struct prompt){.label = "Seconds between ticks", .accept = accept_delay};
	else
		dashboard->prompt =
			(struct prompt){.label = "Filter", .accept = accept_filter, .live = true};
	if (key == '/')
		text_copy(dashboard->prompt.text, sizeof dashboard->prompt.text,
			  dashboard->settings->filter);
}

static void regroup(struct dashboard *dashboard, int key)
{
	static const enum grouping next[GROUPING_COUNT] = {BY_CGROUP, BY_CGROUP, BY_USER,
							   BY_COMMAND, BY_PROCESS};
	struct settings *settings = dashboard->settings;

	if (key == 'H' && grouping_has_ids(settings->by))
		cursor_hold(dashboard, GRIP_LOOSE);
	else
		cursor_release(dashboard);
	settings->tree = false;
	settings->by = key != 'H'		   ? next[settings->by]
		       : settings->by == BY_THREAD ? BY_PROCESS
						   : BY_THREAD;
}

static void toggle_tree(struct dashboard *dashboard, int key)
{
	(void)key;
	cursor_hold(dashboard, GRIP_LOOSE);
	dashboard->settings->tree ^= true;
	dashboard->settings->by = BY_PROCESS;
}

void action_open(struct dashboard *dashboard, int unused)
{
	(void)unused;
	if (!cursor_row(dashboard))
		return;
	cursor_hold(dashboard, GRIP_FIRM);
	table_open(dashboard->table, cursor_row(dashboard));
	dashboard->page = &detail_page;
	dashboard->member_top = 0;
}

static int accept_functions(struct dashboard *dashboard, const char *text, struct diag *diag)
{
	(void)diag;
	text_copy(dashboard->settings->functions, sizeof dashboard->settings->functions, text);
	dashboard->settings->pane = *text ? PANE_CALLS : PANE_NONE;
	dashboard->settings->timed = false;
	return 0;
}

static void look_inside(struct dashboard *dashboard, int key)
{
	struct settings *settings = dashboard->settings;
	enum pane pane = key == 'o' ? PANE_HOT_CODE : PANE_SYSTEM_CALLS;

	if (!cursor_row(dashboard) || !cursor_row(dashboard)->pid) {
		dashboard_say(dashboard, "select a process to look inside");
		return;
	}
	if (dashboard->page == &table_page)
		action_open(dashboard, 0);
	dashboard->member_top = 0;
	if (key == 'f')
		dashboard->prompt = (struct prompt){.label = "Functions, such as malloc,str*",
						    .accept = accept_functions};
	else if (key != 'T')
		settings->pane = settings->pane == pane ? PANE_NONE : pane;
	else if (settings->pane == PANE_CALLS)
		settings->timed ^= true;
	else
		dashboard_say(dashboard, "first choose functions with f");
}

static void pin(struct dashboard *dashboard, int key)
{
	(void)key;
	cursor_toggle_pin(dashboard);
}

static void toggle_baseline(struct dashboard *dashboard, int key)
{
	(void)key;
	if (dashboard->baseline.seconds > 0) {
		baseline_clear(&dashboard->baseline);
		return;
	}
	baseline_mark(&dashboard->baseline, &dashboard->table->lately, dashboard->table->plan);
	dashboard->baseline_by = dashboard->table->by;
	dashboard->baseline_tree = dashboard->table->tree;
	if (dashboard->baseline.seconds > 0)
		dashboard_say(dashboard,
			      "figures are now changes against the last %s, by name; b goes back",
			      units_duration(dashboard->baseline.seconds).text);
	else
		dashboard_say(dashboard, "nothing has been measured yet to compare with");
}

static void pick_events(struct dashboard *dashboard, int key)
{
	(void)key;
	table_open(dashboard->table, NULL);
	picker_open(dashboard);
}

static int accept_set_name(struct dashboard *dashboard, const char *text, struct diag *diag)
{
	(void)diag;
	text_copy(dashboard->settings->save_events_as, sizeof dashboard->settings->save_events_as,
		  text);
	picker_close(dashboard);
	return 0;
}

static void save(struct dashboard *dashboard, int key)
{
	if (key == 'W')
		dashboard->settings->save = true;
	else if (*dashboard->settings->events)
		dashboard->prompt =
			(struct prompt){.label = "Name for the new set", .accept = accept_set_name};
	else
		dashboard_say(dashboard, "no events are picked; e picks some");
}

static void toggle(struct dashboard *dashboard, int key)
{
	struct settings *settings = dashboard->settings;

	if (key == 'i')
		settings->idle ^= true;
	else if (key == 'c')
		settings->command_lines ^= true;
	else if (key == 'K')
		settings->mode = settings->mode == MODE_ALL ? MODE_USER : MODE_ALL;
	else
		settings->paused ^= true;
	settings->chose_mode |= key == 'K';
}

static int accept_place(struct dashboard *dashboard, const char *text, struct diag *diag)
{
	(void)diag;
	text_copy(dashboard->settings->playback.place, sizeof dashboard->settings->playback.place,
		  text);
	return 0;
}

static void wind(struct dashboard *dashboard, int key)
{
	struct playback *playback = &dashboard->settings->playback;

	playback->step = (key == ']') - (key == '[');
	playback->leap = (key == '}') - (key == '{');
	dashboard->settings->paused |= playback->step != 0;
	if (key == 'G')
		dashboard->prompt = (struct prompt){
			.label = "Go to (14:02:11, tick, 50%, start, end)", .accept = accept_place};
}

static void step_speed(struct dashboard *dashboard, int key)
{
	double *speed = &dashboard->settings->playback.speed;

	*speed = key == '-' ? fmax(*speed / 2, 0.125) : fmin(*speed * 2, 1024);
}

static void step_delay(struct dashboard *dashboard, int key)
{
	static const double steps[] = {LEAST_DELAY, 0.02, 0.05, 0.1, 0.2, 0.5, 1,	  2,
				       5,	    10,	  30,	60,  300, 900, MOST_DELAY};
	double now = dashboard->settings->delay;
	size_t i = 0;

	while (i + 1 < ARRAY_SIZE(steps) && (key == '-' ? steps[i + 1] < now : steps[i] <= now))
		i++;
	dashboard->settings->delay = steps[i];
}

static void go_back(struct dashboard *dashboard, int key)
{
	(void)key;
	if (dashboard->page == &help_page)
		dashboard->page = dashboard->picker	     ? &picker_page
				  : dashboard->table->detail ? &detail_page
							     : &table_page;
	else if (dashboard->page == &picker_page)
		picker_close(dashboard);
	else if (dashboard->settings->pane)
		dashboard->settings->pane = PANE_NONE;
	else if (dashboard->page == &detail_page)
		table_open(dashboard->table, NULL);
	else if (*dashboard->settings->filter)
		dashboard->settings->filter[0] = '\0';
	else if (dashboard->settings->user != NO_USER)
		dashboard->settings->user = NO_USER;
	else
		cursor_release(dashboard);
}

static void show_help(struct dashboard *dashboard, int key)
{
	dashboard->help_top = 0;
	if (dashboard->page == &help_page)
		go_back(dashboard, key);
	else
		dashboard->page = &help_page;
}

static void repaint(struct dashboard *dashboard, int key)
{
	(void)key;
	dashboard_refit(dashboard);
}

static void quit(struct dashboard *dashboard, int key)
{
	(void)key;
	dashboard->quit = true;
}

#define FN FUNCTION_KEY

/* A help text has at most 23 characters, so that two columns of them fit in 80. */
const struct action actions[] = {
	{"1-9",
	 {'1', '2', '3', '4', '5', '6', '7', '8', '9'},
	 EVERYWHERE | LIVE_ONLY,
	 set_by_digit,
	 "choose an event set"},
	{"Tab Shift-Tab",
	 {'\t', FN(KEY_BTAB)},
	 EVERYWHERE | LIVE_ONLY,
	 cycle_sets,
	 "next or previous set"},
	{"Up Down k j", {FN(KEY_UP), FN(KEY_DOWN), 'k', 'j'}, EVERYWHERE, move_by_line, "move"},
	{"PgUp PgDn", {FN(KEY_PPAGE), FN(KEY_NPAGE)}, EVERYWHERE, move_by_page, "move by a page"},
	{"Home End", {FN(KEY_HOME), FN(KEY_END)}, EVERYWHERE, move_to_end, "first or last row"},
	{"Left Right",
	 {FN(KEY_LEFT), FN(KEY_RIGHT)},
	 PAGE_TABLE,
	 move_sideways,
	 "scroll the columns"},
	{"Enter", {'\r', '\n', FN(KEY_ENTER)}, PAGE_TABLE, action_open, "open the process"},
	{"Esc", {KEY_ESCAPE}, EVERYWHERE, go_back, "back; clear the filter"},
	{"< >", {'<', '>', ',', '.'}, FIGURES, step_sort, "sort or chart column"},
	{"R I", {'R', 'I'}, PAGE_TABLE, reverse_sort, "reverse the order"},
	{"/", {'/'}, PAGE_TABLE, ask, "filter by text"},
	{"u", {'u'}, PAGE_TABLE, ask, "filter by user"},
	{"H", {'H'}, PAGE_TABLE, regroup, "threads or processes"},
	{"t", {'t'}, PAGE_TABLE, toggle_tree, "tree, with subtree sums"},
	{"g", {'g'}, PAGE_TABLE, regroup, "group: cgroup/user/name"},
	{"i", {'i'}, PAGE_TABLE, toggle, "show idle rows"},
	{"c", {'c'}, PAGE_TABLE, toggle, "show command lines"},
	{"K", {'K'}, EVERYWHERE | LIVE_ONLY, toggle, "count kernel mode too"},
	{"p Z", {'p', 'Z'}, EVERYWHERE, toggle, "pause or resume"},
	{"+ -", {'+', '=', '-'}, EVERYWHERE | LIVE_ONLY, step_delay, "longer or shorter ticks"},
	{"d", {'d'}, EVERYWHERE | LIVE_ONLY, ask, "type the interval"},
	{"Space", {' '}, PAGE_TABLE, pin, "pin the process"},
	{"b", {'b'}, FIGURES, toggle_baseline, "set or clear a baseline"},
	{"e", {'e'}, FIGURES | LIVE_ONLY, pick_events, "pick events"},
	{"S F2",
	 {'S', FN(KEY_F(2))},
	 FIGURES | PAGE_PICKER | LIVE_ONLY,
	 save,
	 "save them as a set"},
	{"W", {'W'}, EVERYWHERE | LIVE_ONLY, save, "save the settings"},
	{"o", {'o'}, FIGURES | LIVE_ONLY, look_inside, "hot code, opcode mix"},
	{"f", {'f'}, FIGURES | LIVE_ONLY, look_inside, "calls of some functions"},
	{"T", {'T'}, PAGE_DETAIL | LIVE_ONLY, look_inside, "time them (has risks)"},
	{"s", {'s'}, FIGURES | LIVE_ONLY, look_inside, "system calls"},
	{"[ ]", {'[', ']'}, FIGURES | REPLAY_ONLY, wind, "replay: step a tick"},
	{"{ }", {'{', '}'}, FIGURES | REPLAY_ONLY, wind, "replay: seek by 5%"},
	{"G", {'G'}, FIGURES | REPLAY_ONLY, wind, "replay: go to a time"},
	{"+ -", {'+', '=', '-'}, FIGURES | REPLAY_ONLY, step_speed, "replay: faster, slower"},
	{"Ctrl-L", {'\f'}, EVERYWHERE, repaint, "repaint the screen"},
	{"? h F1", {'?', 'h', FN(KEY_F(1))}, EVERYWHERE, show_help, "help, with formulas"},
	{"q F10 Ctrl-C", {'q', FN(KEY_F(10)), 3}, EVERYWHERE, quit, "quit"},
};

const size_t action_count = ARRAY_SIZE(actions);
