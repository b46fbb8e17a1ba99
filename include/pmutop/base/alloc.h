/* Allocation that never returns NULL: when memory runs out, pmutop says so and exits with 1. */
#pragma once

#include <stddef.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define NEVER_NULL __attribute__((returns_nonnull))

/* @hook runs before that exit, to hand the terminal back. */
void alloc_on_failure(void (*hook)(void));
/* Passes @memory through, or exits if a library's allocation gave NULL. */
NEVER_NULL void *alloc_check(void *memory);

NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xreallocarray(void *memory, size_t count, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL char *xstrndup(const char *text, size_t length);
NEVER_NULL PRINTF_LIKE(1, 2) char *xasprintf(const char *format, ...);

/* Many small objects with one lifetime. A zeroed arena is empty. */
struct arena {
	struct arena_block *blocks;
};

/* Zeroed memory that lives until arena_free(). */
NEVER_NULL void *arena_alloc(struct arena *arena, size_t count, size_t size);
NEVER_NULL void *arena_copy(struct arena *arena, const void *source, size_t count, size_t size);
NEVER_NULL char *arena_strdup(struct arena *arena, const char *text);
NEVER_NULL PRINTF_LIKE(2, 3) char *arena_printf(struct arena *arena, const char *format, ...);
/* Leaves the arena empty and usable. */
void arena_free(struct arena *arena);
