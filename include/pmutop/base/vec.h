/* Growable arrays. A zeroed one is empty. Growing moves the items, so keep indexes, not pointers.
 */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define VEC(type)                                                                                  \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t count, capacity;                                                            \
	}

__attribute__((returns_nonnull)) void *vec_grow(void *items, size_t count, size_t *capacity,
						size_t item_size);

#define vec_push(vec, ...)                                                                         \
	do {                                                                                       \
		(vec)->items = vec_grow((vec)->items, (vec)->count, &(vec)->capacity,              \
					sizeof(__typeof__(*(vec)->items)));                        \
		(vec)->items[(vec)->count] = (__VA_ARGS__);                                        \
		(vec)->count++;                                                                    \
	} while (0)

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])

/* Declares @item, a pointer to each element in turn. */
#define vec_each(item, vec)                                                                        \
	for (__typeof__(*(vec)->items) *(item) = (vec)->items;                                     \
	     (item) && (item) < (vec)->items + (vec)->count; (item)++)

#define vec_sort(vec, compare)                                                                     \
	do {                                                                                       \
		if ((vec)->count > 1)                                                              \
			qsort((vec)->items, (vec)->count, sizeof(__typeof__(*(vec)->items)),       \
			      compare);                                                            \
	} while (0)

#define vec_remove(vec, index)                                                                     \
	do {                                                                                       \
		(vec)->count--;                                                                    \
		for (size_t vec_at = (index); vec_at < (vec)->count; vec_at++)                     \
			(vec)->items[vec_at] = (vec)->items[vec_at + 1];                           \
	} while (0)

#define vec_free(vec)                                                                              \
	do {                                                                                       \
		free((vec)->items);                                                                \
		(vec)->items = NULL;                                                               \
		(vec)->count = (vec)->capacity = 0;                                                \
	} while (0)

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
