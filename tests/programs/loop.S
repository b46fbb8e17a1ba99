// Exactly 100,000,005 instructions on arm64. With a C library the count would depend on the
// environment, to which perf adds.
	.globl _start
_start:
	movz x0, #0xf080
	movk x0, #0x2fa, lsl 16
1:	subs x0, x0, #1
	b.ne 1b
	mov x0, #0
	mov x8, #93
	svc #0
