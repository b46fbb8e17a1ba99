/* The places where event names come from. Each encoder returns what event_parse() does, and
 * -ENOENT, with no message, for a name that is not its own. */
#pragma once

#include "pmutop/pmu/event.h"

/* Reads "r01b1" or "0x1b1". */
bool event_parse_raw(const char *text, uint64_t *config);

int generic_encode(struct event_code *out, const char *name);
void generic_each(event_visitor *visit, void *context);
/* Notes what is special about a software event, however it was spelled. */
void generic_classify(struct event_code *code);

/* "pmu/term=value,.../", with the slashes. */
int sysfs_encode_terms(struct event_code *out, const char *text, const struct machine *machine,
		       const struct core_kind *kind, struct diag *diag);
/* A bare name from the core PMU's events folder, such as "slots". */
int sysfs_encode_alias(struct event_code *out, const char *name, const struct machine *machine,
		       const struct core_kind *kind, struct diag *diag);
void sysfs_each(const struct machine *machine, const struct core_kind *kind, event_visitor *visit,
		void *context);

int tracepoint_encode(struct event_code *out, const char *name, struct diag *diag);

int vendor_encode(struct event_code *out, const char *name, const struct core_kind *kind);
void vendor_each(event_visitor *visit, void *context);
/* libpfm's description of the vendor's event @name, or "". */
const char *vendor_describe(const char *name);
