/* From what -p says to processes. */
#pragma once

#include "options.h"
#include "pmutop/collect/collector.h"

enum choice_of { CHOICE_LIVE, CHOICE_RECORDED };

/* Fills the scope's ids and names, the latter in @arena. Returns 0, -EINVAL or another -errno. */
int choice_parse(struct scope *scope, const argument_list *lists, enum choice_of of,
		 struct arena *arena, struct diag *diag);
/* The living processes that the scope picks just now. */
void choice_resolve(const struct scope *scope, id_list *pids);
