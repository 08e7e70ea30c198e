// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <grp.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "machine.h"

#define NOBODY	65534

const char *read_line(const char *format, ...)
{
	static __thread char line[256];
	char path[PATH_MAX];
	va_list args;
	ssize_t size;
	int fd;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	fd = open(path, O_RDONLY);
	if (fd < 0)
		return NULL;
	size = read(fd, line, sizeof(line) - 1);
	close(fd);
	if (size < 0)
		return NULL;
	line[size] = 0;
	line[strcspn(line, "\n")] = 0;
	return line;
}

static long long number_in(const char *line)
{
	return line ? strtoll(line, NULL, 0) : NO_NUMBER;
}

long long read_number(const char *path)
{
	return number_in(read_line("%s", path));
}

/* Return: 0 or an errno. */
int try_write(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY), err;

	if (fd < 0)
		return errno;
	err = write(fd, text, strlen(text)) < 0 ? errno : 0;
	close(fd);
	return err;
}

int try_write_number(const char *path, long long value)
{
	char text[32];

	snprintf(text, sizeof(text), "%lld\n", value);
	return try_write(path, text);
}

void write_number(const char *path, long long value)
{
	int err = try_write_number(path, value);

	if (err)
		fail_at(__FILE__, __LINE__, "%s: %s", path, strerror(err));
}

static struct {
	char		name[NAME_MAX + 1];
	long long	value;
} marks[64];

long long book(const char *name)
{
	long long value = number_in(read_line(PMU_DIR "/books/%s", name));

	CHECK(value != NO_NUMBER);
	for (size_t i = 0; *marks[i].name; i++)
		if (!strcmp(marks[i].name, name))
			return value - marks[i].value;
	return value;
}

void books_mark(void)
{
	DIR *dir = opendir(PMU_DIR "/books");
	struct dirent *file;
	size_t i = 0;

	CHECK(dir);
	memset(marks, 0, sizeof(marks));
	while ((file = readdir(dir)) && i < ARRAY_SIZE(marks) - 1) {
		if (*file->d_name == '.')
			continue;
		marks[i].value = book(file->d_name);
		snprintf(marks[i].name, sizeof(marks[i].name), "%s", file->d_name);
		i++;
	}
	closedir(dir);
}

long long cpu_book(int cpu, const char *name)
{
	return number_in(read_line("/sys/devices/system/cpu/cpu%d/pebs/%s", cpu, name));
}

void clear_faults(void)
{
	for (int fault = 0; fault < PMULAB_NR_FAULTS; fault++)
		pmulab_set_fault(fault, 0);
}

void stop_watchdog(void)
{
	if (read_number(WATCHDOG) > 0)
		write_number(WATCHDOG, 0);
}

/* In the order of restoring: the kernel takes a rate only while it has a limit. */
static struct {
	const char	*path;
	long long	value;
} settings[] = {
	{ .path = BUDGET }, { .path = FLUSH_MS }, { .path = PARANOID }, { .path = WATCHDOG },
	{ .path = CPU_TIME_MAX }, { .path = MAX_SAMPLE_RATE },
};

void save_machine(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		settings[i].value = read_number(settings[i].path);
}

void restore_machine(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		if (settings[i].value != NO_NUMBER &&
		    read_number(settings[i].path) != settings[i].value)
			try_write_number(settings[i].path, settings[i].value);
	rmdir(CGROUP);
	clear_faults();
}

const char *obstacle(void)
{
	if (access(PMU_DIR, F_OK))
		return "there is no pebs PMU: the module is not loaded, or this CPU has no PEBS";
	if (geteuid())
		return "needs root";
	if (is_exclusive() && read_number(WATCHDOG) > 0)
		return "the NMI watchdog has the counters: sysctl kernel.nmi_watchdog=0";
	return NULL;
}

bool is_exclusive(void)
{
	return !strcmp(read_line(PMU_DIR "/caps/mode"), "exclusive");
}

bool is_shared(void)
{
	return !strcmp(read_line(PMU_DIR "/caps/mode"), "shared");
}

bool kernel_before(int major, int minor)
{
	struct utsname name;
	char *rest;
	long first;

	uname(&name);
	first = strtol(name.release, &rest, 10);
	return first < major || (first == major && strtol(rest + 1, NULL, 10) < minor);
}

const char *native_pmu(void)
{
	return access("/sys/bus/event_source/devices/cpu_core", F_OK) ? "cpu" : "cpu_core";
}

int nr_cpus(void)
{
	return sysconf(_SC_NPROCESSORS_ONLN);
}

void pin_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	CHECK(!sched_setaffinity(0, sizeof(set), &set));
}

void unpin(void)
{
	cpu_set_t set;

	memset(&set, 0xff, sizeof(set));
	CHECK(!sched_setaffinity(0, sizeof(set), &set));
}

int set_online(int cpu, bool online)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu);
	return try_write_number(path, online);
}

/* A short sleep can be over before it begins, if a hypervisor takes the CPU away. */
void switch_out(void)
{
	struct rusage before, after;

	getrusage(RUSAGE_THREAD, &before);
	do {
		usleep(1000);
		getrusage(RUSAGE_THREAD, &after);
	} while (after.ru_nvcsw == before.ru_nvcsw);
}

long long now_on(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000 * MS + time.tv_nsec;
}

void become_nobody(void)
{
	CHECK(!setgroups(0, NULL) && !setgid(NOBODY) && !setuid(NOBODY));
	/* Changing user clears this, and with it the right to profile oneself. */
	CHECK(!prctl(PR_SET_DUMPABLE, 1));
}

long slab_kb(void)
{
	FILE *file;
	char line[128];
	long kb = -1;

	/* Events and tasks are freed through RCU. */
	usleep(300000);
	file = fopen("/proc/meminfo", "r");
	while (fgets(line, sizeof(line), file))
		if (!strncmp(line, "SUnreclaim:", 11))
			kb = atol(line + 11);
	fclose(file);
	return kb;
}

int make_cgroup(void)
{
	if (access("/sys/fs/cgroup/cgroup.controllers", F_OK) ||
	    (mkdir(CGROUP, 0755) && errno != EEXIST))
		skip("needs cgroup2 at /sys/fs/cgroup");
	return open(CGROUP, O_RDONLY);
}

void join_cgroup(void)
{
	write_number(CGROUP "/cgroup.procs", getpid());
}

bool has_exited(pid_t child)
{
	siginfo_t info = { 0 };

	CHECK(!waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT));
	return info.si_pid;
}

void reap(pid_t child)
{
	int status;

	CHECK_EQ(waitpid(child, &status, 0), child);
	CHECK_EQ(status, 0);
}

static int log_fd = -1;

void log_mark(void)
{
	if (log_fd < 0)
		log_fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK);
	CHECK(log_fd >= 0 && lseek(log_fd, 0, SEEK_END) >= 0);
}

int log_count(const char *text)
{
	char line[2048];
	ssize_t size;
	int count = 0;

	while ((size = read(log_fd, line, sizeof(line) - 1)) > 0) {
		line[size] = 0;
		count += !!strstr(line, text);
	}
	return count;
}

const char *module_path(const char *variable)
{
	const char *path = getenv(variable);

	if (!path)
		skip("needs the path of a module in %s", variable);
	return path;
}

/* It is built, and installed, beside the tests. */
const char *workload_path(void)
{
	static char path[PATH_MAX + sizeof("workload")];

	if (!path[0]) {
		CHECK(realpath("/proc/self/exe", path));
		memcpy(strrchr(path, '/'), "/workload", sizeof("/workload"));
	}
	return path;
}

int load_with(const char *path, const char *parameters)
{
	int fd = open(path, O_RDONLY), err;

	CHECK(fd >= 0);
	err = syscall(SYS_finit_module, fd, parameters, 0) ? errno : 0;
	close(fd);
	return err;
}

int load_module(const char *path)
{
	return load_with(path, "");
}

int load_pebs(void)
{
	return load_with(module_path("PEBS_KO"), getenv("PEBS_PARAMS") ?: "");
}

/* The last event may be freed a little after its file is closed. */
int unload_module(const char *name)
{
	for (int tries = 0; syscall(SYS_delete_module, name, O_NONBLOCK); tries++) {
		if (errno != EWOULDBLOCK || tries == 50)
			return errno;
		usleep(20000);
	}
	return 0;
}

void reload_pebs(void)
{
	long long budget = read_number(BUDGET);

	module_path("PEBS_KO");
	expect_foreign_records();
	CHECK_EQ(unload_module("pebs"), 0);
	CHECK_EQ(load_pebs(), 0);
	write_number(BUDGET, budget);
	memset(marks, 0, sizeof(marks));
}
