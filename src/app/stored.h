/* What the dashboard keeps in the configuration folder: its settings, and picked events as sets. */
#pragma once

#include "host.h"

/* Fills in what the command line left open, and gives the stored set's index in *@set, or -1.
 * Returns 0, also if there is no file; or -EINVAL with "FILE:LINE: cause" and no change. */
int stored_load_settings(struct settings *settings, int *set, const struct options *options,
			 const struct catalog *catalog, struct diag *diag);

/* Both return 0 or -errno, and either way put a line for the user in @diag. */
int stored_save_settings(const struct settings *settings, const struct catalog *catalog,
			 struct diag *diag);
/* Writes the ad hoc set @events under @name and adds it to @catalog. Returns its index. */
int stored_save_set(struct catalog *catalog, const struct set *events, const char *name,
		    struct diag *diag);
