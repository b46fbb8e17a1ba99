#include "pmutop/collect/collector.h"

#include <string.h>

#include "pmutop/base/clock.h"
#include "pmutop/proc/privilege.h"

enum { KERNEL_NAME_LENGTH = 15 };

/* The kernel cuts names short, so a longer one matches by its beginning. */
static bool name_matches(const char *wanted, const char *comm)
{
	return !strcmp(wanted, comm) ||
	       (strlen(comm) == KERNEL_NAME_LENGTH && !strncmp(wanted, comm, KERNEL_NAME_LENGTH));
}

bool scope_admits(const struct scope *scope, pid_t pid, const char *comm, uid_t uid)
{
	if ((scope->user != NO_USER && scope->user != uid) ||
	    (pid && privilege_bars(pid, REACH_WATCH)))
		return false;
	vec_each(name, &scope->names)
		if (name_matches(*name, comm))
			return true;
	return !scope_picks_processes(scope) || id_list_has(&scope->pids, pid);
}

int collector_start(struct collector *collector, const struct plan *plan, struct diag *diag)
{
	if (collector->plan)
		collector->ops->stop(collector);
	collector->plan = plan;

	int error = collector->ops->start(collector, diag);

	if (error)
		collector_stop(collector);
	return error;
}

static void discard(void *context, const struct delta *delta)
{
	(void)context;
	(void)delta;
}

const struct sink discarding_sink = {.take = discard};

uint64_t collector_prepare(struct collector *collector)
{
	uint64_t again = collector->ops->prepare ? collector->ops->prepare(collector) : 0;

	/* Counters were opened one by one; this gives them all the same beginning. */
	if (!again)
		collector_sample(collector, &discarding_sink, &(struct sample){0});
	return again;
}

void collector_sample(struct collector *collector, const struct sink *sink, struct sample *sample)
{
	uint64_t now = clock_now(), own_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);

	*sample = (struct sample){
		.seconds = clock_seconds(now - collector->sampled_at),
		.overhead_ns = own_cpu_ns - collector->own_cpu_ns,
	};
	clock_gettime(CLOCK_REALTIME, &sample->time);
	collector->sampled_at = now;
	collector->own_cpu_ns = own_cpu_ns;
	collector->ops->sample(collector, sink, sample);
}

void collector_stop(struct collector *collector)
{
	if (collector->plan)
		collector->ops->stop(collector);
	collector->plan = NULL;
	if (collector->ops->rest)
		collector->ops->rest(collector);
}

void collector_free(struct collector *collector)
{
	if (!collector)
		return;
	collector_stop(collector);
	collector->ops->destroy(collector);
}
