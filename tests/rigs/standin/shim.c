/*
 * LD_PRELOAD shim that gives perf_event_open() a stand-in core PMU.
 *
 * A hardware event (type, config) is opened as the readahead() tracepoint,
 * filtered on offset == config and count == type. The kernel still does the
 * grouping, inheritance, permission checks and counting; fire.c makes the calls.
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_FDS = 1 << 20, ATOM_PMU_TYPE = 40, CORE_CPU = 0, ATOM_CPU = 1 };

struct group {
	unsigned char general; /* general-purpose counters taken */
	unsigned char pmu;     /* 0 until a hardware event joins */
};

static struct group groups[MAX_FDS];
static long (*real_syscall)(long, ...);

static long setting(const char *name)
{
	const char *value = getenv(name);
	return value ? atol(value) : 0;
}

static long refuse(int error)
{
	errno = error;
	return -1;
}

static long cpu_of(unsigned pmu)
{
	return pmu == ATOM_PMU_TYPE ? ATOM_CPU : CORE_CPU;
}

static bool has_fixed_counter(unsigned type, __u64 config)
{
	if (!setting("STANDIN_FIXED"))
		return false;
	if (type == PERF_TYPE_HARDWARE)
		return config == PERF_COUNT_HW_CPU_CYCLES || config == PERF_COUNT_HW_INSTRUCTIONS ||
		       config == PERF_COUNT_HW_REF_CPU_CYCLES;
	/* Event select 0 holds the pseudo-events: reference cycles, slots, top-down metrics. */
	return type == PERF_TYPE_RAW && (config == 0xc0 || config == 0x3c || !(config & 0xff));
}

/* Closing a tracepoint's last event takes some 70 ms, which a hardware event does not. */
static void keep_tracepoint_on(void)
{
	static long fd = -1;
	struct perf_event_attr attr = {.type = PERF_TYPE_TRACEPOINT,
				       .size = sizeof attr,
				       .config = setting("STANDIN_TRACEPOINT"),
				       .disabled = 1};

	if (fd < 0)
		fd = real_syscall(SYS_perf_event_open, &attr, 0L, -1L, -1L, PERF_FLAG_FD_CLOEXEC);
}

static long open_event(const struct perf_event_attr *wanted, long pid, long cpu, int leader,
		       long flags)
{
	bool generic = wanted->type == PERF_TYPE_HARDWARE || wanted->type == PERF_TYPE_HW_CACHE;
	bool hybrid = setting("STANDIN_HYBRID");
	unsigned pmu = !generic ? wanted->type : wanted->config >> 32 ?: PERF_TYPE_RAW;
	bool joins = leader >= 0 && leader < MAX_FDS;
	struct group group = joins ? groups[leader] : (struct group){0};

	if (pmu != PERF_TYPE_RAW && !(hybrid && pmu == ATOM_PMU_TYPE)) {
		if (hybrid && group.pmu && cpu < 0)
			cpu = cpu_of(group.pmu);
		long fd = real_syscall(SYS_perf_event_open, wanted, pid, cpu, leader, flags);
		if (fd >= 0 && fd < MAX_FDS)
			groups[fd] = (struct group){0};
		return fd;
	}
	if (!setting("STANDIN_COUNTERS") || (hybrid && cpu >= 0 && cpu != cpu_of(pmu)))
		return refuse(ENOENT);
	if (hybrid) /* enabled, but not running, while the task is on the other kind of core */
		cpu = cpu_of(pmu);

	unsigned type = generic ? wanted->type : PERF_TYPE_RAW;
	__u64 config = generic ? wanted->config & 0xffffffff : wanted->config;
	if (type == PERF_TYPE_RAW) /* the kernel drops the USR, OS, INT and EN bits */
		config &= ~0x530000ULL;

	group.general += !has_fixed_counter(type, config);
	if (group.general > setting("STANDIN_COUNTERS") || (group.pmu && group.pmu != pmu))
		return refuse(EINVAL);
	group.pmu = pmu;

	struct perf_event_attr attr = {0};
	size_t size = wanted->size ?: PERF_ATTR_SIZE_VER0;
	memcpy(&attr, wanted, size < sizeof attr ? size : sizeof attr);
	attr.size = sizeof attr;
	attr.type = PERF_TYPE_TRACEPOINT;
	attr.config = setting("STANDIN_TRACEPOINT");
	attr.config1 = attr.config2 = 0;
	attr.precise_ip = 0;

	keep_tracepoint_on();
	int fd = (int)real_syscall(SYS_perf_event_open, &attr, pid, cpu, leader, flags);
	if (fd < 0)
		return fd;

	char filter[96];
	snprintf(filter, sizeof filter, "offset == %llu && count == %u", config, type);
	if (fd >= MAX_FDS || ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter) < 0) {
		int error = fd >= MAX_FDS ? EMFILE : errno;
		close(fd);
		return refuse(error);
	}
	groups[joins ? leader : fd] = group;
	return fd;
}

long syscall(long number, ...)
{
	long arg[6];
	va_list list;

	va_start(list, number);
	for (int i = 0; i < 6; i++)
		arg[i] = va_arg(list, long);
	va_end(list);

	if (!real_syscall)
		real_syscall = dlsym(RTLD_NEXT, "syscall");
	if (number == SYS_perf_event_open && arg[0])
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): syscall() passes pointers so */
		return open_event((void *)arg[0], (int)arg[1], (int)arg[2], (int)arg[3], arg[4]);
	return real_syscall(number, arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]);
}
