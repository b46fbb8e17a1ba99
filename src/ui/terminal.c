#include "terminal.h"

#include <curses.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>

#include "pmutop/base/alloc.h"

#define SGR_REPORT "\033[<"

enum { ESCAPE_DELAY_MS = 10, KEY_SGR_MOUSE = KEY_MAX + 1000 };

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGFPE,  SIGILL,  SIGABRT, SIGQUIT,
				    SIGTRAP, SIGSYS, SIGXCPU, SIGALRM, SIGUSR1, SIGUSR2};

static struct {
	SCREEN *screen;
	FILE *input;
	bool has_keys, decodes_mouse, abandoned;
	struct termios modes;
	char farewell[256]; /* what undoes our settings, ready for a signal handler */
	struct sigaction earlier[ARRAY_SIZE(fatal_signals)];
} terminal;

static void restore_by_hand(void)
{
	tcsetattr(STDOUT_FILENO, TCSANOW, &terminal.modes);
	if (write(STDOUT_FILENO, terminal.farewell, strlen(terminal.farewell)) < 0)
		return;
}

/* For an exit from deep in the code, ours or a library's. */
static void restore_once(void)
{
	if (terminal.screen && !terminal.abandoned)
		restore_by_hand();
	terminal.abandoned = true;
}

static void restore_handlers(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		sigaction(fatal_signals[i], &terminal.earlier[i], NULL);
}

static void die_cleanly(int signal)
{
	restore_by_hand();
	restore_handlers();
	raise(signal);
}

static const char *capability(const char *name)
{
	const char *text = tigetstr(name);

	return text && (intptr_t)text != -1 ? text : "";
}

static void add_farewell(const char *text)
{
	size_t length = strlen(terminal.farewell);

	/* "$<2>" is padding, which only tputs() understands. */
	snprintf(terminal.farewell + length, sizeof terminal.farewell - length, "%.*s",
		 (int)strcspn(text, "$"), text);
}

static void prepare_for_crashes(void)
{
	static const char *const undoing[] = {"sgr0", "cnorm", "rmkx", "rmcup"};

	terminal.farewell[0] = '\0';
	if (has_mouse())
		add_farewell("\033[?1006;1000l");
	for (size_t i = 0; i < ARRAY_SIZE(undoing); i++)
		add_farewell(capability(undoing[i]));
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++) {
		sigaction(fatal_signals[i], NULL, &terminal.earlier[i]);
		if (terminal.earlier[i].sa_handler != SIG_IGN)
			signal(fatal_signals[i], die_cleanly);
	}
	alloc_on_failure(restore_once);
	atexit(restore_once);
}

static void do_nothing(int signal)
{
	(void)signal;
}

static void release_screen(void)
{
	if (terminal.screen)
		delscreen(terminal.screen);
	if (terminal.input && terminal.input != stdin)
		fclose(terminal.input);
	terminal.screen = NULL;
	terminal.input = NULL;
}

bool terminal_can_address(void)
{
	int unused;

	if (setupterm(NULL, STDOUT_FILENO, &unused) != OK)
		return false;

	bool can = *capability("cup");

	del_curterm(cur_term);
	return can;
}

static void switch_reports(char on_or_off)
{
	if (terminal.decodes_mouse) {
		printf("\033[?1006%c", on_or_off);
		fflush(stdout);
	}
}

static struct pointer read_sgr_report(void)
{
	enum { WHEEL_UP = 64, WHEEL_DOWN = 65, LARGEST = 100000 };
	int numbers[3] = {0}, at = 0, key;

	while (((key = getch()) == ';' && at < 2) ||
	       (key >= '0' && key <= '9' && numbers[at] < LARGEST)) {
		if (key == ';')
			at++;
		else
			numbers[at] = 10 * numbers[at] + key - '0';
	}
	if (key != 'M')
		return (struct pointer){0};
	return (struct pointer){numbers[1] - 1, numbers[2] - 1, numbers[0] == 0,
				(numbers[0] == WHEEL_DOWN) - (numbers[0] == WHEEL_UP)};
}

bool terminal_read_pointer(struct pointer *pointer, int function_key)
{
	MEVENT event;

	*pointer = (struct pointer){0};
	if (function_key == KEY_SGR_MOUSE)
		*pointer = read_sgr_report();
	else if (function_key == KEY_MOUSE && getmouse(&event) == OK)
		*pointer = (struct pointer){event.x, event.y, event.bstate & BUTTON1_PRESSED,
					    !!(event.bstate & BUTTON5_PRESSED) -
						    !!(event.bstate & BUTTON4_PRESSED)};
	return function_key == KEY_SGR_MOUSE || function_key == KEY_MOUSE;
}

bool terminal_open(void)
{
	if (tcgetattr(STDOUT_FILENO, &terminal.modes))
		return false;
	terminal.input = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
	terminal.has_keys = terminal.input;
	/* With a handler in place ncurses leaves SIGTSTP alone; else each refresh could drop one.
	 */
	signal(SIGTSTP, do_nothing);
	use_tioctl(TRUE);
	terminal.screen = newterm(NULL, stdout, terminal.input ? terminal.input : stdin);
	if (!terminal.screen) {
		release_screen();
		return false;
	}
	cbreak();
	noecho();
	nonl();
	curs_set(0);
	keypad(stdscr, TRUE);
	nodelay(stdscr, TRUE);
	typeahead(-1);
	set_escdelay(ESCAPE_DELAY_MS);
	mouseinterval(0);
	mousemask(BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
	/* Many terminfo entries know only the old reports, which end at column 223. */
	terminal.decodes_mouse = has_mouse() && !key_defined(SGR_REPORT);
	if (terminal.decodes_mouse)
		define_key(SGR_REPORT, KEY_SGR_MOUSE);
	switch_reports('h');
	prepare_for_crashes();
	return true;
}

void terminal_close(void)
{
	restore_handlers();
	endwin();
	switch_reports('l');
	release_screen();
}

int terminal_input(void)
{
	return terminal.has_keys ? fileno(terminal.input) : -1;
}

void terminal_refit(void)
{
	struct winsize size;

	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row && size.ws_col)
		resize_term(size.ws_row, size.ws_col);
	/* A shell that saw us stop has put its own modes back. */
	reset_prog_mode();
	clearok(curscr, TRUE);
}

void terminal_suspend(void)
{
	sigset_t stop;

	sigemptyset(&stop);
	sigaddset(&stop, SIGTSTP);
	endwin();
	switch_reports('l');
	signal(SIGTSTP, SIG_DFL);
	raise(SIGTSTP);
	sigprocmask(SIG_UNBLOCK, &stop, NULL);
	sigprocmask(SIG_BLOCK, &stop, NULL);
	signal(SIGTSTP, do_nothing);
	refresh();
	switch_reports('h');
	terminal_refit();
}
