#include "pmutop/proc/limits.h"

#include <sys/resource.h>

#include "pmutop/base/sysfile.h"

enum { SPARE_DESCRIPTORS = 12, MOST_DESCRIPTORS = 1 << 20 };

static struct rlimit original;

void limits_raise(void)
{
	if (getrlimit(RLIMIT_NOFILE, &original))
		return;

	struct rlimit raised = original;

	raised.rlim_cur = raised.rlim_max < MOST_DESCRIPTORS ? raised.rlim_max : MOST_DESCRIPTORS;
	if (raised.rlim_cur > original.rlim_cur)
		setrlimit(RLIMIT_NOFILE, &raised);
}

void limits_restore(void)
{
	if (original.rlim_max)
		setrlimit(RLIMIT_NOFILE, &original);
}

size_t limits_free_descriptors(void)
{
	struct arena arena = {0};
	name_list open = sysfile_list(&arena, "/proc/self/fd");
	size_t taken = open.count + SPARE_DESCRIPTORS;
	struct rlimit limit = {0};

	vec_free(&open);
	arena_free(&arena);
	getrlimit(RLIMIT_NOFILE, &limit);
	return limit.rlim_cur > taken ? limit.rlim_cur - taken : 0;
}
