#include "pmutop/model/settings.h"

#include <errno.h>

#include "pmutop/base/text.h"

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
