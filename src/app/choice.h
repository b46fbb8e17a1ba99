/* From what -p says to processes. */
#pragma once

#include "options.h"
#include "pmutop/collect/collector.h"

/* Fills the scope's ids and names, the latter in @arena. Returns 0, -EINVAL or another -errno. */
int choice_parse(struct scope *scope, const argument_list *lists, struct arena *arena,
		 struct diag *diag);
/* The living processes that the scope picks just now. */
void choice_resolve(const struct scope *scope, id_list *pids);
