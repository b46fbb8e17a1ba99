/* Lists the tasks of a scope whether or not they ran, as deltas with no counts. */
#pragma once

#include "pmutop/collect/collector.h"

struct lister;

/* @scope must outlive it, and have .idle set. */
struct lister *lister_new(const struct scope *scope, const struct access *access);
void lister_list(struct lister *lister, const struct sink *sink, enum delta_use use);
/* Accepts NULL. */
void lister_free(struct lister *lister);
