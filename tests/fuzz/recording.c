/* "pmutop replay" itself. The input's size picks the format and the grouping. */
#include <sys/mman.h>
#include <unistd.h>

#include "../../src/app/run.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	int fd = memfd_create("recording", 0);
	char *path = xasprintf("/proc/self/fd/%d", fd);
	size_t by = size / FORMAT_COUNT % (GROUPING_COUNT + 1);
	struct options options = {
		.subcommand = RUN_REPLAY,
		.settings = {.user = NO_USER, .by = (enum grouping)(by % GROUPING_COUNT)},
		.by_given = by < GROUPING_COUNT,
		.output = "/dev/null",
		.batch = true,
		.most_series = 2,
		.format = (enum report_format)(size % FORMAT_COUNT)};

	require(write(fd, bytes, size) == (ssize_t)size);
	vec_push(&options.operands, path);
	require(run_replay(&options, &(struct host){0}) <= STATUS_USAGE);
	options_free(&options);
	users_forget();
	free(path);
	close(fd);
	return 0;
}
