/* The fields of the kernel's structures that our BPF programs read. libbpf finds their offsets in
 * the running kernel's BTF, so no vmlinux.h is needed. */
#pragma once

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#define PF_EXITING 4

/* Read whole, and the same on every 64-bit kernel. */
struct upid {
	__u32 nr;
	__u64 ns;
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct pid {
	unsigned level;
	struct upid numbers[1];
};

struct kernfs_node {
	const char *name;
	__u64 id;
};

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
};

struct cgroup {
	struct cgroup_subsys_state self;
	struct kernfs_node *kn;
};

struct css_set {
	struct cgroup *dfl_cgrp;
};

struct cgroup_namespace {
	struct css_set *root_cset;
};

struct nsproxy {
	struct cgroup_namespace *cgroup_ns;
};

typedef struct {
	unsigned val;
} kuid_t;

typedef struct {
	int counter;
} atomic_t;

struct cred {
	kuid_t euid;
};

struct signal_struct {
	atomic_t live;
};

struct thread_info {
	__u32 status;
};

struct task_struct {
	struct thread_info thread_info;
	unsigned flags;
	int pid, tgid;
	struct task_struct *real_parent, *group_leader;
	struct pid *thread_pid;
	__u64 utime, stime, start_boottime, self_exec_id;
	unsigned long nvcsw, nivcsw;
	const struct cred *real_cred;
	char comm[16];
	struct nsproxy *nsproxy;
	struct signal_struct *signal;
	struct css_set *cgroups;
};

#pragma clang attribute pop

static __always_inline struct upid upid_at(const struct pid *pid, __u32 level)
{
	const char *numbers = (const char *)pid + bpf_core_field_offset(struct pid, numbers);
	struct upid upid = {0};

	bpf_probe_read_kernel(&upid, sizeof upid, numbers + level * sizeof upid);
	return upid;
}

static __always_inline void find_namespace(const struct task_struct *task, __u32 *level,
					   __u64 *namespace)
{
	const struct pid *pid = BPF_CORE_READ(task, thread_pid);

	*level = BPF_CORE_READ(pid, level);
	*namespace = upid_at(pid, *level).ns;
}

/* The task's id in that PID namespace, or 0. */
static __always_inline __u32 namespace_id(const struct task_struct *task, __u32 level,
					  __u64 namespace)
{
	if (!level)
		return BPF_CORE_READ(task, pid);

	const struct pid *pid = BPF_CORE_READ(task, thread_pid);

	if (BPF_CORE_READ(pid, level) < level)
		return 0;

	struct upid upid = upid_at(pid, level);

	return upid.ns == namespace ? upid.nr : 0;
}
