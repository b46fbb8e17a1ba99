/* Tracepoints, named SYSTEM:EVENT in tracefs. */
#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <unistd.h>

#include "pmutop/base/sysfile.h"
#include "pmutop/base/text.h"
#include "sources.h"

/* Sets *@folder and returns 0, or -EACCES if tracefs is closed to us, or -ENOENT. */
static int find_events_folder(const char **folder)
{
	static const char *const folders[] = {"/sys/kernel/tracing/events",
					      "/sys/kernel/debug/tracing/events"};
	int error = -ENOENT;

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		*folder = folders[i];
		if (!access(folders[i], R_OK | X_OK))
			return 0;
		if (errno == EACCES && !i)
			error = -EACCES;
	}
	return error;
}

static bool looks_like_tracepoint(const char *name)
{
	const char *colon = strchr(name, ':');

	return colon && colon != name && colon[1] && !strchr(colon + 1, ':') &&
	       !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-:")];
}

int tracepoint_encode(struct event_code *out, const char *name, struct diag *diag)
{
	const char *folder, *colon = strchr(name, ':');
	int error = find_events_folder(&folder);
	char id[32];

	if (!colon || strpbrk(name, "./") || (error && !looks_like_tracepoint(name)))
		return -ENOENT;
	if (error == -ENOENT)
		return diag_fail(diag, -EOPNOTSUPP,
				 "tracepoints need tracefs: sudo mount -t tracefs tracefs "
				 "/sys/kernel/tracing");

	ssize_t length = error ? error
			       : sysfile_read(id, sizeof id, "%s/%.*s/%s/id", folder,
					      (int)(colon - name), name, colon + 1);

	if (length == -EACCES)
		return diag_fail(
			diag, -EACCES,
			"tracepoints need read access to /sys/kernel/tracing: run with sudo");
	if (length <= 0)
		return -ENOENT;
	*out = (struct event_code){
		.type = PERF_TYPE_TRACEPOINT,
		.config = {strtoull(id, NULL, 10)},
		/* Only the system-call tracepoints fire with user-mode registers. */
		.kernel_side = !text_starts_with(name, "syscalls:"),
	};
	return 0;
}

void event_each_tracepoint(event_visitor *visit, void *context)
{
	struct arena arena = {0};
	const char *folder;

	if (find_events_folder(&folder))
		return;

	name_list systems = sysfile_list(&arena, "%s", folder);

	vec_each(system, &systems) {
		name_list events = sysfile_list(&arena, "%s/%s", folder, *system);

		vec_each(event, &events) {
			const char *name = arena_printf(&arena, "%s:%s", *system, *event);

			if (strcmp(*event, "enable") != 0 && strcmp(*event, "filter") != 0)
				visit(&(struct known_event){name, "tracepoint", name, "", ""},
				      context);
		}
		vec_free(&events);
	}
	vec_free(&systems);
	arena_free(&arena);
}
