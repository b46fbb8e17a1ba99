#include "pmutop/model/settings.h"

#include <errno.h>
#include <string.h>

#include "pmutop/base/text.h"

bool settings_add_event(struct settings *settings, const char *text)
{
	size_t length = strlen(settings->events);

	if (length + strlen(text) + 2 > sizeof settings->events)
		return false;
	snprintf(settings->events + length, sizeof settings->events - length, "%s%s",
		 length ? "," : "", text);
	return true;
}

int settings_parse_delay(double *delay, const char *text, struct diag *diag)
{
	double seconds;

	if (!text_to_double(text, &seconds) || seconds < LEAST_DELAY || seconds > MOST_DELAY)
		return diag_fail(diag, -EINVAL,
				 "the delay is a number of seconds from 0.01 to 3600, not '%.40s'",
				 text);
	*delay = seconds;
	return 0;
}
