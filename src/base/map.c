#include "pmutop/base/map.h"

#include <stdlib.h>

#include "pmutop/base/alloc.h"

static uint64_t mix(uint64_t bits)
{
	bits = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15ULL;
	return bits ^ bits >> 29;
}

struct map_key map_key_of_text(const char *text)
{
	struct map_key key = {.high = 1, .low = 2};

	for (; *text; text++) {
		key.high = mix(key.high + (unsigned char)*text);
		key.low = mix(key.low ^ key.high);
	}
	return key;
}

/* The entry that holds @key, or the free one where it belongs. */
static struct map_entry *locate(const struct map *map, struct map_key key)
{
	size_t mask = map->capacity - 1;
	size_t at = mix(mix(key.high) + key.low) & mask;

	while (map->entries[at].value && !map_key_equal(map->entries[at].key, key))
		at = (at + 1) & mask;
	return &map->entries[at];
}

static void rebuild(struct map *map, size_t expected)
{
	struct map old = *map;

	for (map->capacity = 16; map->capacity < 2 * expected;)
		map->capacity *= 2;
	map->entries = xcalloc(map->capacity, sizeof *map->entries);
	for (size_t i = 0; i < old.capacity; i++)
		if (old.entries[i].value)
			*locate(map, old.entries[i].key) = old.entries[i];
	free(old.entries);
}

void *map_get(const struct map *map, struct map_key key)
{
	return map->count ? locate(map, key)->value : NULL;
}

void map_put(struct map *map, struct map_key key, void *value)
{
	if (4 * (map->count + 1) > 3 * map->capacity)
		rebuild(map, map->count + 1);

	struct map_entry *entry = locate(map, key);

	map->count += !entry->value;
	*entry = (struct map_entry){key, value};
}

void map_retain(struct map *map, bool (*keep)(void *value, void *context), void *context)
{
	size_t before = map->count;

	for (size_t i = 0; i < map->capacity; i++) {
		if (map->entries[i].value && !keep(map->entries[i].value, context)) {
			map->entries[i].value = NULL;
			map->count--;
		}
	}
	if (map->count != before) /* the holes would cut probe sequences short */
		rebuild(map, map->count);
}

void map_free(struct map *map, void (*release)(void *value))
{
	for (size_t i = 0; release && i < map->capacity; i++)
		if (map->entries[i].value)
			release(map->entries[i].value);
	free(map->entries);
	*map = (struct map){0};
}
