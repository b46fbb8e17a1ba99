/* Takes the place of this folder in a build without libbpf. */
#include "pmutop/collect/collector.h"

bool collector_bpf_seems_usable(const struct access *access, struct diag *diag)
{
	(void)access;
	diag_set(diag,
		 "this pmutop was built without BPF; rebuild it with libbpf, clang and bpftool");
	return false;
}

struct collector *collector_new_bpf(const struct scope *scope, const struct access *access,
				    struct diag *diag)
{
	(void)scope;
	collector_bpf_seems_usable(access, diag);
	return NULL;
}
