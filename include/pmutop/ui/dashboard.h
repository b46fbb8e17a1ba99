/* The screen. It reads the table and the status, and its keys change the settings. */
#pragma once

#include <stdio.h>

#include "pmutop/model/settings.h"
#include "pmutop/model/status.h"

struct dashboard;

/* Whether $TERM names a terminal with cursor addressing. */
bool dashboard_is_possible(void);
/* Takes over the terminal, or returns NULL. The caller must block SIGWINCH, SIGTSTP and SIGCONT and
 * report them. */
struct dashboard *dashboard_open(struct settings *settings, struct table *table,
				 const struct status *status);
/* Accepts NULL. */
void dashboard_close(struct dashboard *dashboard);

/* The descriptor to poll for keys, or -1. */
int dashboard_input(const struct dashboard *dashboard);

enum key_result { KEYS_NONE, KEYS_HANDLED, KEYS_QUIT };

/* Handles one waiting key. */
enum key_result dashboard_read_key(struct dashboard *dashboard);
void dashboard_draw(struct dashboard *dashboard);
/* Shows a line until the next key, or for a few seconds. */
PRINTF_LIKE(2, 3) void dashboard_say(struct dashboard *dashboard, const char *format, ...);

/* After SIGWINCH or SIGCONT: measures the terminal again and repaints all of it next time. */
void dashboard_refit(struct dashboard *dashboard);
/* After SIGTSTP: hands the terminal back and stops the process until it is continued. */
void dashboard_suspend(struct dashboard *dashboard);

/* The key table as text: keys, a tab, and what they do. */
void dashboard_print_keys(FILE *out);
