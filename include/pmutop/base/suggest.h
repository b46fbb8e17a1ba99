/* Finds the known names nearest to a mistyped one. Letter case and ".:-_" make no difference. */
#pragma once

#include "pmutop/base/diag.h"

enum { SUGGEST_MOST = 3, SUGGEST_NAME_SIZE = 128 };

struct suggester {
	const char *typed; /* set this and zero the rest */
	int count;
	struct {
		char name[SUGGEST_NAME_SIZE];
		int distance;
	} best[SUGGEST_MOST];
};

void suggest_offer(struct suggester *suggester, const char *name);
/* Appends "; did you mean 'PREFIXa' or 'PREFIXb'?" if any offer was near. Returns how many were. */
int suggest_append(const struct suggester *suggester, const char *prefix, struct diag *diag);
/* The index of @typed among @count @names, in any letter case, or -EINVAL and a message that calls
 * it an unknown @what and gives the nearest name, or else all of them. */
int suggest_choose(const char *typed, const char *const *names, size_t count, const char *what,
		   struct diag *diag);
