#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "pmutop/base/diag.h"

#define NO_USER ((uid_t)-1)

/* The login name, or else the number; NULL for NO_USER. It lasts until users_forget(). */
const char *user_name(uid_t uid);
/* Reads a login name or a number. Returns 0 or -EINVAL. */
int user_find(uid_t *uid, const char *text, struct diag *diag);
/* Likewise, but only among the names seen so far. */
bool user_recall(uid_t *uid, const char *text);
/* For a recording, whose users are another machine's. */
void user_remember(uid_t uid, const char *name);
void users_forget(void);
