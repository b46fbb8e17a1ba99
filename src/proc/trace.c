/* Holds a command's processes still whenever they have new code, so that probes are in place before
 * it runs. Nothing in them is changed, so if pmutop dies they simply go on. */
#include "trace.h"

#include <elf.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "pmutop/base/sysfile.h"

enum { LOADER_BYTES = 1 << 20, SYSCALL_STOP = SIGTRAP | 0x80 };

int command_trace(struct command *command)
{
	long options = PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
		       PTRACE_O_TRACECLONE | PTRACE_O_TRACESYSGOOD;

	if (!command->traced && ptrace(PTRACE_SEIZE, command->pid, 0L, options))
		return -errno;
	command->traced = true;
	return 0;
}

/* Where its dynamic loader is, or 0 for a static program. */
static uint64_t loader_address(struct command *command, pid_t pid)
{
	uint64_t pairs[64][2] = {0};

	command->ran_unheld |= sysfile_read((char *)pairs, sizeof pairs, "/proc/%d/auxv", pid) < 0;
	for (size_t i = 0; i < ARRAY_SIZE(pairs) && pairs[i][0]; i++)
		if (pairs[i][0] == AT_BASE)
			return pairs[i][1];
	return 0;
}

static struct loading *find_loading(struct command *command, pid_t pid)
{
	vec_each(loading, &command->loading)
		if (loading->pid == pid)
			return loading;
	return NULL;
}

static void announce(const struct command *command, pid_t pid, bool replaced)
{
	if (command->on_code)
		command->on_code(command->on_code_context, pid, replaced);
}

static void end_loading(struct command *command, pid_t pid)
{
	const struct loading *loading = find_loading(command, pid);
	size_t index = loading ? (size_t)(loading - command->loading.items) : 0;

	if (loading)
		vec_remove(&command->loading, index);
}

/* System calls stop it only until the first that is not the loader's. The loader always makes
 * another after it has mapped a library, before any of that runs. */
static void watch_loader(struct command *command, struct loading *loading)
{
	struct __ptrace_syscall_info info = {0};
	pid_t pid = loading->pid;

	if (ptrace(PTRACE_GET_SYSCALL_INFO, pid, sizeof info, &info) > 0 &&
	    info.op != PTRACE_SYSCALL_INFO_ENTRY)
		return;
	if (loading->has_mapped)
		announce(command, pid, false);
	loading->has_mapped = (info.entry.nr == SYS_mmap || info.entry.nr == SYS_mprotect) &&
			      info.entry.args[2] & PROT_EXEC;
	if (info.instruction_pointer - loading->loader >= LOADER_BYTES)
		end_loading(command, pid);
}

void trace_resume(struct command *command, pid_t tid, int status)
{
	int event = status >> 16, signal = WSTOPSIG(status);

	if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) {
		ptrace(PTRACE_LISTEN, tid, 0L, 0L); /* it is meant to be stopped */
		return;
	}
	if (event == PTRACE_EVENT_STOP && proc_owner_of(tid) == tid) {
		announce(command, tid, false);
	} else if (event == PTRACE_EVENT_EXEC) {
		const struct loading loading = {.pid = tid, .loader = loader_address(command, tid)};

		end_loading(command, tid);
		if (loading.loader && command->on_code)
			vec_push(&command->loading, loading);
		announce(command, tid, true);
	} else if (signal == SYSCALL_STOP && find_loading(command, tid)) {
		watch_loader(command, find_loading(command, tid));
	}
	ptrace(find_loading(command, tid) ? PTRACE_SYSCALL : PTRACE_CONT, tid, 0L,
	       event || signal == SYSCALL_STOP ? 0L : (long)signal);
}
