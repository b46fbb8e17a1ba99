/* A stream into memory. open_memstream() would cut the text short, silently, when memory runs out.
 */
#pragma once

#include <stdio.h>

#include "pmutop/base/alloc.h"

struct memfile {
	FILE *stream;
	char *bytes; /* always terminated */
	size_t size, capacity;
};

/* @file must stay where it is until it is closed. */
NEVER_NULL FILE *memfile_open(struct memfile *file);
/* Returns .bytes, which the caller frees. */
NEVER_NULL char *memfile_close(struct memfile *file);
