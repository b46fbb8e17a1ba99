#include "pmutop/proc/users.h"

#include <errno.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>

#include "pmutop/base/map.h"
#include "pmutop/base/text.h"

/* A lookup can go to a directory server, so each is made once. */
static struct map names;

const char *user_name(uid_t uid)
{
	const struct map_key key = {.low = uid};
	char *name = map_get(&names, key);

	if (name || uid == NO_USER)
		return name;

	errno = 0;

	const struct passwd *entry = getpwuid(uid);

	/* Out of descriptors, the name may still be found next time. */
	if (!entry && (errno == EMFILE || errno == ENFILE))
		return "?";
	name = entry ? xstrdup(entry->pw_name) : xasprintf("%u", uid);
	map_put(&names, key, name);
	return name;
}

bool user_recall(uid_t *uid, const char *text)
{
	uint64_t number;

	for (size_t i = 0; i < names.capacity; i++) {
		if (names.entries[i].value && !strcmp(names.entries[i].value, text)) {
			*uid = (uid_t)names.entries[i].key.low;
			return true;
		}
	}
	if (!text_to_u64(text, &number) || number >= NO_USER)
		return false;
	*uid = (uid_t)number;
	return true;
}

int user_find(uid_t *uid, const char *text, struct diag *diag)
{
	if (user_recall(uid, text))
		return 0;

	const struct passwd *entry = getpwnam(text);

	if (!entry)
		return diag_fail(diag, -EINVAL, "there is no user '%.60s'", text);
	*uid = entry->pw_uid;
	return 0;
}

void user_remember(uid_t uid, const char *name)
{
	const struct map_key key = {.low = uid};
	char *known = map_get(&names, key);

	if (known && !strcmp(known, name))
		return;
	free(known);
	map_put(&names, key, xstrdup(name));
}

void users_forget(void)
{
	map_free(&names, free);
}
