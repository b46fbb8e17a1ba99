/* What the monitor has running inside processes: the probes of insn: events, and a pane. */
#pragma once

#include "host.h"
#include "pmutop/collect/collector.h"
#include "pmutop/inspect/sites.h"

struct inside {
	const struct host *host;
	struct status *status;

	struct plan *plan;
	struct sites *sites;
	id_list site_pids;
	bool detached;
	const struct sink *marked_sink;
	VEC(size_t) site_slots; /* for each mnemonic */

	struct inspector *pane;
	id_list pane_pids;
	struct findings findings;
};

/* Checks that the plan's insn: events can be counted on @scope. Returns 0 or -errno. */
int inside_check_plan(const struct plan *plan, const struct scope *scope, bool has_command,
		      struct diag *diag);
/* Places the probes that @plan needs, in place of any others; NULL needs none. */
int inside_place_probes(struct inside *inside, struct plan *plan, const struct scope *scope,
			struct diag *diag);
/* Opens the settings' pane on @pid, or on the scope's command, in place of any other. */
void inside_open_pane(struct inside *inside, const struct settings *settings, pid_t pid,
		      const struct scope *scope);
static inline bool inside_is_active(const struct inside *inside)
{
	return inside->sites || inside->pane;
}
void inside_pump(struct inside *inside);
/* Sends the probes' counts, and brings the pane and the notices up to date. */
void inside_tick(struct inside *inside, const struct scope *scope, const struct sink *sink);
/* A sink that passes deltas on to @sink, with a gap for probes that have been taken off. */
struct sink inside_marking_sink(struct inside *inside, const struct sink *sink);
void inside_rest_pane(struct inside *inside);
void inside_free(struct inside *inside);
