// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include <events.h>

#include "live.h"
#include "pmu.h"
#include "rings.h"

#define SAMPLE_CONTEXT	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define SAMPLE_ACCESS							\
	(PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU |		\
	 PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_DATA_SRC)

struct opener {
	struct reader *reader;
	const struct live_request *request;
	struct cpu_list cpus;
	int cgroup;		/* a descriptor, or -1 */
	pid_t *threads;		/* just -1, for all processes */
	size_t nr_threads, room;

	const char *name;	/* of the event that is being opened */
	struct event *event;
};

static int add_thread(struct opener *opener, pid_t tid)
{
	pid_t *threads = grow(opener->threads, opener->nr_threads, &opener->room, sizeof(tid));

	if (!threads)
		return fail_memory(&opener->reader->problems);
	opener->threads = threads;
	threads[opener->nr_threads++] = tid;
	return 0;
}

/* An event follows the threads that start after it.  Those from before need their own. */
static int list_threads(struct opener *opener, pid_t pid)
{
	const struct dirent *entry;
	char path[32];
	int err = 0;
	DIR *dir;

	if (pid == LIBPEBS_ALL_PROCESSES)
		return add_thread(opener, -1);
	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	dir = opendir(path);
	if (!dir)
		return errno == ENOENT ?
		       fail(&opener->reader->problems, ESRCH, "there is no process %d", pid) :
		       fail(&opener->reader->problems, errno, "cannot read %s: %m", path);
	while (!err && (entry = readdir(dir)))
		if (*entry->d_name != '.')
			err = add_thread(opener, atoi(entry->d_name));
	closedir(dir);
	return err;
}

/* The module's raw record has all that the fields have, and its verdict. */
static void choose_fields(struct pmu_event *event, const struct live_request *request)
{
	struct perf_event_attr *attr = &event->attr;
	u32 flags = request->options.flags;

	attr->sample_period = attr->sample_period ?: request->options.period;
	if (flags & LIBPEBS_OPEN_PHYS_ADDR)
		attr->sample_type |= PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_ADDR;
	if (event->is_module && request->raw) {
		attr->sample_type |= PERF_SAMPLE_RAW;
		attr->config2 |= (request->registers ? 0 : PEBS_TERM_COMPACT) |
				 (flags & LIBPEBS_OPEN_BULK ? PEBS_TERM_BULK : 0);
	} else {
		attr->sample_type |= SAMPLE_ACCESS |
				     (request->registers ? PERF_SAMPLE_REGS_INTR : 0);
		attr->sample_regs_intr = request->registers;
	}
	/* Only if it varies: with this field, a software event samples every occurrence. */
	if (attr->freq || (event->is_module && attr->config2 & PEBS_TERM_RATE))
		attr->sample_type |= PERF_SAMPLE_PERIOD;
}

static void complete_attr(struct perf_event_attr *attr, const struct live_request *request,
			  const struct live_event *wanted)
{
	attr->size = sizeof(*attr);
	attr->sample_type |= SAMPLE_CONTEXT;
	attr->read_format = PERF_FORMAT_LOST;
	attr->disabled = true;
	attr->enable_on_exec = !!(request->options.flags & LIBPEBS_OPEN_ON_EXEC);
	attr->inherit = *request->pids != LIBPEBS_ALL_PROCESSES;
	attr->exclude_user = wanted->exclude_user;
	attr->exclude_kernel = wanted->exclude_kernel;
	attr->exclude_hv = true;
	attr->exclude_guest = true;
	attr->sample_id_all = true;
	attr->use_clockid = true;
	attr->clockid = CLOCK_MONOTONIC;
}

static const char *advice(int err, const struct pmu_event *event)
{
	switch (err) {
	case EACCES:
	case EPERM:
		return "; it needs CAP_PERFMON, or a lower kernel.perf_event_paranoid";
	case EMFILE:
		return "; it takes a descriptor for each CPU and thread, so raise ulimit -n";
	default:
		if (event->is_module)
			return "; dmesg has the module's reason";
		return event->attr.precise_ip ?
		       "; this CPU may have no PEBS, or none for this event" : "";
	}
}

static int open_attr(const struct opener *opener, const struct perf_event_attr *attr, pid_t tid,
		     int cpu, int leader)
{
	/* A process may have made its mappings before it joins the cgroup. */
	bool in_cgroup = opener->cgroup >= 0 && !attr->task;

	return syscall(SYS_perf_event_open, attr, in_cgroup ? opener->cgroup : tid, cpu, leader,
		       PERF_FLAG_FD_CLOEXEC | (in_cgroup ? PERF_FLAG_PID_CGROUP : 0));
}

/* Returns the descriptor, which the rings own; or -1, with errno set unless they failed. */
static int open_aux(struct opener *opener, const struct pmu_event *event, pid_t tid, int cpu)
{
	struct perf_event_attr attr = event->attr;
	int fd;

	attr.config = PEBS_AUX_CONFIG;
	attr.config1 = 0;
	attr.sample_period = 0;
	attr.freq = false;
	attr.sample_regs_intr = 0;
	attr.sample_type = 0;
	attr.precise_ip = 0;
	fd = open_attr(opener, &attr, tid, cpu, -1);
	return fd < 0 || rings_hold(opener->reader->rings, fd) ? -1 : fd;
}

static int open_one(struct opener *opener, struct pmu_event *event, pid_t tid, int cpu)
{
	struct reader *reader = opener->reader;
	int leader = event->needs_aux ? open_aux(opener, event, tid, cpu) : -1;
	int fd = event->needs_aux && leader < 0 ? -1 :
		 open_attr(opener, &event->attr, tid, cpu, leader);
	u64 id;

	/* The thread has ended since it was listed. */
	if (fd < 0 && errno == ESRCH)
		return 0;
	if (fd < 0)
		return fail(&reader->problems, errno, "cannot open %s on the %s PMU: %m%s",
			    opener->name, event->pmu, advice(errno, event));
	if (rings_add(reader->rings, fd, cpu))
		return -1;
	if (ioctl(fd, PERF_EVENT_IOC_ID, &id) || !events_add_id(&reader->events, opener->event, id))
		return fail(&reader->problems, errno, "cannot identify %s: %m", opener->name);
	return 0;
}

static int open_everywhere(struct opener *opener, struct pmu_event *event)
{
	for (unsigned int cpu = 0; cpu < CPU_LIMIT; cpu++) {
		if (!cpu_list_has(&opener->cpus, cpu) || !cpu_list_has(&event->cpus, cpu))
			continue;
		for (size_t i = 0; i < opener->nr_threads; i++)
			if (open_one(opener, event, opener->threads[i], cpu))
				return -1;
	}
	return 0;
}

/* To the caller it is one event, on however many PMUs. */
static int open_found(struct opener *opener, const struct live_event *wanted,
		      struct pmu_event *found, int nr)
{
	struct reader *reader = opener->reader;
	const char *name = wanted->name;

	for (int i = 0; i < nr; i++)
		complete_attr(&found[i].attr, opener->request, wanted);
	opener->name = name;
	opener->event = events_add(&reader->events, &found->attr, sizeof(found->attr));
	if (!opener->event)
		return -1;
	events_rename(&reader->events, opener->event, name, strlen(name), NAME_RECORDED);
	memcpy(opener->event->pmu, found->pmu, sizeof(found->pmu));

	for (int i = 0; i < nr; i++)
		if (open_everywhere(opener, &found[i]))
			return -1;
	if (!opener->event->nr_ids)
		return fail(&reader->problems, ENODEV,
			    "%s has nowhere to run: the process has ended, or none of the CPUs is online and has the %s PMU",
			    name, found->pmu);
	return 0;
}

static int open_event(struct opener *opener, const struct live_event *wanted)
{
	struct pmu_event found[PEBS_NR_KINDS];
	int nr = pmu_find_event(wanted->terms, found, &opener->reader->problems);

	for (int i = 0; i < nr; i++)
		choose_fields(&found[i], opener->request);
	return nr < 0 ? -1 : open_found(opener, wanted, found, nr);
}

/* It has an event to itself, as those that sample may each have only some of the CPUs. */
static int open_sideband(struct opener *opener)
{
	const struct live_event wanted = { .name = "dummy", .exclude_kernel = true };
	struct pmu_event event = {
		.pmu = "software",
		.attr = {
			.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY,
			.task = 1, .comm = 1, .comm_exec = 1, .mmap = 1, .mmap2 = 1, .mmap_data = 1,
			.ksymbol = *opener->request->pids == LIBPEBS_ALL_PROCESSES,
		},
	};

	if (!cpu_list_online(&event.cpus))
		return fail(&opener->reader->problems, ENOENT, "cannot read the CPUs from sysfs");
	return open_found(opener, &wanted, &event, 1);
}

static int open_all(struct opener *opener)
{
	const struct live_request *request = opener->request;

	for (size_t i = 0; i < request->nr_pids; i++)
		if (list_threads(opener, request->pids[i]))
			return -1;
	for (size_t i = 0; i < request->nr_events; i++)
		if (open_event(opener, &request->events[i]))
			return -1;
	return request->sideband ? open_sideband(opener) : 0;
}

int live_open(struct reader *reader, const struct live_request *request)
{
	const struct libpebs_options *options = &request->options;
	struct opener opener = { .reader = reader, .request = request, .cgroup = -1 };
	int err;

	memset(&opener.cpus, 0xff, sizeof(opener.cpus));
	if (options->cpus && !cpu_list_parse(&opener.cpus, options->cpus))
		return fail(&reader->problems, EINVAL,
			    "\"%s\" is not a list of CPUs, such as 0,4-7", options->cpus);
	if (request->cgroup) {
		opener.cgroup = open(request->cgroup, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		if (opener.cgroup < 0)
			return fail(&reader->problems, errno, "cannot open %s: %m",
				    request->cgroup);
	}
	reader->rings = rings_new(&reader->events, options->ring_size);
	err = reader->rings ? open_all(&opener) : -1;
	free(opener.threads);
	if (request->cgroup)
		close(opener.cgroup);
	if (err || reader->problems.error)
		return -1;
	if (!(options->flags & LIBPEBS_OPEN_ON_EXEC))
		rings_start(reader->rings);
	return 0;
}
