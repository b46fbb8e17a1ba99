/* The fields of the kernel's structures that the program reads. libbpf finds their offsets in the
 * running kernel's BTF, so no vmlinux.h is needed. */
#pragma once

#include <linux/types.h>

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

struct task_struct {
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
