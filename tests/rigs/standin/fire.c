/*
 * A workload whose stand-in hardware counts are known exactly.
 *
 *   fire [-r ROUNDS] [-s MICROSECONDS] [-w MILLISECONDS] [-t THREADS] TYPE:CONFIG=COUNT...
 *
 * Each thread waits -w, then for each round (-r 0: for ever) counts every event COUNT
 * times and sleeps -s.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_EVENTS = 512, MAX_THREADS = 256 };

static struct {
	long type, config, count;
} events[MAX_EVENTS];
static int event_count;
static long rounds = 1, sleep_us;

static void *work(void *unused)
{
	for (long round = 0; !rounds || round < rounds; round++) {
		for (int e = 0; e < event_count; e++)
			for (long i = 0; i < events[e].count; i++)
				readahead(-1, events[e].config, events[e].type);
		if (sleep_us)
			usleep(sleep_us);
	}
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t threads[MAX_THREADS];
	long wait_ms = 0;
	int thread_count = 1;

	for (int option; (option = getopt(argc, argv, "r:s:w:t:")) != -1;) {
		switch (option) {
		case 'r':
			rounds = atol(optarg);
			break;
		case 's':
			sleep_us = atol(optarg);
			break;
		case 'w':
			wait_ms = atol(optarg);
			break;
		case 't':
			thread_count = atoi(optarg);
			break;
		default:
			return 2;
		}
	}
	if (argc - optind > MAX_EVENTS || thread_count < 1 || thread_count > MAX_THREADS) {
		fprintf(stderr, "fire: at most %d events and %d threads\n", MAX_EVENTS,
			MAX_THREADS);
		return 2;
	}
	for (; optind < argc; optind++, event_count++) {
		if (sscanf(argv[optind], "%li:%li=%li", &events[event_count].type,
			   &events[event_count].config, &events[event_count].count) != 3) {
			fprintf(stderr, "fire: expected TYPE:CONFIG=COUNT, got '%s'\n",
				argv[optind]);
			return 2;
		}
	}

	usleep(wait_ms * 1000);
	for (int i = 1; i < thread_count; i++)
		if (pthread_create(&threads[i], NULL, work, NULL))
			return 1;
	work(NULL);
	for (int i = 1; i < thread_count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
