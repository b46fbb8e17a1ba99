/* Small loops whose instructions, operations, misses and mispredictions are known in advance. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum kernel_kind { KERNEL_INSTRUCTIONS, KERNEL_FLOPS, KERNEL_CHASE, KERNEL_BRANCHES };

struct kernel {
	const char *title;
	enum kernel_kind kind;
	const char *part; /* for FLOPs: the CPU file's quantity for this width */
	double per_round; /* instructions, operations, misses or mispredictions */
	void (*run)(uint64_t rounds, const void *memory);
	bool (*is_supported)(void); /* NULL if it always is */
};

extern const struct kernel kernels[];
extern const size_t kernel_count;

/* A random cycle of pointers, much larger than the caches, for KERNEL_CHASE. The caller frees it.
 */
void *kernel_make_chain(void);
