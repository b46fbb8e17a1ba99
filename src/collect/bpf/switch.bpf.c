/* Charges each CPU's counts to the task that ran. See layout.h. One program serves three
 * tracepoints and the collector's own calls: in each, the task to charge is the current one. */
#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "layout.h"
#include "pmutop/bpf/kernel.h"

char licence[] SEC("license") = "Dual MIT/GPL";

enum {
	INDEX_SIZE = 1 << 16,
	INDEX_WAYS = 4,

	TIMED_EVERY = 64,
	DEEPEST_CGROUP = 16,
	DEEPEST_FAMILY = 48
};

struct shared shared;

/* Where some tasks' charges are: the epoch in the high half, the position in the low. */
struct bucket {
	__u64 ways[INDEX_WAYS];
};

struct chunk {
	__u8 bytes[CHUNK_BYTES];
};

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} events SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct cpu_state);
} cpus SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, INDEX_SIZE);
	__type(key, __u32);
	__type(value, struct bucket);
} buckets SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__type(key, __u32);
	__type(value, struct chunk);
} chunks SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 8192);
	__type(key, __u64);
	__type(value, struct cgroup_link);
} cgroup_links SEC(".maps");

static __always_inline __u64 gain(struct cpu_state *cpu, __u32 word, __u64 now)
{
	__u64 last = cpu->last[word % MAX_WORDS];

	cpu->last[word % MAX_WORDS] = now;
	/* A counter that fell has been opened afresh. */
	return cpu->gained[word % MAX_WORDS] = now >= last ? now - last : now;
}

/* Returns how long the groups were enabled since the last call, or 0 if none was. */
static __always_inline __u64 read_counters(struct cpu_state *cpu, const __u64 *figures)
{
	__u64 first = (__u64)bpf_get_smp_processor_id() * MAX_SLOTS, running = 0;
	struct bpf_perf_event_value value;

	cpu->enabled_ns = 0;

	for (__u32 slot = 0; slot < MAX_SLOTS && slot < shared.slot_count; slot++) {
		__u32 role = shared.roles[slot], word = shared.words[slot] % MAX_WORDS;

		cpu->gained[word] = 0;
		if (role >= ROLE_USER_TIME) {
			cpu->gained[word] = figures[(role - ROLE_USER_TIME) % FIGURES];
		} else if (role == ROLE_MEMBER) {
			/* This helper is the cheaper, since it works out no times. */
			__s64 count =
				running ? (__s64)bpf_perf_event_read(&events, first + slot) : -1;

			if (count >= 0)
				gain(cpu, word, (__u64)count);
		} else {
			/* A group of another kind of core is not there, and reads as zeros. */
			bpf_perf_event_read_value(&events, first + slot, &value, sizeof value);

			__u64 enabled = gain(cpu, word - 2, value.enabled);

			if (!cpu->enabled_ns)
				cpu->enabled_ns = enabled;
			running = gain(cpu, word - 1, value.running);
			gain(cpu, word, value.counter);
		}
	}
	return cpu->enabled_ns;
}

static __always_inline void read_figures(struct cpu_state *cpu, const struct task_struct *task,
					 __u64 *gained)
{
	const __u64 now[FIGURES] = {task->utime, task->stime, task->nvcsw, task->nivcsw};

	/* A kernel may keep a switch from us, and then they are another task's. */
	int comparable = cpu->figures_owner == (__u64)task;

	cpu->figures_owner = (__u64)task;
	for (int i = 0; i < FIGURES; i++) {
		gained[i] = comparable && now[i] >= cpu->figures[i] ? now[i] - cpu->figures[i] : 0;
		cpu->figures[i] = now[i];
	}
}

static __always_inline void note_next(struct cpu_state *cpu,
				      const struct bpf_raw_tracepoint_args *context)
{
	const struct task_struct *next;

	/* Reading the third argument directly would bar us from tracepoints that have fewer. */
	bpf_probe_read_kernel(&next, sizeof(void *), &context->args[2]);
	cpu->figures_owner = (__u64)next;
	cpu->figures[0] = BPF_CORE_READ(next, utime);
	cpu->figures[1] = BPF_CORE_READ(next, stime);
	if (shared.wants_figures > 1) {
		cpu->figures[2] = BPF_CORE_READ(next, nvcsw);
		cpu->figures[3] = BPF_CORE_READ(next, nivcsw);
	}
}

static __always_inline __u32 local_id(const struct task_struct *task)
{
	return namespace_id(task, shared.own_level, shared.own_namespace);
}

/* A cgroup can be removed before the tick, so its name is taken now. */
static __always_inline void link_cgroups(const struct cgroup *cgroup)
{
	for (int depth = 0; cgroup && depth < DEEPEST_CGROUP; depth++) {
		__u64 id = BPF_CORE_READ(cgroup, kn, id);

		if (bpf_map_lookup_elem(&cgroup_links, &id))
			return;

		struct cgroup_link link = {0};

		bpf_probe_read_kernel_str(link.name, sizeof link.name,
					  BPF_CORE_READ(cgroup, kn, name));
		cgroup = BPF_CORE_READ(cgroup, self.parent, cgroup);
		link.parent_id = BPF_CORE_READ(cgroup, kn, id);
		bpf_map_update_elem(&cgroup_links, &id, &link, BPF_ANY);
	}
}

/* Descendants of the collector that have called exec since they were forked from it. */
static __always_inline int is_launched(const struct task_struct *task)
{
	if (task->self_exec_id == shared.own_exec_id)
		return 0;
	for (int depth = 0; depth < DEEPEST_FAMILY; depth++) {
		task = BPF_CORE_READ(task, real_parent);

		__u32 pid = BPF_CORE_READ(task, tgid);

		if (pid == shared.own_host_pid || !pid)
			return pid != 0;
	}
	return 0;
}

static __always_inline void describe(struct charge *charge, const struct task_struct *task)
{
	const struct task_struct *leader = task->group_leader;

	charge->host_tid = task->pid;
	charge->start_ns = task->start_boottime;
	charge->process_start_ns = leader->start_boottime;
	charge->credentials = (__u64)task->real_cred;
	charge->cgroups = (__u64)task->cgroups;
	charge->cgroup_id = task->cgroups->dfl_cgrp->kn->id;
	bpf_probe_read_kernel(charge->comm, COMM_SIZE, task->comm);
	bpf_probe_read_kernel(charge->process_comm, COMM_SIZE, leader->comm);
	charge->tid = local_id(task);
	charge->pid = local_id(leader);
	charge->ppid = local_id(task->real_parent->group_leader);
	charge->uid = task->real_cred->euid.val;
	charge->flags = shared.has_command && is_launched(task) ? CHARGE_LAUNCHED : 0;
	if (shared.wants_cgroups)
		link_cgroups(BPF_CORE_READ(task, cgroups, dfl_cgrp));
}

static __always_inline struct charge *charge_at(__u32 position)
{
	__u32 index = position / CHUNK_BYTES;
	__u64 offset = position % CHUNK_BYTES;
	struct chunk *chunk = bpf_map_lookup_elem(&chunks, &index);

	/* The compiler must add the very register that was checked, and only afterwards. */
	barrier_var(offset);
	if (!chunk || offset > CHUNK_BYTES - sizeof(struct charge))
		return NULL;
	barrier_var(offset);
	return (struct charge *)(chunk->bytes + offset);
}

static __always_inline __u32 position_of(__u32 epoch, __u32 number)
{
	__u32 chunk = epoch % 2 * shared.chunks_per_half + number / shared.charges_per_chunk;

	return chunk * CHUNK_BYTES + number % shared.charges_per_chunk * shared.charge_bytes;
}

/* After a new name, user or cgroup, work goes to a new charge. After its exit a task may have no id
 * left to describe one with. */
static __always_inline int still_describes(const struct charge *charge,
					   const struct task_struct *task)
{
	const __u64 *comm = (const __u64 *)task->comm;

	return charge->flags & CHARGE_THREAD_EXITED ||
	       (charge->comm[0] == comm[0] && charge->comm[1] == comm[1] &&
		charge->credentials == (__u64)task->real_cred &&
		charge->cgroups == (__u64)task->cgroups);
}

/* Returns the new charge's position. Global, so that it is verified once and not for each path that
 * leads here. Two CPUs may take one way at once; the loser's task just gets a second charge later.
 */
__noinline int open_charge(__u32 epoch, __u32 way)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	struct bucket *bucket =
		bpf_map_lookup_elem(&buckets, &(__u32){(__u32)task->pid % INDEX_SIZE});
	__u64 number = shared.cpu_count + __sync_fetch_and_add(&shared.used[epoch % 2], 1);

	if (number >= (__u64)shared.chunks_per_half * shared.charges_per_chunk)
		return (int)position_of(epoch, bpf_get_smp_processor_id());

	__u32 position = position_of(epoch, (__u32)number);
	struct charge *charge = charge_at(position);

	if (charge && bucket) {
		describe(charge, task);
		bucket->ways[way % INDEX_WAYS] = (__u64)epoch << 32 | position;
	}
	return (int)position;
}

static __always_inline __u32 find_position(const struct task_struct *task, __u32 epoch)
{
	__u32 tid = task->pid, way = tid / INDEX_SIZE;
	const struct bucket *bucket = bpf_map_lookup_elem(&buckets, &(__u32){tid % INDEX_SIZE});

	for (__u32 i = 0; bucket && i < INDEX_WAYS; i++) {
		__u64 entry = bucket->ways[i];
		const struct charge *known = entry >> 32 == epoch ? charge_at((__u32)entry) : NULL;

		if (known && known->host_tid != tid)
			continue;
		if (known && known->start_ns == task->start_boottime &&
		    still_describes(known, task))
			return (__u32)entry;
		way = i;
		break;
	}
	return (__u32)open_charge(epoch, way);
}

static __always_inline void charge_current(const struct cpu_state *cpu,
					   const struct task_struct *task, __u32 epoch,
					   __u64 cpu_ns)
{
	struct charge *charge = charge_at(find_position(task, epoch));

	if (!charge)
		return;
	charge->cpu_ns += cpu_ns;
	if (task->flags & PF_EXITING)
		charge->flags |= CHARGE_THREAD_EXITED |
				 (task->signal->live.counter ? 0 : CHARGE_PROCESS_EXITED);
	for (__u32 word = 0; word < MAX_WORDS && word < shared.word_count; word++)
		charge->words[word] += cpu->gained[word];
}

/* Global for the same reason. */
__noinline int is_out_of_reach(void)
{
	return !may_trace(&shared.user, bpf_get_current_task_btf());
}

static __always_inline void introduce(const struct task_struct *task)
{
	find_namespace(task, &shared.own_level, &shared.own_namespace);
	find_user(task, &shared.user);
	shared.own_host_pid = task->tgid;
	shared.own_exec_id = task->self_exec_id;
	shared.root_cgroup_id = task->nsproxy->cgroup_ns->root_cset->dfl_cgrp->kn->id;
}

/* Calls are what costs here, with today's mitigations. So a group's enabled time, which is read
 * anyway, serves as the clock, and the real one is read only on a CPU that has no live counters. */
static __always_inline __u64 time_passed(struct cpu_state *cpu, __u64 enabled_ns)
{
	__u64 before = cpu->last_ns;

	cpu->last_ns = enabled_ns ? before + enabled_ns : bpf_ktime_get_ns();
	return cpu->last_ns > before ? cpu->last_ns - before : 0;
}

static __always_inline int account(struct cpu_state *cpu,
				   const struct bpf_raw_tracepoint_args *context)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	__u64 figures[FIGURES] = {0}, word = context->args[0];

	if (shared.wants_figures) {
		read_figures(cpu, task, figures);
		/* Only sched_switch starts with a truth value. */
		if (word <= 1)
			note_next(cpu, context);
	}

	__u64 enabled_ns = read_counters(cpu, figures), cpu_ns = time_passed(cpu, enabled_ns);

	if (task->pid)
		cpu->busy_ns += cpu_ns;
	if (task->pid && !(shared.user.confined && is_out_of_reach()))
		charge_current(cpu, task, shared.epoch - (word == RUN_FLUSH), cpu_ns);
	if (word != RUN_FLUSH)
		return FLUSH_DONE;
	cpu->last_ns = bpf_ktime_get_ns();
	return enabled_ns ? FLUSH_DONE : FLUSH_STALLED;
}

SEC("raw_tp")
int on_event(struct bpf_raw_tracepoint_args *context)
{
	struct cpu_state *cpu = bpf_map_lookup_elem(&cpus, &(__u32){0});

	if (context->args[0] == RUN_INTRODUCE) {
		introduce(bpf_get_current_task_btf());
		return 0;
	}
	/* A flush is an interrupt, and can come in the middle of an exit's or a rename's call. */
	if (!cpu || *(volatile __u32 *)&cpu->busy)
		return FLUSH_BUSY;
	if (!shared.counting)
		return FLUSH_DONE;
	*(volatile __u32 *)&cpu->busy = 1;
	cpu->began_ns = ++cpu->calls % TIMED_EVERY ? 0 : bpf_ktime_get_ns();

	int result = account(cpu, context);

	if (cpu->began_ns)
		__sync_fetch_and_add(&shared.spent_ns,
				     TIMED_EVERY * (bpf_ktime_get_ns() - cpu->began_ns));
	*(volatile __u32 *)&cpu->busy = 0;
	return result;
}
