#include "pmutop/base/memfile.h"

#include <string.h>

static ssize_t append(void *cookie, const char *bytes, size_t size)
{
	struct memfile *file = cookie;

	if (file->size + size >= file->capacity) {
		file->capacity = 2 * (file->size + size) + 1;
		file->bytes = xreallocarray(file->bytes, file->capacity, 1);
	}
	memcpy(file->bytes + file->size, bytes, size);
	file->size += size;
	file->bytes[file->size] = '\0';
	return (ssize_t)size;
}

FILE *memfile_open(struct memfile *file)
{
	*file = (struct memfile){.bytes = xstrdup(""), .capacity = 1};
	file->stream =
		alloc_check(fopencookie(file, "w", (cookie_io_functions_t){.write = append}));
	return file->stream;
}

char *memfile_close(struct memfile *file)
{
	fclose(file->stream);
	file->stream = NULL;
	return file->bytes;
}
