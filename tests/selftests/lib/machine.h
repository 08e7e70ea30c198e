/* SPDX-License-Identifier: GPL-2.0 */
/* The machine under test: its files, its log, the books and the lab's model. */
#ifndef MACHINE_H
#define MACHINE_H

#include <limits.h>
#include <sys/prctl.h>
#include <time.h>

#include "cpu.h"
#include "harness.h"
#include "pmulab.h"

#define PMU_DIR		"/sys/bus/event_source/devices/pebs"
#define BUDGET		"/sys/module/pebs/parameters/budget"
#define FLUSH_MS	"/sys/module/pebs/parameters/flush_ms"
#define PARANOID	"/proc/sys/kernel/perf_event_paranoid"
#define WATCHDOG	"/proc/sys/kernel/nmi_watchdog"
#define CPU_TIME_MAX	"/proc/sys/kernel/perf_cpu_time_max_percent"
#define MAX_SAMPLE_RATE	"/proc/sys/kernel/perf_event_max_sample_rate"
#define TAINTED		"/proc/sys/kernel/tainted"

#define NO_NUMBER	LLONG_MIN
#define MS		1000000LL	/* in nanoseconds */

/* Return: the first line, in a buffer that the next call reuses; or NULL. */
const char *read_line(const char *format, ...) PRINTF_LIKE(1);
long long read_number(const char *path);
int try_write(const char *path, const char *text);
int try_write_number(const char *path, long long value);
void write_number(const char *path, long long value);

/* The books of all CPUs, counted from the last books_mark() if there was one. */
long long book(const char *name);
void books_mark(void);
long long cpu_book(int cpu, const char *name);

static inline long long model(enum pmulab_total what)
{
	return pmulab_total(PMULAB_ALL_CPUS, what);
}

void clear_faults(void);
/* For a test that goes by PMULAB_EVENTS, which would include the watchdog's cycles. */
void stop_watchdog(void);
/* The settings above; restoring them also clears the faults. */
void save_machine(void);
void restore_machine(void);
/* Return: why no event can be opened here, or NULL. */
const char *obstacle(void);

/* The back end in use. tests/skips.py says which the lab must get. */
bool is_exclusive(void);
bool is_shared(void);
bool kernel_before(int major, int minor);
/* The name of the kernel's own PMU for CPU 0. */
const char *native_pmu(void);

int nr_cpus(void);
void pin_to(int cpu);
void unpin(void);
void switch_out(void);
int set_online(int cpu, bool online);
long long now_on(clockid_t clock);
void become_nobody(void);
/* The kernel's memory that is in use and cannot be reclaimed. */
long slab_kb(void);

#define CGROUP		"/sys/fs/cgroup/pebs-selftest"

/* Return: its directory. The harness removes it. The test is skipped without cgroups. */
int make_cgroup(void);
void join_cgroup(void);

bool has_exited(pid_t child);
void reap(pid_t child);

/* Whether the kernel has logged @text since log_mark(). */
void log_mark(void);
int log_count(const char *text);

/* The path in an environment variable; the test is skipped without one. */
const char *module_path(const char *variable);
const char *workload_path(void);
int load_with(const char *path, const char *parameters);
int load_module(const char *path);
int unload_module(const char *name);
/* The file in PEBS_KO, with the parameters in PEBS_PARAMS. */
int load_pebs(void);
void reload_pebs(void);

#endif /* MACHINE_H */
