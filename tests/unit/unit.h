#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "pmutop/model/table.h"

void unit_register(struct CMUnitTest test);

#define TEST(name)                                                                                 \
	static void name(void **state);                                                            \
	__attribute__((constructor)) static void register_##name(void)                             \
	{                                                                                          \
		unit_register((struct CMUnitTest)cmocka_unit_test(name));                          \
	}                                                                                          \
	static void name(__attribute__((unused)) void **state)

#define assert_near(actual, expected) assert_true(is_near(actual, expected))
#define assert_contains(text, part) assert_true(contains(text, part))

bool is_near(double actual, double expected);
bool contains(const char *text, const char *part);
/* A seeded generator, so that a failure repeats. */
uint64_t next_random(uint64_t *seed, uint64_t below);

/* A set planned for a described CPU, on an imaginary PMU with so many general counters. */
struct bench {
	struct catalog catalog;
	struct machine machine;
	struct plan *plan;
	struct tally *tally;
	uint64_t words[256];
};

/* @set is a set's name, or after "-e " a list of events. */
struct bench *bench_new(const char *cpu_id, size_t counters, const char *set);
void bench_free(struct bench *bench);
/* The first group with this event on @kind. */
size_t bench_group_of(const struct bench *bench, const char *event, int kind);
void bench_set_times(struct bench *bench, size_t group, double enabled_ms, double running_ms);
void bench_set_count(struct bench *bench, size_t group, const char *event, uint64_t count);
/* Adds the words to the tally as one task's reading, and clears them. */
void bench_commit(struct bench *bench, double cpu_ms);
struct value bench_column(const struct bench *bench, const char *name, double seconds);
struct value bench_count(const struct bench *bench, const char *event);
