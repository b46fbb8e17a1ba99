/* The list syntax of -e. */
#include <errno.h>
#include <string.h>

#include "pmutop/base/text.h"
#include "pmutop/pmu/event.h"

/* Commas between a PMU's slashes separate terms, not events. */
static size_t event_length(const char *text)
{
	bool in_terms = false;
	size_t length = 0;

	for (; text[length] && (in_terms || !strchr(",{}", text[length])); length++)
		in_terms ^= text[length] == '/';
	return length;
}

static const char *given_name(const char *text, struct arena *arena)
{
	for (const char *at = strchr(text, '/'); at; at = strchr(at + 1, ',')) {
		const char *term = at + 1 + strspn(at + 1, " ");

		if (!strncasecmp(term, "name=", strlen("name="))) {
			const char *name = term + strlen("name=");

			name += strspn(name, "'\"");

			int length = (int)strcspn(name, ",/'\"");

			return length ? arena_printf(arena, "%.*s", length, name) : text;
		}
	}
	return text;
}

static int take_event(event_list *list, const char **at, int group, struct arena *arena,
		      struct diag *diag)
{
	size_t length = event_length(*at);
	const char *text = text_trim(arena_printf(arena, "%.*s", (int)length, *at));

	if (!*text)
		return diag_fail(diag, -EINVAL,
				 (*at)[length] == '{' ? "groups cannot be nested"
						      : "an event is missing");
	vec_push(list, (struct listed_event){text, given_name(text, arena), group});
	*at += length;
	return 0;
}

static int take_group(event_list *list, const char **at, struct arena *arena, struct diag *diag)
{
	size_t first = list->count;

	do {
		(*at)++;

		int error = take_event(list, at, (int)first + 1, arena, diag);

		if (error)
			return error;
	} while (**at == ',');
	if (**at != '}')
		return diag_fail(diag, -EINVAL, "a '{' has no '}'");

	const char *modifiers = ++*at;
	int length = *modifiers == ':' ? (int)strcspn(modifiers, ",{} ") : 0;

	for (struct listed_event *event = list->items + first; event < list->items + list->count;
	     event++) {
		bool named = event->name != event->text;

		event->text = arena_printf(arena, "%s%.*s", event->text, length, modifiers);
		if (!named)
			event->name = event->text;
	}
	*at += length;
	return 0;
}

int event_list_parse(event_list *list, const char *text, struct arena *arena, struct diag *diag)
{
	const char *at = text;
	int error;

	do {
		at += strspn(at, " ");
		error = *at == '{' ? take_group(list, &at, arena, diag)
				   : take_event(list, &at, 0, arena, diag);
		at += strspn(at, " ");
		if (!error && *at && *at != ',')
			error = diag_fail(diag, -EINVAL, "expected ',' at '%.20s'", at);
	} while (!error && *at++);
	if (error)
		diag_append(diag, " in the event list '%.200s'", text);
	return error;
}
