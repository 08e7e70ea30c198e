// SPDX-License-Identifier: GPL-2.0
/*
 * Opening an event before perf does.  perf answers a refusal by dropping one
 * feature after another and then guessing; the first errno says more.
 */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cmd/host.h"
#include "cmd/record.h"
#include "util/diag.h"

/* The first line of a PMU's file, or NULL. */
static char *pmu_read(const char *pmu, const char *dir, const char *name,
		      char line[LINE_ROOM])
{
	char *path = easprintf(PMU_DIR "%s/%s/%s", pmu, dir, name);

	line = read_line(path, line);
	free(path);
	return line;
}

bool pmu_has(const char *pmu, const char *dir, const char *name)
{
	char line[LINE_ROOM];

	return pmu_read(pmu, dir, name, line);
}

/* The kernel's core PMUs, in the order of enum pebs_kind, and then NULL. */
const char *const *kernel_pmus(void)
{
	static const char *const single[] = { "cpu", NULL };
	static const char *const hybrid[] = { "cpu_core", "cpu_atom", "cpu_lowpower", NULL };

	return pmu_has(hybrid[0], ".", "type") ? hybrid : single;
}

/* @format is like "config1:0-15".  Only a field's first run of bits is set. */
static void set_field(struct perf_event_attr *attr, const char *format, u64 value)
{
	__u64 *word = starts_with(format, "config:") ? &attr->config :
		      starts_with(format, "config1:") ? &attr->config1 : &attr->config2;
	const char *bits = strchr(format, ':');
	char *end;
	u64 first = strtoul(bits ? bits + 1 : format, &end, 10) % 64;
	u64 last = *end == '-' ? strtoul(end + 1, NULL, 10) % 64 : first;
	u64 mask = (U64_MAX >> (63 - last)) & (U64_MAX << first);

	*word = (*word & ~mask) | (value << first & mask);
}

/* Terms that are not the PMU's are perf's own, or for perf to complain of. */
static void set_terms(struct perf_event_attr *attr, const char *pmu, const char *terms)
{
	char *copy = estrdup(terms), *rest = copy, *value, line[LINE_ROOM];

	while ((value = strsep(&rest, ","))) {
		const char *name = strsep(&value, "=");
		u64 n = value ? strtoull(value, NULL, 0) : 1;

		if (pmu_read(pmu, "format", name, line))
			set_field(attr, line, n);
		else if (!value && pmu_read(pmu, "events", name, line))
			set_terms(attr, pmu, line);
		else if (!strcmp(name, "period"))
			attr->sample_period = n;
		else if (!strcmp(name, "config"))
			attr->config = n;
	}
	free(copy);
}

/* The module logs why it refuses.  Returns NULL if we may not read that. */
static char *logged_reason(void)
{
	int fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char *mark = easprintf("for pid %d: ", getpid()), *reason = NULL, *found;
	char entry[8192];
	ssize_t size;

	while ((size = read(fd, entry, sizeof(entry) - 1)) > 0 || errno == EPIPE) {
		entry[size > 0 ? size : 0] = '\0';
		found = strstr(entry, ";pebs: ") ? strstr(entry, mark) : NULL;
		if (found) {
			found += strlen(mark);
			free(reason);
			reason = estrndup(found, strcspn(found, "\n"));
		}
	}
	if (fd >= 0)
		close(fd);
	free(mark);
	return reason;
}

static __noreturn void refuse(const struct event_setup *setup, const char *event,
			      const char *pmu, int error)
{
	long paranoid = read_number(PARANOID_PATH, 0), allowed = setup->pid < 0 ? 0 : 2;
	bool is_module = !strcmp(pmu, "pebs");
	char *reason = is_module ? logged_reason() : NULL;

	if (reason)
		die("cannot record %s: %s", event, reason);
	if (error == EACCES && paranoid > allowed && !is_privileged())
		die("cannot record %s: kernel.perf_event_paranoid is %ld; be root, or make it %ld",
		    event, paranoid, allowed);
	if (error == EACCES && setup->pid > 0)
		die("cannot record process %d: this user may not trace it", setup->pid);
	if (error == ESRCH)
		die("cannot record process %d: there is no such process", setup->pid);
	if (error == EBUSY && read_number("/proc/sys/kernel/nmi_watchdog", 0))
		die("cannot record %s: the watchdog has the counters; set kernel.nmi_watchdog=0",
		    event);
	if (error == EBUSY)
		die("cannot record %s: another user of the PMU holds the counters", event);
	die("cannot record %s: the %s PMU refuses it (%s); %s", event, pmu, strerror(error),
	    is_module ? "\"sudo dmesg | grep pebs\" says why" :
			"this CPU may be unable to sample it precisely");
}

/* Exits with the cause if the event cannot be opened. */
void pmu_try(const struct event_setup *setup, const char *event, const char *pmu,
	     const char *terms, u64 period)
{
	struct perf_event_attr attr = setup->attr;
	char line[LINE_ROOM];
	int cpu = -1, fd;

	if (setup->dry_run)
		return;
	if (!pmu_read(pmu, ".", "type", line))
		die("cannot record %s: there is no PMU called %s%s", event, pmu,
		    strcmp(pmu, "pebs") ? "" : "; the module is not loaded");
	attr.type = strtoul(line, NULL, 10);
	attr.sample_period = period;
	set_terms(&attr, pmu, terms);
	if (setup->pid < 0)
		cpu = pmu_read(pmu, ".", "cpus", line) ? (int)strtoul(line, NULL, 10) :
							 sched_getcpu();
	fd = syscall(SYS_perf_event_open, &attr, setup->pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	/* ENODATA: it needs a group leader, which perf will give it. */
	if (fd < 0 && errno != ENODATA)
		refuse(setup, event, pmu, errno);
	if (fd >= 0)
		close(fd);
}
