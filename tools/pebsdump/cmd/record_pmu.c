// SPDX-License-Identifier: GPL-2.0
/*
 * What the kernel offers, and opening an event before perf does.  perf answers
 * a refusal by dropping one feature after another and then guessing; the first
 * errno says more.
 */
#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cmd/host.h"
#include "cmd/record.h"
#include "util/diag.h"

/* The first line of a PMU's file, in the LINE_ROOM bytes at @line; or NULL. */
char *pmu_read(const char *pmu, const char *dir, const char *name, char *line)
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

/* 0 if the kernel's PMU does not say. */
static long kernel_capability(const char *name)
{
	char *path = easprintf(PMU_DIR "%s/caps/%s", *kernel_pmus(), name);
	long value = read_number(path, 0);

	free(path);
	return value;
}

void pmu_choose(struct event_setup *setup)
{
	enum pebs_probe probe = host_probe(&setup->caps);
	const char *why = probe == PEBS_PROBE_OK || probe == PEBS_PROBE_NO_MSR ?
			  "the kernel offers no precise events" :
			  pebs_probe_text(probe, &setup->caps);

	setup->use_module = pmu_has("pebs", ".", "type");
	if (setup->use_module ||
	    (probe != PEBS_PROBE_NOT_INTEL && kernel_capability("max_precise") >= 2)) {
		/* The module borrows the LBR from the kernel's driver. */
		if (setup->attr.branch_sample_type && !kernel_capability("branches"))
			die("cannot record branch stacks: this machine's kernel offers no LBR");
		if (!setup->use_module)
			pr_notice("the pebs module is not loaded; using the kernel's own PMU");
		return;
	}
	if (!setup->options->dry_run)
		die("this machine cannot record: %s; see \"pebsdump doctor\"", why);
	pr_notice("this machine cannot record: %s; the command is for one with the module", why);
	setup->use_module = true;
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

static void set_interval(struct perf_event_attr *attr, u64 interval, bool is_frequency)
{
	attr->sample_period = interval;
	attr->freq = is_frequency;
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
		else if (!strcmp(name, "period") || !strcmp(name, "freq"))
			set_interval(attr, n, *name == 'f');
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

/* Returns 0 or an errno. */
static int open_briefly(const struct event_setup *setup, struct perf_event_attr attr,
			const char *pmu, const char *terms)
{
	char line[LINE_ROOM];
	int cpu = -1, fd;

	if (setup->options->dry_run)
		return 0;
	attr.type = pmu_read(pmu, ".", "type", line) ? strtoul(line, NULL, 10) : U32_MAX;
	set_terms(&attr, pmu, terms);
	if (setup->pid < 0)
		cpu = pmu_read(pmu, ".", "cpus", line) ? (int)strtoul(line, NULL, 10) :
							 sched_getcpu();
	fd = syscall(SYS_perf_event_open, &attr, setup->pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return errno;
	close(fd);
	return 0;
}

/* Root of a user namespace has every capability, but none that counts here. */
bool pmu_allows_raw(const struct event_setup *setup, const struct event_choice *choice)
{
	struct perf_event_attr attr = setup->attr;
	int error;

	attr.sample_type = PERF_SAMPLE_RAW;
	attr.branch_sample_type = 0;
	attr.sample_period = choice->period;
	error = open_briefly(setup, attr, choice->pmu, choice->terms);
	return error != EACCES && error != EPERM;
}

/* Exits with the cause if the event cannot be opened. */
void pmu_try(const struct event_setup *setup, const char *event, const char *pmu,
	     const char *terms)
{
	int error = open_briefly(setup, setup->attr, pmu, terms);

	if (error && !pmu_has(pmu, ".", "type"))
		die("cannot record %s: there is no PMU called %s%s", event, pmu,
		    strcmp(pmu, "pebs") ? "" : "; the module is not loaded");
	/* ENODATA: it needs a group leader, which perf will give it. */
	if (error && error != ENODATA)
		refuse(setup, event, pmu, error);
}

/* Where the perf_event controller is: in a hierarchy of its own, or else the unified one. */
static char *cgroup_root(void)
{
	FILE *mounts = setmntent("/proc/mounts", "re");
	const struct mntent *mount;
	char *root = NULL;

	while (mounts && (mount = getmntent(mounts))) {
		if ((!strcmp(mount->mnt_type, "cgroup") && hasmntopt(mount, "perf_event")) ||
		    (!strcmp(mount->mnt_type, "cgroup2") && !root)) {
			free(root);
			root = estrdup(mount->mnt_dir);
		}
	}
	if (mounts)
		endmntent(mounts);
	return root;
}

/* perf wants a path from the root of the hierarchy.  Exits if there is no such cgroup. */
const char *cgroup_for_perf(const char *path)
{
	char *root = cgroup_root(), *procs;
	const char *name = path;

	if (!root)
		die("--cgroup: no cgroup file system is mounted");
	if (starts_with(path, root))
		name = path[strlen(root)] ? path + strlen(root) : "/";
	procs = easprintf("%s/%s/cgroup.procs", root, name);
	if (access(procs, F_OK))
		die("--cgroup: there is no cgroup %s in %s", name, root);
	free(procs);
	free(root);
	return name;
}

/* Likewise, but its whole path, for free(). */
char *cgroup_directory(const char *path)
{
	const char *name = cgroup_for_perf(path);
	char *root = cgroup_root(), *directory = easprintf("%s/%s", root, name);

	free(root);
	return directory;
}
