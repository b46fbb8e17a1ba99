#pragma once

#include "host.h"

/* Runs the kernels on each kind of core and prints what the counters made of them. Returns whether
 * every event that could be tried gave the known answer. */
bool self_test(const struct host *host);
