#pragma once

#include <bpf/btf.h>

/* Writes to @fd the part of the kernel's type information that a program with the types @own can
 * refer to. Left to itself, libbpf holds two copies of all of it, some 12 MB, and searches them.
 * Returns whether it could. */
bool excerpt_kernel_types(int fd, const struct btf *own);
