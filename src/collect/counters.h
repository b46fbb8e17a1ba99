/* All of a plan's groups on one thread or one CPU, and the deltas that are made from them. */
#pragma once

#include "pmutop/collect/sample.h"

struct counters {
	int *fds; /* one for each slot; -1 where it is not open */
	uint64_t last[];
};

/* Opens the groups that perf counts; on a CPU, those of its kind. Returns 0 or -errno. */
int counters_open(struct counters **out, const struct plan *plan,
		  const struct group_target *target);
/* Accepts NULL. */
void counters_close(struct counters *counters, const struct plan *plan);

/* A delta in the making. */
struct delta_buffer {
	const struct plan *plan;
	uint64_t *words;
	enum missing *gaps;
	double switches_unseen; /* the share of CPU time in threads whose switches are not known */
	const struct sink *sink;
};

void buffer_init(struct delta_buffer *buffer, const struct plan *plan);
void buffer_free(struct delta_buffer *buffer);
/* Takes what @counters have counted since the last call, and sets *@enabled_ns to the time that
 * their tasks ran. Returns false if a read failed; that group then has a gap. */
bool buffer_read(struct delta_buffer *buffer, struct counters *counters, uint64_t *enabled_ns);
/* Fills the groups that only /proc supplies, and with @stand_in those that it can stand in for.
 * With a @gap they get that instead. */
void buffer_take_figures(struct delta_buffer *buffer, const uint64_t *figures, bool stand_in,
			 enum missing gap);
/* Gives a gap to each of perf's groups that /proc cannot stand in for. */
void buffer_mark_gap(struct delta_buffer *buffer, enum missing reason);
/* Notes time that those groups missed, so that the row that it joins is scaled for it. */
void buffer_add_unseen(struct delta_buffer *buffer, uint64_t nanoseconds);
/* Passes the delta to the sink and empties the buffer. */
void buffer_send(struct delta_buffer *buffer, const struct task *task, uint64_t cpu_ns,
		 enum delta_use use);
void buffer_clear(struct delta_buffer *buffer);
/* Sends CPU time that no row accounts for. */
void buffer_send_unattributed(struct delta_buffer *buffer, uint64_t cpu_ns, enum delta_use use);

/* Whether /proc must supply context switches, which takes a file for each thread. */
bool plan_needs_switches(const struct plan *plan, bool stand_in);
