/* A process's status, through libproc2. No other file includes it. */
#include <libproc2/pids.h>

#include "pmutop/proc/procfs.h"

enum {
	PPID,
	UID,
	START,
	THREADS,
	STATE,
	MINOR,
	MAJOR,
	USER,
	SYSTEM,
	REAPED,
	ITEM_COUNT = REAPED + 4
};

static struct pids_info *reader;

static const struct pids_result *select_process(pid_t pid)
{
	static enum pids_item items[ITEM_COUNT] = {
		PIDS_ID_PPID,	    PIDS_ID_EUID,   PIDS_TICS_BEGAN, PIDS_NLWP,
		PIDS_STATE,	    PIDS_FLT_MIN,   PIDS_FLT_MAJ,    PIDS_TICS_USER,
		PIDS_TICS_SYSTEM,   PIDS_FLT_MIN_C, PIDS_FLT_MAJ_C,  PIDS_TICS_USER_C,
		PIDS_TICS_SYSTEM_C,
	};
	unsigned id = (unsigned)pid;

	if (!reader && procps_pids_new(&reader, items, ITEM_COUNT) < 0)
		return NULL;

	const struct pids_fetch *fetched = procps_pids_select(reader, &id, 1, PIDS_SELECT_PID);

	/* PIDS_VAL changed its arguments in 4.0.5, so results are read directly. */
	return fetched && fetched->counts->total ? fetched->stacks[0]->head : NULL;
}

bool proc_read_process(struct task_status *status, pid_t pid, bool reaped)
{
	const struct pids_result *found = select_process(pid);

	/* The library's escaping of names differs by version and cannot be undone. */
	if (!found || !proc_read_name(status->comm, pid))
		return false;

	const struct pids_result *totals = &found[reaped ? REAPED : MINOR];
	uint64_t *figures = status->figures;

	status->ppid = found[PPID].result.s_int;
	status->uid = found[UID].result.u_int;
	status->start = found[START].result.ull_int;
	status->thread_count = found[THREADS].result.s_int;
	status->zombie = (found[STATE].result.s_ch == 'Z' || found[STATE].result.s_ch == 'X') &&
			 status->thread_count <= 1;
	figures[OS_MINOR_FAULTS] = totals[0].result.ul_int;
	figures[OS_MAJOR_FAULTS] = totals[MAJOR - MINOR].result.ul_int;
	figures[OS_PAGE_FAULTS] = figures[OS_MINOR_FAULTS] + figures[OS_MAJOR_FAULTS];
	figures[OS_USER_TIME] = totals[USER - MINOR].result.ull_int * proc_ns_per_tick();
	figures[OS_SYSTEM_TIME] = totals[SYSTEM - MINOR].result.ull_int * proc_ns_per_tick();
	return true;
}

void proc_release_reader(void)
{
	if (reader)
		procps_pids_unref(&reader);
}
