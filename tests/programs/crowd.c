/* Loads for the benchmark.
 *
 *   crowd processes|threads N   N sleepers, of which another 1% wakes each second
 *   crowd getppid ROUNDS        prints the nanoseconds per system call
 *   crowd pingpong ROUNDS       two threads on one CPU that hand a byte back and forth; prints the
 *                               nanoseconds per context switch for each line on stdin */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum { CYCLE_SECONDS = 100 };

static long count;
static int there[2], back[2];
static struct timespec began;

static void *sleep_in_turn(void *number)
{
	long offset_ns = *(long *)number * 7919 % count * (CYCLE_SECONDS * 1000000000L / count);
	struct timespec due = {began.tv_sec + offset_ns / 1000000000, offset_ns % 1000000000};

	for (;; due.tv_sec += CYCLE_SECONDS)
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
	return NULL;
}

static int gather(int as_threads)
{
	long *numbers = calloc((size_t)count, sizeof *numbers);
	pthread_attr_t small;
	pthread_t thread;
	int failed = !numbers;

	clock_gettime(CLOCK_MONOTONIC, &began);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 17);
	for (long i = 0; !failed && i < count; i++) {
		pid_t child = as_threads ? 1 : fork();

		numbers[i] = i;
		failed = child < 0 || (as_threads &&
				       pthread_create(&thread, &small, sleep_in_turn, &numbers[i]));
		if (!child) {
			prctl(PR_SET_PDEATHSIG, SIGKILL);
			sleep_in_turn(&numbers[i]);
		}
	}
	if (!failed && puts("ready") >= 0 && !fflush(stdout))
		getchar();
	exit(failed);
}

static void *echo(void *unused)
{
	for (char byte; read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1;)
		continue;
	return unused;
}

static void print_time_each(long times)
{
	struct timespec ended;

	clock_gettime(CLOCK_MONOTONIC, &ended);
	printf("%.1f\n", ((double)(ended.tv_sec - began.tv_sec) * 1e9 +
			  (double)(ended.tv_nsec - began.tv_nsec)) /
				 (double)times);
}

static int play(void)
{
	pthread_t partner;
	cpu_set_t one;
	char byte = 0;

	CPU_ZERO(&one);
	CPU_SET(0, &one);
	if (sched_setaffinity(0, sizeof one, &one) || pipe(there) || pipe(back) ||
	    pthread_create(&partner, NULL, echo, NULL))
		return 1;
	for (puts("ready"); !fflush(stdout) && getchar() != EOF;) {
		clock_gettime(CLOCK_MONOTONIC, &began);
		for (long i = 0; i < count; i++)
			if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
				return 1;
		print_time_each(2 * count);
	}
	return 0;
}

static int call_kernel(void)
{
	clock_gettime(CLOCK_MONOTONIC, &began);
	for (long i = 0; i < count; i++)
		getppid();
	print_time_each(count);
	return 0;
}

int main(int argc, char **argv)
{
	count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
	if (count <= 0)
		return 2;
	if (!strcmp(argv[1], "getppid"))
		return call_kernel();
	return strcmp(argv[1], "pingpong") != 0 ? gather(!strcmp(argv[1], "threads")) : play();
}
