// SPDX-License-Identifier: GPL-2.0
/* What this machine can do, and what stands in the way.  It changes nothing. */
#include <cpu.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <record.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "cmd/command.h"
#include "cmd/host.h"
#include "output/page.h"
#include "util/diag.h"
#include "util/file.h"

#define SECURE_BOOT	"/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"

#define LEAF_HYPERVISOR	0x40000000

enum health { HEALTH_OK, HEALTH_NOTE, HEALTH_PROBLEM };

struct doctor {
	struct table checks, fixes;
	const char *subject;
	unsigned int nr_problems;
	struct pebs_caps caps;
	enum pebs_probe probe;
	bool is_loaded;
	/* Of the module that is loaded, or else of one loaded as it comes. */
	bool is_exclusive;
	const char *refusal;
};

static __printf(3, 4) void say(struct doctor *doctor, enum health health,
			       const char *fmt, ...)
{
	static const char *const words[] = { "ok", "note", "problem" };
	char text[2 * LINE_ROOM];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	table_add_row(&doctor->checks);
	table_set_string(&doctor->checks, "status", words[health]);
	table_set_string(&doctor->checks, "check", doctor->subject);
	table_set_string(&doctor->checks, "finding", text);
	doctor->nr_problems += health == HEALTH_PROBLEM;
}

static void prescribe(struct doctor *doctor, const char *command)
{
	table_add_row(&doctor->fixes);
	table_set_string(&doctor->fixes, "check", doctor->subject);
	table_set_string(&doctor->fixes, "command", command);
}

static bool kernel_knows_cpu(void)
{
	char name[LINE_ROOM];

	return (read_line(PMU_DIR "cpu/caps/pmu_name", name) ||
		read_line(PMU_DIR "cpu_core/caps/pmu_name", name)) &&
	       !strstr(name, "generic_arch_v");
}

/* What loading the module with mode=auto would come to. */
static void predict_load(struct doctor *doctor)
{
	const struct pebs_caps *caps = &doctor->caps;
	bool read = doctor->probe == PEBS_PROBE_OK;
	bool reservable = read ? caps->reservable : pebs_cpuid_allows_reserving(caps);
	/* Given only a guest's basic records, the kernel's driver samples few events. */
	bool basic = read ? caps->format >= PEBS_FORMAT_ADAPTIVE && !caps->baseline : caps->guest;

	if (!read && doctor->probe != PEBS_PROBE_NO_MSR)
		doctor->refusal = pebs_probe_text(doctor->probe, caps);
	else if (kernel_knows_cpu() && !basic)
		doctor->is_exclusive = false;
	else if (reservable && caps->guest)
		doctor->is_exclusive = true;
	else if (reservable)
		doctor->refusal = "the kernel's own driver does not know this CPU; "
				  "use a newer kernel, or load the module with mode=exclusive";
	else
		doctor->refusal = "this CPU needs a newer kernel, whose own driver knows it";
}

static void check_cpu(struct doctor *doctor)
{
	const struct pebs_caps *caps = &doctor->caps;
	u32 regs[4];

	host_cpuid(0, 0, regs);
	if (!regs[0])
		say(doctor, HEALTH_PROBLEM, "not an x86 CPU");
	else if (doctor->probe == PEBS_PROBE_NOT_INTEL)
		say(doctor, HEALTH_PROBLEM,
		    "%.4s%.4s%.4s family %u model 0x%x: only Intel CPUs have PEBS",
		    (char *)&regs[1], (char *)&regs[3], (char *)&regs[2],
		    caps->family, caps->model);
	else if (caps->core == PEBS_CORE_UNKNOWN)
		say(doctor, HEALTH_NOTE,
		    "Intel family %u model 0x%x is not in the tables, so only raw event codes can work",
		    caps->family, caps->model);
	else
		say(doctor, HEALTH_OK, "Intel %s, family %u model 0x%x",
		    caps->info->name, caps->family, caps->model);
	if (doctor->probe == PEBS_PROBE_NOT_INTEL)
		prescribe(doctor,
			  "make demo  # in the source tree; runs on an emulated Intel CPU");
}

static void explain_unread_msr(struct doctor *doctor)
{
	int fd = open("/dev/cpu/0/msr", O_RDONLY | O_CLOEXEC);
	int err = fd < 0 ? errno : EIO;
	const char *why = strerror(err), *fix = NULL;

	if (fd >= 0)
		close(fd);
	if (geteuid()) {
		why = "only root can read it";
		fix = "sudo modprobe msr && sudo pebsdump doctor";
	} else if (err == ENOENT) {
		why = "the msr module is not loaded";
		fix = "modprobe msr && pebsdump doctor";
	} else if (err == EPERM) {
		why = "this process lacks CAP_SYS_RAWIO";
	}
	say(doctor, HEALTH_NOTE,
	    "not known yet: the record format is in an MSR (%s)", why);
	if (fix)
		prescribe(doctor, fix);
}

static void check_pebs(struct doctor *doctor)
{
	char format[LINE_ROOM];

	if (read_line(PMU_DIR "pebs/caps/pebs_format", format))
		say(doctor, HEALTH_OK, "record format %s", format);
	else if (doctor->refusal)
		say(doctor, HEALTH_PROBLEM, "%s", doctor->refusal);
	else if (doctor->probe == PEBS_PROBE_NO_MSR)
		explain_unread_msr(doctor);
	else
		say(doctor, HEALTH_OK, "record format %u", doctor->caps.format);
}

static void check_hypervisor(struct doctor *doctor)
{
	bool withheld = doctor->probe == PEBS_PROBE_NO_PMU ||
			doctor->probe == PEBS_PROBE_NO_DS ||
			doctor->probe == PEBS_PROBE_UNAVAILABLE;
	u32 regs[4];

	if (!doctor->caps.guest) {
		say(doctor, HEALTH_OK, "none");
		return;
	}
	host_cpuid(LEAF_HYPERVISOR, 0, regs);
	say(doctor, withheld ? HEALTH_PROBLEM : HEALTH_NOTE,
	    "this is a guest of %.12s%s", (char *)&regs[1],
	    withheld ? ", which does not pass PEBS through" : "");
	if (withheld)
		prescribe(doctor,
			  "qemu-system-x86_64 -enable-kvm -cpu host ...  # on an Ice Lake or newer host; or use bare metal");
}

static bool module_is_installed(void)
{
	char *path, *line = NULL;
	struct utsname uts;
	bool found = false;
	size_t room = 0;
	FILE *list;

	uname(&uts);
	path = easprintf("/lib/modules/%s/modules.dep", uts.release);
	list = fopen(path, "re");
	while (list && !found && getline(&line, &room, list) > 0)
		found = strstr(line, "/pebs.ko");
	if (list)
		fclose(list);
	free(line);
	free(path);
	return found;
}

static void check_module(struct doctor *doctor)
{
	char version[LINE_ROOM];

	if (doctor->is_loaded) {
		say(doctor, HEALTH_OK, "loaded, version %s, in %s mode",
		    read_line("/sys/module/pebs/version", version) ?: "unknown",
		    doctor->is_exclusive ? "exclusive" : "shared");
	} else if (doctor->refusal) {
		say(doctor, HEALTH_NOTE,
		    "not loaded, and it would refuse this CPU");
	} else if (module_is_installed()) {
		say(doctor, HEALTH_PROBLEM, "installed, but not loaded");
		prescribe(doctor, "sudo modprobe pebs");
	} else {
		say(doctor, HEALTH_PROBLEM,
		    "not loaded, and not installed for this kernel");
		prescribe(doctor,
			  "make && sudo insmod pebs.ko  # in the source tree");
	}
}

/*
 * Return: 0 if the module can reserve the counters now, EBUSY if something
 * holds them, or another errno.  The event is never enabled.
 */
static int try_to_reserve(void)
{
	struct perf_event_attr attr = {
		.type = read_number(PMU_DIR "pebs/type", -1),
		.size = sizeof(attr),
		.disabled = 1,
		.exclude_kernel = 1,
	};
	int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return errno;
	close(fd);
	return 0;
}

/*
 * The sysctl says what was asked for.  A watchdog that was switched on while
 * the counters were reserved found none, and does not try again.
 */
static void check_watchdog(struct doctor *doctor)
{
	bool on = read_number("/proc/sys/kernel/nmi_watchdog", 0);
	int err;

	if (!doctor->is_exclusive) {
		say(doctor, HEALTH_OK, "the NMI watchdog is %s",
		    on ? "on, and can stay on" : "off");
		return;
	}
	if (!on) {
		say(doctor, HEALTH_OK,
		    "the NMI watchdog is off, as exclusive mode needs; it will not start while an event is open");
		return;
	}

	err = doctor->is_loaded ? try_to_reserve() : EBUSY;
	if (!err) {
		say(doctor, HEALTH_NOTE,
		    "the NMI watchdog reads as on, but has no counter; if it was switched on while an event was open, it is not running");
		prescribe(doctor,
			  "sudo sysctl kernel.nmi_watchdog=0 kernel.nmi_watchdog=1  # to start it, after recording");
		return;
	}
	say(doctor, HEALTH_PROBLEM, "%s", err == EBUSY ?
	    "the NMI watchdog is on, and exclusive mode needs its counter" :
	    "the NMI watchdog reads as on: it has a counter that exclusive mode needs, or else it never started");
	prescribe(doctor, "sudo sysctl kernel.nmi_watchdog=0");
}

static void check_paranoid(struct doctor *doctor)
{
	long level = read_number(PARANOID_PATH, -2);

	if (level == -2) {
		say(doctor, HEALTH_PROBLEM,
		    "this kernel has no perf events; it needs CONFIG_PERF_EVENTS");
	} else if (is_privileged()) {
		say(doctor, HEALTH_OK,
		    "perf_event_paranoid is %ld, which does not bind this user",
		    level);
	} else if (level > 2) {
		say(doctor, HEALTH_PROBLEM,
		    "perf_event_paranoid is %ld, so this user may not sample at all",
		    level);
		prescribe(doctor, "sudo sysctl kernel.perf_event_paranoid=2");
	} else {
		say(doctor, HEALTH_NOTE,
		    "perf_event_paranoid is %ld, so this user may sample %s; -R and the fast path of record need CAP_PERFMON",
		    level,
		    level == 2 ? "their own user code" :
		    level == 1 ? "their own tasks" :
				 "all CPUs");
		prescribe(doctor, "sudo perf record ...");
	}
}

static void check_lockdown(struct doctor *doctor)
{
	char line[LINE_ROOM];

	if (!read_line("/sys/kernel/security/lockdown", line) ||
	    strstr(line, "[none]")) {
		say(doctor, HEALTH_OK, "none");
	} else if (strstr(line, "[confidentiality]")) {
		say(doctor, HEALTH_PROBLEM,
		    "confidentiality, which forbids -R and registers");
		prescribe(doctor,
			  "sudoedit /etc/default/grub && sudo update-grub  # set lockdown=integrity, then reboot");
	} else {
		say(doctor, HEALTH_NOTE,
		    "integrity, so only signed modules load");
	}
}

static void check_secure_boot(struct doctor *doctor)
{
	char variable[8], line[LINE_ROOM];
	/* Four bytes of attributes come before the value. */
	bool on = read_small_file(SECURE_BOOT, variable, sizeof(variable)) >
			  4 &&
		  variable[4];
	bool enforced =
		read_line("/sys/module/module/parameters/sig_enforce", line) &&
		*line == 'Y';

	if (!on && !enforced) {
		say(doctor, HEALTH_OK, "off");
	} else if (doctor->is_loaded) {
		say(doctor, HEALTH_OK,
		    "modules must be signed, and this one was accepted");
	} else {
		say(doctor, HEALTH_NOTE,
		    "%s, so the module must be signed with an enrolled key",
		    on ? "on" : "off, but signatures are enforced");
		prescribe(doctor,
			  "sudo mokutil --import /var/lib/dkms/mok.pub  # the key of DKMS; then reboot");
	}
}

static void check_perf(struct doctor *doctor)
{
	char *program = find_program("perf");

	say(doctor, program ? HEALTH_OK : HEALTH_PROBLEM, "%s",
	    program ?: "not installed, and it is the recorder");
	if (!program)
		prescribe(doctor, "sudo apt-get install linux-perf");
	free(program);
}

static void examine(struct doctor *doctor)
{
	static const struct {
		const char *subject;
		void (*run)(struct doctor *doctor);
	} checks[] = {
		{ "cpu", check_cpu },
		{ "pebs", check_pebs },
		{ "hypervisor", check_hypervisor },
		{ "module", check_module },
		{ "watchdog", check_watchdog },
		{ "paranoid", check_paranoid },
		{ "lockdown", check_lockdown },
		{ "secure boot", check_secure_boot },
		{ "perf", check_perf },
	};
	char mode[LINE_ROOM];

	doctor->probe = host_probe(&doctor->caps);
	doctor->is_loaded = !access(PMU_DIR "pebs/type", F_OK);
	/* The first release of the module had only exclusive mode, and no such file. */
	if (doctor->is_loaded)
		doctor->is_exclusive = !read_line(PMU_DIR "pebs/caps/mode", mode) ||
				       strcmp(mode, "shared");
	else
		predict_load(doctor);
	for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
		doctor->subject = checks[i].subject;
		checks[i].run(doctor);
	}
}

int cmd_doctor(const struct options *options, struct out *out)
{
	static const struct column check_columns[] = {
		{ "status", "Status", KIND_NAME },
		{ "check", "Check", KIND_NAME },
		{ "finding", "Finding", KIND_NAME },
		{}
	};
	static const struct column fix_columns[] = {
		{ "check", "Check", KIND_NAME },
		{ "command", "Command", KIND_NAME },
		{}
	};
	struct doctor doctor = {
		.checks = { .key = "checks",
			    .title = "This machine",
			    .columns = check_columns },
		.fixes = { .key = "fixes",
			   .title = "What to do",
			   .columns = fix_columns },
	};
	struct page page = {
		.ops = options->style == STYLE_JSON ? &json_page : &text_page,
		.out = out,
	};

	examine(&doctor);
	page.ops->begin(&page, NULL);
	page_table(&page, &doctor.checks);
	page_table(&page, &doctor.fixes);
	page.ops->conclude(&page, "summary",
			   doctor.nr_problems ?
			   "This machine cannot record yet; it can read captures." :
			   "Nothing stands in the way of recording here.");
	page.ops->end(&page);
	return doctor.nr_problems ? STATUS_PROBLEMS : STATUS_SOUND;
}
