/* Rows as a tree of processes. */
#pragma once

#include "pmutop/model/table.h"

/* Adds each row's tally for this tick to those of its ancestors. */
void tree_add_up(struct table *table);
/* Puts each of the sorted @rows under its parent, and fills .depth and .more_below. */
void tree_order(row_list *rows);
