/* Taking the terminal, and giving it back whatever happens. There is only one. */
#pragma once

#include <stdbool.h>

bool terminal_can_address(void);
bool terminal_open(void);
void terminal_close(void);
int terminal_input(void);
void terminal_refit(void);
void terminal_suspend(void);
