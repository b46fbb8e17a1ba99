#include "launched.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>

#include "counters.h"
#include "pmutop/base/clock.h"
#include "pmutop/base/text.h"

enum { NOISE_MS = 30 };

struct launched_collector {
	struct collector base;
	struct delta_buffer buffer;
	VEC(struct counters *) counters;
	enum missing refusal;
	struct collector *tracker; /* for rows of its processes or threads, when they are wanted */
	bool tracks_threads;
	struct task_status status;
	char *cgroup;
	uint64_t figures[OS_FIGURE_COUNT];
	uint64_t surplus_ns; /* time that the counters have seen, and /proc not yet */

	const struct sink *sink;
	uint64_t tracked_ns;
};

static int attach(struct launched_collector *self, pid_t tid)
{
	const struct group_target target = {
		.tid = tid,
		.cpu = -1,
		.mode = self->base.plan->mode,
		.inherit = INHERIT_DESCENDANTS,
		.at_exec = !self->base.scope->command->released,
	};
	struct counters *counters;
	int error = counters_open(&counters, self->base.plan, &target);

	if (!error)
		vec_push(&self->counters, counters);
	return error == -ESRCH ? 0 : error;
}

static void close_all(struct launched_collector *self)
{
	vec_each(counters, &self->counters)
		counters_close(*counters, self->base.plan);
	vec_free(&self->counters);
}

/* All are listed before any is attached to, so that none both inherits and gets its own. */
static int attach_family(struct launched_collector *self)
{
	id_list family = {0}, threads = {0}, all = {0};
	int error = 0;

	command_list_family(self->base.scope->command, &family);
	vec_each(pid, &family) {
		if (!proc_list_threads(&threads, *pid))
			error = -EIO;
		vec_each(tid, &threads)
			vec_push(&all, *tid);
	}
	vec_each(tid, &all)
		if (!error)
			error = attach(self, *tid);
	if (error)
		close_all(self);
	vec_free(&family);
	vec_free(&threads);
	vec_free(&all);
	return error;
}

/* The command's own counters stay as they are, so that its totals lose nothing. */
static void follow_scope(struct launched_collector *self)
{
	const struct scope *scope = self->base.scope;
	bool wanted = scope->breakdown || scope->focus;
	struct diag unused;

	if (!wanted || scope->threads != self->tracks_threads)
		collector_stop(self->tracker);
	self->tracks_threads = scope->threads;
	if (!wanted || self->tracker->plan)
		return;
	collector_start(self->tracker, self->base.plan, &unused);
	while (collector_prepare(self->tracker))
		continue;
}

static int start_launched(struct collector *collector, struct diag *diag)
{
	struct launched_collector *self = (struct launched_collector *)collector;

	buffer_init(&self->buffer, collector->plan);
	if (collector->plan->descriptors)
		self->refusal = group_error_reason(attach_family(self));
	(void)diag;
	follow_scope(self);
	return 0;
}

static uint64_t nanoseconds_of(struct timeval time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * 1000;
}

static void add_living(uint64_t *figures, pid_t pid, bool switches)
{
	struct task_status own = {0}, with_reaped = {0};
	id_list threads = {0};
	uint64_t cpu_ns;

	if (!proc_process_cpu(&cpu_ns, pid) || !proc_read_process(&own, pid, false) ||
	    !proc_read_process(&with_reaped, pid, true))
		return;
	for (size_t i = 0; i < OS_FIGURE_COUNT; i++)
		figures[i] += with_reaped.figures[i];
	figures[OS_CPU_TIME] +=
		cpu_ns +
		advance(own.figures[OS_USER_TIME] + own.figures[OS_SYSTEM_TIME],
			with_reaped.figures[OS_USER_TIME] + with_reaped.figures[OS_SYSTEM_TIME]);
	if (switches)
		proc_list_threads(&threads, pid);
	vec_each(tid, &threads)
		proc_add_switches(figures, pid, *tid);
	vec_free(&threads);
}

/* The kernel hands a process's totals to whoever waits for it: us, or a living descendant. */
static void read_figures(struct launched_collector *self, uint64_t *moved)
{
	uint64_t now[OS_FIGURE_COUNT] = {0};
	struct rusage reaped = {0};
	id_list family = {0};

	getrusage(RUSAGE_CHILDREN, &reaped);
	now[OS_USER_TIME] = nanoseconds_of(reaped.ru_utime);
	now[OS_SYSTEM_TIME] = nanoseconds_of(reaped.ru_stime);
	now[OS_CPU_TIME] = now[OS_USER_TIME] + now[OS_SYSTEM_TIME];
	now[OS_MINOR_FAULTS] = (uint64_t)reaped.ru_minflt;
	now[OS_MAJOR_FAULTS] = (uint64_t)reaped.ru_majflt;
	now[OS_PAGE_FAULTS] = now[OS_MINOR_FAULTS] + now[OS_MAJOR_FAULTS];
	now[OS_VOLUNTARY_SWITCHES] = (uint64_t)reaped.ru_nvcsw;
	now[OS_FORCED_SWITCHES] = (uint64_t)reaped.ru_nivcsw;
	now[OS_SWITCHES] = now[OS_VOLUNTARY_SWITCHES] + now[OS_FORCED_SWITCHES];
	command_list_family(self->base.scope->command, &family);
	vec_each(pid, &family)
		add_living(now, *pid, plan_needs_switches(self->base.plan, !self->counters.count));
	vec_free(&family);
	for (size_t i = 0; i < OS_FIGURE_COUNT; i++) {
		moved[i] = advance(self->figures[i], now[i]);
		self->figures[i] += moved[i];
	}
}

static struct task describe_command(struct launched_collector *self)
{
	const struct command *command = self->base.scope->command;

	if (!command->exited && proc_read_process(&self->status, command->pid, false)) {
		free(self->cgroup);
		self->cgroup = proc_cgroup(command->pid);
	}
	/* It has our name until its exec, and may be gone by the first tick. */
	if (!command->released)
		text_copy(self->status.comm, sizeof "fifteen letters", basename(command->argv[0]));
	return (struct task){
		.pid = command->pid,
		.ppid = self->status.ppid,
		.uid = self->status.uid,
		.start = self->status.start,
		.comm = self->status.comm,
		.cgroup = self->cgroup,
		.exited = command->exited,
	};
}

static void take_tracked(void *context, const struct delta *delta)
{
	struct launched_collector *self = context;
	struct delta row = *delta;

	if (!delta->task.pid)
		return;
	row.use = self->base.scope->breakdown ? DELTA_ROWS_ONLY : DELTA_DETAIL_ONLY;
	/* The tracker may have seen it only before its exec, with our name. */
	if (row.task.pid == self->base.scope->command->pid && row.task.exited) {
		row.task.comm = self->status.comm;
		row.task.thread_comm =
			row.task.tid == row.task.pid ? row.task.comm : row.task.thread_comm;
	}
	self->tracked_ns += delta->cpu_ns;
	self->sink->take(self->sink->context, &row);
}

/* The kernel detaches counters at a setuid exec. A living process's time is known only roughly. */
static bool was_cut_off(const struct launched_collector *self, uint64_t seen_ns, uint64_t used_ns)
{
	used_ns = advance(self->surplus_ns, used_ns);
	return seen_ns < used_ns / 50 &&
	       used_ns > (self->base.scope->command->exited ? 3 : NOISE_MS) * NS_PER_MS;
}

/* Likewise, when that happened to only some of its processes. */
static void send_what_was_not_seen(struct launched_collector *self, const struct task *task,
				   uint64_t seen_ns, uint64_t used_ns, enum delta_use use)
{
	uint64_t unseen_ns = advance(seen_ns + self->surplus_ns, used_ns);

	self->surplus_ns = advance(used_ns, seen_ns + self->surplus_ns);
	if (unseen_ns < NOISE_MS * NS_PER_MS + used_ns / 2)
		return;
	vec_each(group, &self->base.plan->groups)
		if (group_uses_perf(group))
			self->buffer.gaps[group - self->base.plan->groups.items] = MISSING_DENIED;
	buffer_send(&self->buffer, task, unseen_ns, use);
}

static void sample_launched(struct collector *collector, const struct sink *sink,
			    struct sample *sample)
{
	struct launched_collector *self = (struct launched_collector *)collector;
	enum delta_use use = self->tracker->plan && collector->scope->breakdown ? DELTA_TOTAL_ONLY
										: DELTA_EVERYWHERE;
	struct task task = describe_command(self);
	uint64_t moved[OS_FIGURE_COUNT], seen_ns = 0, enabled_ns;
	bool counted = self->counters.count;

	self->buffer.sink = self->sink = sink;
	read_figures(self, moved);
	vec_each(counters, &self->counters) {
		buffer_read(&self->buffer, *counters, &enabled_ns);
		seen_ns += enabled_ns;
		if (counters == vec_last(&self->counters) &&
		    was_cut_off(self, seen_ns, moved[OS_CPU_TIME])) {
			buffer_clear(&self->buffer);
			counted = false;
		}
		buffer_send(&self->buffer, &task, 0, use);
	}
	send_what_was_not_seen(self, &task, counted ? seen_ns : moved[OS_CPU_TIME],
			       moved[OS_CPU_TIME], use);

	uint64_t cpu_ns = counted ? seen_ns : moved[OS_CPU_TIME];

	buffer_take_figures(&self->buffer, moved, !counted, MISSING_NOT);
	if (!counted && cpu_ns)
		buffer_mark_gap(&self->buffer, self->refusal ? self->refusal : MISSING_DENIED);
	buffer_send(&self->buffer, &task, cpu_ns, use);
	sample->ran = cpu_ns > 0;
	sample->counted = counted && cpu_ns;
	self->tracked_ns = 0;
	if (self->tracker->plan)
		collector_sample(self->tracker, &(struct sink){take_tracked, self},
				 &(struct sample){0});
	if (use == DELTA_TOTAL_ONLY &&
	    cpu_ns > self->tracked_ns + self->tracked_ns / 20 + NS_PER_MS)
		buffer_send_unattributed(&self->buffer, cpu_ns - self->tracked_ns, DELTA_ROWS_ONLY);
	follow_scope(self);
}

static void stop_launched(struct collector *collector)
{
	struct launched_collector *self = (struct launched_collector *)collector;

	collector_stop(self->tracker);
	close_all(self);
	buffer_free(&self->buffer);
}

static void destroy_launched(struct collector *collector)
{
	struct launched_collector *self = (struct launched_collector *)collector;

	collector_free(self->tracker);
	free(self->cgroup);
	free(self);
}

struct collector *collector_new_launched(const struct scope *scope, const struct access *access)
{
	static const struct collector_ops ops = {
		"task",		 true,		start_launched, NULL,
		sample_launched, stop_launched, NULL,		destroy_launched};
	struct launched_collector *self = xcalloc(1, sizeof *self);

	self->base = (struct collector){.ops = &ops, .scope = scope, .access = access};
	self->tracker = collector_new_tracker(scope, access);
	return &self->base;
}
