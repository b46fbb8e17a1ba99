/* Shared between our BPF programs and their loaders. */
#pragma once

#include <linux/types.h>

/* Who runs pmutop. The loader sets .confined if its capabilities are only lent. */
struct user {
	__u32 confined, uid, gid;
};
