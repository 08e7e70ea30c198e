// SPDX-License-Identifier: GPL-2.0
/* Choose perf's arguments, and run it.  perf does all the recording. */
#include <ctype.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/command.h"
#include "cmd/host.h"
#include "heap/format.h"
#include "util/diag.h"

#define REGISTERS	"ax,bx,cx,dx,si,di,bp,sp,r8,r9,r10,r11,r12,r13,r14,r15"
#define REGISTER_MASK	0xff00ffULL

/* As a shell has them. */
#define STATUS_NOT_FOUND	127
#define STATUS_SIGNAL		128

/*
 * A record comes every N or N + 1 events, depending on the counter.  Each
 * period is twice a prime and one less than a prime, so that neither falls into
 * step with a loop.
 */
struct mode {
	const char *name;
	struct {
		const char *name, *otherwise;
		u64 period;
	} events[2];
	bool addresses_only;
	bool physical;
};

static const struct mode modes[] = {
	{ "latency", { { "precise_load_latency", NULL, 1018 } } },
	{ "misses", { { "precise_l3_misses", "precise_l2_misses", 1018 } } },
	{ "sharing", { { "precise_load_latency", "precise_loads", 1018 },
		       { "precise_stores", NULL, 5098 } }, .physical = true },
	{ "pages", { { "precise_loads", NULL, 10006 },
		     { "precise_stores", NULL, 10078 } }, .addresses_only = true },
};

/* For -e without -c. */
#define DEFAULT_PERIOD	10006

static pid_t perf_pid;

void words_add(struct words *words, char *word)
{
	words->list = egrow(words->list, words->nr + 1, &words->room, sizeof(word));
	words->list[words->nr++] = word;
	words->list[words->nr] = NULL;
}

void words_free(struct words *words)
{
	while (words->nr)
		free(words->list[--words->nr]);
	free(words->list);
}

static void add_option(struct words *perf, const char *option, const char *value)
{
	words_add(perf, estrdup(option));
	if (value)
		words_add(perf, estrdup(value));
}

void record_set_mode(struct record_options *options, const char *name)
{
	if (options->mode)
		die("unexpected argument \"%s\"; a command comes after \"--\"", name);
	for (size_t i = 0; i < ARRAY_SIZE(modes); i++)
		if (!strcmp(name, modes[i].name))
			options->mode = &modes[i];
	if (!options->mode)
		die("\"%s\" is not latency, misses, sharing or pages; a command comes after \"--\"",
		    name);
}

static void check_target(const struct record_options *options, const char *output)
{
	if (options->pids && options->all_cpus)
		die("--pid and --all-cpus cannot be used together");
	if (options->heap && (options->pids || !options->command))
		die("--heap cannot attach to a running process: it needs a command to start");
	if (options->heap && !strcmp(output, "-"))
		die("--heap keeps its log beside the capture, so -o must name a file");
	if (!options->command && !options->pids && !options->all_cpus)
		die("there is nothing to record; give \"-- COMMAND\", -p PID or -a");
}

static bool kernel_has_pebs(void)
{
	char *path = easprintf(PMU_DIR "%s/caps/max_precise", *kernel_pmus());
	bool has = read_number(path, 0) >= 2;

	free(path);
	return has;
}

static void choose_pmu(struct event_setup *setup)
{
	enum pebs_probe probe = host_probe(&setup->caps);
	const char *why = probe == PEBS_PROBE_OK || probe == PEBS_PROBE_NO_MSR ?
			  "the kernel offers no precise events" :
			  pebs_probe_text(probe, &setup->caps);

	setup->use_module = pmu_has("pebs", ".", "type");
	if (setup->use_module)
		return;
	if (probe != PEBS_PROBE_NOT_INTEL && kernel_has_pebs()) {
		pr_notice("the pebs module is not loaded; using the kernel's own PMU");
		return;
	}
	if (!setup->dry_run)
		die("this machine cannot record: %s; see \"pebsdump doctor\"", why);
	pr_notice("this machine cannot record: %s; the command is for one with the module", why);
	setup->use_module = true;
}

/* Adds each field both to perf's arguments and to the event that we try first. */
static void choose_fields(struct words *perf, struct event_setup *setup,
			  const struct mode *mode, const struct record_options *options)
{
	struct perf_event_attr *attr = &setup->attr;

	add_option(perf, "-d", NULL);
	attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			    PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
	/* Haswell's batched records have no time, which the heap log needs. */
	setup->bulk = mode->addresses_only && setup->use_module && is_privileged() &&
		      !options->call_graph && !options->heap;
	if (setup->bulk) {
		add_option(perf, "-R", NULL);
		attr->sample_type |= PERF_SAMPLE_RAW;
	}
	if (!mode->addresses_only) {
		add_option(perf, "-W", NULL);
		add_option(perf, "--intr-regs=" REGISTERS, NULL);
		attr->sample_type |= PERF_SAMPLE_WEIGHT | PERF_SAMPLE_REGS_INTR;
		attr->sample_regs_intr = REGISTER_MASK;
	}
	if (mode->physical && (is_privileged() || read_number(PARANOID_PATH, 0) < 2)) {
		add_option(perf, "--phys-data", NULL);
		add_option(perf, "--sample-cpu", NULL);
		attr->sample_type |= PERF_SAMPLE_PHYS_ADDR;
	} else if (mode->physical) {
		pr_notice("only root gets physical addresses, so sharing between processes will not show");
	}
	if (options->call_graph) {
		add_option(perf, "-g", NULL);
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	}
	if (options->heap)
		add_option(perf, "-k", "CLOCK_MONOTONIC");
	/* perf would keep only files with samples, and sees few in a bulk capture. */
	if ((options->heap || setup->bulk) && !options->all_cpus)
		add_option(perf, "--buildid-all", NULL);
	/* Others may lock no more than perf's default. */
	if (is_privileged())
		add_option(perf, "-m", "4M");
}

static void choose_events(struct words *perf, const struct event_setup *setup,
			  const struct mode *mode, const struct record_options *options)
{
	u64 period = options->period ?: options->events.nr ? DEFAULT_PERIOD :
							     mode->events[0].period;

	words_add(perf, estrdup("-c"));
	words_add(perf, easprintf("%llu", period));
	for (size_t i = 0; i < options->events.nr; i++)
		event_add(perf, setup, options->events.list[i], period);
	for (size_t i = 0; !options->events.nr && i < 2 && mode->events[i].name; i++) {
		const char *name = mode->events[i].name;

		if (mode->events[i].otherwise && !event_is_available(setup, name))
			name = mode->events[i].otherwise;
		event_add(perf, setup, name, options->period ?: mode->events[i].period);
	}
}

static bool needs_quotes(const char *word)
{
	for (const char *c = word; *c; c++)
		if (!isalnum((u8)*c) && !strchr("_-+=/.,:@%", *c))
			return true;
	return !*word;
}

static void print_command(char *const *words, struct out *out)
{
	for (; *words; words++) {
		const char *quote = needs_quotes(*words) ? "'" : "";

		out_puts(out, quote);
		for (const char *c = *words; *c; c++)
			out_printf(out, *c == '\'' ? "'\\%c'" : "%c", *c);
		out_printf(out, "%s%c", quote, words[1] ? ' ' : '\n');
	}
}

/* perf keeps the last capture as FILE.old, and its log must go with it. */
static void retire_log(const char *output, const char *log)
{
	char *old = easprintf("%s.old" HEAP_LOG_SUFFIX, output);
	struct stat st;

	if (!stat(output, &st) && st.st_size && rename(log, old))
		unlink(old);
	unlink(log);
	free(old);
}

static void pass_on(int signal)
{
	kill(perf_pid, signal == SIGHUP ? SIGTERM : signal);
}

/* Whatever ends the recording, wait until perf has finished the capture. */
static int run_perf(char *const *words)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP };
	const struct sigaction action = { .sa_handler = pass_on, .sa_flags = SA_RESTART };
	sigset_t all, before;
	int status;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	perf_pid = fork();
	if (!perf_pid) {
		sigprocmask(SIG_SETMASK, &before, NULL);
		execvp(*words, words);
		pr_notice("cannot run perf: %m");
		_exit(STATUS_FAILED);
	}
	if (perf_pid < 0)
		die("cannot run perf: %m");
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		struct sigaction old;

		/* Under nohup, a hangup is to do nothing. */
		if (signals[i] != SIGHUP || sigaction(SIGHUP, NULL, &old) ||
		    old.sa_handler != SIG_IGN)
			sigaction(signals[i], &action, NULL);
	}
	sigprocmask(SIG_SETMASK, &before, NULL);
	if (waitpid(perf_pid, &status, 0) < 0)
		die("cannot wait for perf: %m");
	return WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNAL + WTERMSIG(status);
}

static int record(char *const *perf, const struct record_options *options,
		  const char *output, const char *log)
{
	char *recorder = find_program("perf");
	int status;

	if (!recorder)
		die("perf is the recorder, and is not installed; Debian has it in linux-perf");
	free(recorder);
	if (strcmp(output, "-"))
		retire_log(output, log);
	if (options->heap)
		heap_create_log(log);
	status = run_perf(perf);
	if (options->heap)
		heap_finish_log(log, *options->command);
	return status;
}

int cmd_record(const struct options *all, struct out *out)
{
	const struct record_options *options = &all->record;
	const struct mode *mode = options->mode ?: modes;
	const char *output = options->output ?: "perf.data";
	struct event_setup setup = {
		.attr = { .size = sizeof(setup.attr), .disabled = 1, .precise_ip = 2,
			  .exclude_kernel = !options->all_cpus },
		.pid = options->all_cpus ? -1 : options->pids ? atoi(options->pids) : 0,
		.dry_run = options->dry_run,
	};
	struct words perf = {}, prefix = {};
	char *program = NULL, *log;
	int status = STATUS_SOUND;

	check_target(options, output);
	if (options->command) {
		program = find_program(*options->command);
		if (!program && !options->dry_run) {
			pr_notice("%s: there is no such program, or it may not be run",
				  *options->command);
			return STATUS_NOT_FOUND;
		}
	}
	log = easprintf("%s" HEAP_LOG_SUFFIX, output);
	if (options->heap)
		heap_add_preload(&prefix, log, program ?: *options->command);
	free(program);

	choose_pmu(&setup);
	add_option(&perf, "perf", "record");
	add_option(&perf, "-o", output);
	choose_fields(&perf, &setup, mode, options);
	choose_events(&perf, &setup, mode, options);
	if (options->all_cpus || options->pids)
		add_option(&perf, options->pids ? "-p" : "-a", options->pids);
	if (options->command)
		add_option(&perf, "--", NULL);
	for (size_t i = 0; i < prefix.nr; i++)
		add_option(&perf, prefix.list[i], NULL);
	for (char **word = options->command; word && *word; word++)
		add_option(&perf, *word, NULL);

	if (options->dry_run)
		print_command(perf.list, out);
	else
		status = record(perf.list, options, output, log);
	words_free(&prefix);
	words_free(&perf);
	free(log);
	return status;
}
