/* The limit on open descriptors, which counters need more of than most shells allow. */
#pragma once

#include <stddef.h>

/* Raises the soft limit to the hard one. */
void limits_raise(void);
/* Puts back the limit that we started with, for a launched command. */
void limits_restore(void);
/* How many more descriptors counters may take, leaving some spare for files. */
size_t limits_free_descriptors(void);
