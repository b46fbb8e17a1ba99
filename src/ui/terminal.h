/* Taking the terminal, and giving it back whatever happens. There is only one. */
#pragma once

#include <stdbool.h>

bool terminal_can_address(void);
bool terminal_open(void);
void terminal_close(void);
int terminal_input(void);

struct pointer {
	int x, y;
	bool clicked;
	int wheel; /* 1 for down, -1 for up */
};

/* Returns whether @function_key begins a report from the mouse, and if so reads it. */
bool terminal_read_pointer(struct pointer *pointer, int function_key);
void terminal_refit(void);
void terminal_suspend(void);
