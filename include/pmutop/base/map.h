/* A hash map from 128-bit keys to pointers that it does not own. A zeroed map is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map_key {
	uint64_t high, low;
};

struct map_entry {
	struct map_key key;
	void *value; /* NULL in a free entry */
};

struct map {
	struct map_entry *entries;
	size_t count, capacity;
};

static inline bool map_key_equal(struct map_key a, struct map_key b)
{
	return a.high == b.high && a.low == b.low;
}

struct map_key map_key_of_text(const char *text);

void *map_get(const struct map *map, struct map_key key);
/* Adds or replaces. @value must not be NULL. */
void map_put(struct map *map, struct map_key key, void *value);
/* Calls @keep once for each value and drops those that it refuses, which it may free. */
void map_retain(struct map *map, bool (*keep)(void *value, void *context), void *context);
/* Empties the map, passing each value to @release unless that is NULL. */
void map_free(struct map *map, void (*release)(void *value));
