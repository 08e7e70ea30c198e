// SPDX-License-Identifier: GPL-2.0
/* What this machine can do, and what stands in the way.  It changes nothing. */
#include <cpu.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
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
	table_add_string(&doctor->checks, words[health]);
	table_add_string(&doctor->checks, doctor->subject);
	table_add_string(&doctor->checks, text);
	doctor->nr_problems += health == HEALTH_PROBLEM;
}

static void prescribe(struct doctor *doctor, const char *command)
{
	table_add_string(&doctor->fixes, doctor->subject);
	table_add_string(&doctor->fixes, command);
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

static void check_pebs(struct doctor *doctor)
{
	const char *why = pebs_probe_text(doctor->probe, &doctor->caps);
	char format[LINE_ROOM];

	if (read_line(PMU_DIR "pebs/caps/pebs_format", format)) {
		say(doctor, HEALTH_OK, "record format %s", format);
	} else if (doctor->probe == PEBS_PROBE_OK && !doctor->caps.reservable) {
		say(doctor, HEALTH_PROBLEM,
		    "its counters cannot be reserved against the kernel's own driver");
	} else if (doctor->probe == PEBS_PROBE_OK) {
		say(doctor, HEALTH_OK, "record format %u", doctor->caps.format);
	} else if (doctor->probe == PEBS_PROBE_NO_MSR) {
		say(doctor, HEALTH_NOTE,
		    "CPUID offers it; the record format is in an MSR, which only root can read");
		prescribe(doctor, "sudo modprobe msr && sudo pebsdump doctor");
	} else {
		say(doctor, HEALTH_PROBLEM, "%s", why);
	}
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
		say(doctor, HEALTH_OK, "loaded, version %s",
		    read_line("/sys/module/pebs/version", version) ?:
								     "unknown");
	} else if (doctor->probe != PEBS_PROBE_OK &&
		   doctor->probe != PEBS_PROBE_NO_MSR) {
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

static void check_watchdog(struct doctor *doctor)
{
	if (read_number("/proc/sys/kernel/nmi_watchdog", 0)) {
		say(doctor, HEALTH_PROBLEM,
		    "the NMI watchdog holds the counters");
		prescribe(doctor, "sudo sysctl kernel.nmi_watchdog=0");
	} else {
		say(doctor, HEALTH_OK, "the NMI watchdog is off");
	}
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
		    "perf_event_paranoid is %ld, so this user may sample %s; -R needs CAP_PERFMON",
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

	doctor->probe = host_probe(&doctor->caps);
	doctor->is_loaded = !access(PMU_DIR "pebs/type", F_OK);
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
