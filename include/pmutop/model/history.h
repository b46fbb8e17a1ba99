/* A row's past values. Only ticks in which it ran take room. A zeroed history is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "pmutop/base/missing.h"

enum { HISTORY_LONGEST = 512 };

struct history {
	uint32_t *ticks;
	float *values; /* for each tick, one for each column; NaN if missing */
	uint16_t count, capacity;
};

/* Appends, and forgets the oldest ticks beyond @most. */
void history_add(struct history *history, uint32_t tick, const struct value *values, size_t columns,
		 size_t most);
/* Overwrites those of @series[0..length), which ends at @last_tick, that it has a tick for. */
void history_fill(const struct history *history, size_t column, size_t columns, uint32_t last_tick,
		  float *series, size_t length);
void history_free(struct history *history);
