/* What the kernel lets this process count, found by trying, and what to do about the rest. */
#pragma once

#include "pmutop/pmu/group.h"

struct access {
	int software; /* 0 or the -errno from counting our own user-mode time */
	int hardware; /* likewise for instructions or cycles */
	bool kernel_mode, whole_cpus, inherit_threads;
	long paranoid;
};

void access_probe(struct access *access, const struct machine *machine);

/* Each gives one line with the cause and the narrowest fix, or returns false if all is well. */
bool access_explain_software(const struct access *access, struct diag *diag);
bool access_explain_hardware(const struct access *access, const struct machine *machine,
			     struct diag *diag);
bool access_explain_kernel_mode(const struct access *access, struct diag *diag);
