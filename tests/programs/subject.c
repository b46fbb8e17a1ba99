/* A program to look inside, on x86-64. Usage: subject WORK ROUNDS [PAUSE-US [THREADS [HOW]]]
 *
 * WORK is paddd, rdtsc, clflush, calls, syscalls, clock or avx512. HOW is "wait" to wait for a byte
 * on stdin first, or "family" to do the work in a child and after an exec as well. A negative pause
 * is that many turns of a loop. It prints a sum
 * that depends on every round. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SEPARATE __attribute__((noinline, used))

static const char *work;
static long rounds, pause_us;
static _Atomic long sum;

SEPARATE static void add_vectors(long count)
{
#ifdef __x86_64__
	/* Five instructions in one block: two paddd and one each of the others. */
	__asm__ volatile("nop\n1: paddd %%xmm1, %%xmm0\npaddd %%xmm1, %%xmm2\nimul %%rax, "
			 "%%rax\ndec %0\njnz 1b"
			 : "+r"(count)
			 :
			 : "cc", "rax", "xmm0", "xmm2");
#endif
}

SEPARATE static long rare_instruction(void)
{
	long decoy = 0;

#ifdef __x86_64__
	/* The constant holds the bytes of both, where a probe would change it. */
	__asm__ volatile("movabs $0x38ae0f310f, %0" : "=r"(decoy));
	if (*work == 'r')
		__asm__ volatile("rdtsc" : : : "rax", "rdx");
	else if (*work == 'a')
		__asm__ volatile("vpaddd %%zmm0, %%zmm0, %%zmm0" : : : "xmm0");
	else
		__asm__ volatile("clflush %0" : : "m"(rounds));
#endif
	return decoy;
}

SEPARATE static void leaf(long round)
{
	sum += round;
}

SEPARATE static void often(long round)
{
	for (int i = 0; i < 3; i++)
		leaf(round);
	sum++;
}

SEPARATE static void seldom(long round)
{
	leaf(round);
	usleep((unsigned)pause_us);
	sum++;
}

static void do_round(long round)
{
	struct timespec now;

	if (!strcmp(work, "calls")) {
		often(round);
		seldom(round);
		return;
	}
	if (!strcmp(work, "syscalls"))
		sum += (getppid() > 0) + close(-1);
	else if (!strcmp(work, "clock"))
		sum += clock_gettime(CLOCK_MONOTONIC, &now);
	else
		sum += rare_instruction();
	if (pause_us > 0)
		usleep((unsigned)pause_us);
	else if (pause_us)
		add_vectors(-pause_us);
}

static void *do_work(void *unused)
{
	if (!strcmp(work, "paddd"))
		add_vectors(rounds);
	else
		for (long round = 0; round < rounds; round++)
			do_round(round);
	return unused;
}

static void do_in_threads(long count)
{
	pthread_t threads[64];
	long started = 0;

	while (started + 1 < count && started < 64)
		if (pthread_create(&threads[started++], NULL, do_work, NULL))
			exit(98);
	do_work(NULL);
	while (started)
		pthread_join(threads[--started], NULL);
}

int main(int argc, char **argv)
{
	const char *how = argc > 5 ? argv[5] : "";
	int status = 0;

	if (argc < 3)
		return 2;
	work = argv[1];
	rounds = strtol(argv[2], NULL, 10);
	pause_us = argc > 3 ? strtol(argv[3], NULL, 10) : 0;
	if (*how == 'w' && (puts("ready") < 0 || fflush(stdout) || getchar() == EOF))
		return 1;
	do_in_threads(argc > 4 ? strtol(argv[4], NULL, 10) : 1);

	pid_t child = fork();

	if (!child && *how == 'f')
		do_work(NULL);
	if (!child)
		_exit(0);
	if (child < 0 || waitpid(child, &status, 0) != child || status)
		return 97;
	printf("%ld\n", (long)sum);
	fflush(stdout);
	if (*how == 'f')
		execv(argv[0], (char *[]){argv[0], argv[1], argv[2], NULL});
	return *how == 'f';
}
