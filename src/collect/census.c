#include "census.h"

#include <limits.h>
#include <string.h>

#include "pmutop/base/clock.h"
#include "pmutop/proc/privilege.h"

/* Between full listings of /proc, only the ids given out since the last tick are tried. */
enum { TICKS_BETWEEN_LISTINGS = 16, MOST_IDS_TRIED = 1024 };

static struct map_key key_of(pid_t pid)
{
	return (struct map_key){.low = (uint64_t)pid};
}

static void add_process(struct census *census, pid_t pid)
{
	struct process *process = xcalloc(1, sizeof *process);

	process->pid = pid;
	vec_push(&census->processes, process);
	map_put(&census->by_pid, key_of(pid), process);
}

static void list_newcomers(struct census *census, id_list *ids)
{
	long threads;
	pid_t newest = proc_newest_id(&threads), oldest = census->newest[0];
	uint64_t unused;

	census->newest[0] = census->ticks ? census->newest[1] : newest;
	census->newest[1] = newest;
	if (census->ticks % TICKS_BETWEEN_LISTINGS == 0 || !newest || newest < oldest ||
	    newest < census->newest[0] || newest - oldest > MOST_IDS_TRIED) {
		/* One that failed is made again at the next tick. */
		if (!proc_list_processes(ids))
			census->newest[1] = INT_MAX;
		return;
	}
	/* Two ticks' worth, since an id is given out a moment before its task appears. */
	for (pid_t pid = oldest + 1; pid <= newest; pid++)
		if (proc_process_cpu(&unused, pid))
			vec_push(ids, pid);
}

void census_discover(struct census *census)
{
	const struct scope *scope = census->scope;
	id_list ids = {0};

	census->now = clock_ns(CLOCK_BOOTTIME) / proc_ns_per_tick();
	if (!census->ticks)
		census->since = UINT64_MAX;
	if (scope->command) {
		command_list_family(scope->command, &ids);
	} else if (!scope->pids.count || scope->names.count) {
		list_newcomers(census, &ids);
	} else if (!census->ticks) {
		vec_each(pid, &scope->pids)
			vec_push(&ids, *pid);
	}
	vec_each(pid, &ids)
		if (!map_get(&census->by_pid, key_of(*pid)))
			add_process(census, *pid);
	vec_free(&ids);
	census->ticks++;
}

static void begin_look(struct activity *activity)
{
	if (activity->ran)
		memset(activity->moved, 0, sizeof activity->moved);
	activity->ran = false;
	activity->no_figures = MISSING_NOT;
	activity->heat /= 2;
}

static void vanish(struct activity *activity)
{
	activity->gone = true;
	activity->no_figures = MISSING_EXITED;
}

static bool is_another(const struct activity *activity, const struct task_status *now)
{
	return activity->known &&
	       (now->start != activity->status.start ||
		now->figures[OS_CPU_TIME] < activity->status.figures[OS_CPU_TIME]);
}

static void take_status(struct activity *activity, const struct task_status *now, uint64_t since)
{
	/* All that a newborn has done belongs to this tick. Of an older task, nothing is known. */
	activity->ran = activity->known || now->start >= since;
	for (size_t i = 0; activity->ran && i < OS_FIGURE_COUNT; i++)
		activity->moved[i] = advance(activity->status.figures[i], now->figures[i]);
	activity->heat += activity->moved[OS_CPU_TIME];
	activity->status = *now;
	activity->known = true;
	activity->gone = now->zombie;
	/* They have grown over two intervals. */
	if (activity->stale)
		activity->no_figures = MISSING_READ_FAILED;
	activity->stale = false;
}

/* Its files could not be read, though it is still there. Its counters may still tell. */
static void take_failure(struct activity *activity, uint64_t cpu_ns)
{
	activity->ran = true;
	activity->stale = true;
	activity->no_figures = MISSING_READ_FAILED;
	activity->moved[OS_CPU_TIME] = advance(activity->status.figures[OS_CPU_TIME], cpu_ns);
	activity->status.figures[OS_CPU_TIME] += activity->moved[OS_CPU_TIME];
}

void census_look(struct census *census, struct process *process)
{
	struct activity *activity = &process->activity;
	struct task_status now = {0};
	uint64_t *cpu = &now.figures[OS_CPU_TIME];
	bool exists = proc_process_cpu(cpu, process->pid);
	/* Its last moment of CPU time may pass unseen, and the run ends when these have exited. */
	bool awaited = id_list_has(&census->scope->pids, process->pid);

	begin_look(activity);
	if (exists && activity->known && *cpu == activity->status.figures[OS_CPU_TIME] && !awaited)
		return;

	bool read = exists && proc_read_process(&now, process->pid, false);

	if (!read && (activity->known || awaited) && proc_exists(process->pid)) {
		if (activity->known)
			take_failure(activity, *cpu);
		return;
	}
	if (!read || is_another(activity, &now)) {
		vanish(activity);
		if (now.start && !awaited)
			add_process(census, process->pid);
		return;
	}
	if (strcmp(now.comm, activity->status.comm) != 0 || now.uid != activity->status.uid)
		process->retry_ticks = 0;

	bool slept = activity->known && *cpu == activity->status.figures[OS_CPU_TIME];

	take_status(activity, &now, census->since);
	activity->ran &= !slept;
	process->admitted = process->admitted
				    ? !privilege_bars(process->pid, REACH_WATCH)
				    : scope_admits(census->scope, process->pid, now.comm, now.uid);
}

static void look_at_thread(struct thread *thread, pid_t pid, bool switches, uint64_t since)
{
	struct activity *activity = &thread->activity;
	struct task_status now = {0};
	uint64_t *cpu = &now.figures[OS_CPU_TIME];
	bool exists = proc_thread_cpu(cpu, pid, thread->tid);

	begin_look(activity);
	if (exists && activity->known && *cpu == activity->status.figures[OS_CPU_TIME])
		return;

	bool read = exists && proc_read_thread(&now, pid, thread->tid) &&
		    (!switches || proc_add_switches(now.figures, pid, thread->tid));

	if (read && !is_another(activity, &now))
		take_status(activity, &now, since);
	else if (!read && activity->known && proc_has_thread(pid, thread->tid))
		take_failure(activity, *cpu);
	else
		vanish(activity);
}

static int compare_threads(const void *a, const void *b)
{
	return COMPARE(((const struct thread *)a)->tid, ((const struct thread *)b)->tid);
}

void census_look_at_threads(const struct census *census, struct process *process, bool switches)
{
	size_t known = process->threads.count, at = 0;
	/* At the first look at an old process, even a young thread only gives a baseline. */
	uint64_t since = known || process->activity.status.start >= census->since ? census->since
										  : UINT64_MAX;
	id_list tids = {0};

	if (process->activity.no_figures != MISSING_EXITED)
		proc_list_threads(&tids, process->pid);
	vec_each(tid, &tids) {
		while (at < known && process->threads.items[at].tid < *tid)
			at++;
		if (at == known || process->threads.items[at].tid != *tid)
			vec_push(&process->threads, (struct thread){.tid = *tid});
	}
	if (process->threads.count > known)
		vec_sort(&process->threads, compare_threads);
	vec_each(thread, &process->threads) {
		if (process->activity.no_figures != MISSING_EXITED) {
			look_at_thread(thread, process->pid, switches, since);
		} else {
			begin_look(&thread->activity);
			vanish(&thread->activity);
		}
	}
	vec_free(&tids);
}

void census_sweep_threads(struct process *process)
{
	size_t kept = 0;

	vec_each(thread, &process->threads)
		if (!thread->activity.gone)
			process->threads.items[kept++] = *thread;
	process->threads.count = kept;
}

static void free_process(struct process *process)
{
	vec_free(&process->threads);
	vec_free(&process->inherited);
	free(process->cgroup);
	free(process);
}

static bool has_vanished(const struct process *process)
{
	return process->activity.no_figures == MISSING_EXITED;
}

static bool remains(void *process, void *unused)
{
	(void)unused;
	return !has_vanished(process);
}

void census_sweep(struct census *census)
{
	size_t kept = 0, count = census->processes.count;

	census->since = census->now;
	while (kept < count && !has_vanished(census->processes.items[kept]))
		kept++;
	if (kept == count)
		return;
	map_retain(&census->by_pid, remains, NULL);
	for (size_t i = kept; i < count; i++) {
		struct process *process = census->processes.items[i];

		if (has_vanished(process))
			free_process(process);
		else
			census->processes.items[kept++] = process;
	}
	census->processes.count = kept;
}

void census_free(struct census *census)
{
	vec_each(process, &census->processes)
		free_process(*process);
	vec_free(&census->processes);
	map_free(&census->by_pid, NULL);
	*census = (struct census){.scope = census->scope};
}
