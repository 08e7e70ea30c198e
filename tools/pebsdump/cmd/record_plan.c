// SPDX-License-Identifier: GPL-2.0
/*
 * The events and fields of each mode, the kind of sample, and how many: as perf's
 * arguments for record, and as a request to libpebs for top.
 */
#include <linux/pebs.h>
#include <record.h>
#include <stdlib.h>
#include <unistd.h>

#include "cmd/host.h"
#include "cmd/record.h"
#include "debuginfo/registers.h"
#include "util/diag.h"

#define REGISTERS	"ax,bx,cx,dx,si,di,bp,sp,r8,r9,r10,r11,r12,r13,r14,r15"

/* For -e without -c. */
#define DEFAULT_PERIOD	10006

/*
 * A minute of 32 busy threads is to stay under 1.5 GB, of which a tenth is left
 * for perf's other records.  A ceiling of the module's lets through up to 16
 * seconds' worth more than its rate, which is what keeps a short run dense.
 */
#define BUDGET_BYTES	1350000000ULL
#define BUDGET_SECONDS	60
#define BUDGET_THREADS	32
#define BURST_SECONDS	16

#define MAX_STACK_PATH	"/proc/sys/kernel/perf_event_max_stack"
#define MAX_RATE_PATH	"/proc/sys/kernel/perf_event_max_sample_rate"

#define RING_SIZE	(4 * SZ_1M)
#define PERF_RING_SIZE	(512 * SZ_1K)

/* Records of earlier formats have no time of their own. */
#define FIRST_TIMED_FORMAT	3

/* Those of earlier ones have no branches, which then take an interrupt each. */
#define FIRST_LBR_FORMAT	4
#define MAX_LBR_ENTRIES		32

#define MODE_EVENTS	2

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
	} events[MODE_EVENTS];
	bool addresses_only;
	bool compares_threads;
	bool follows_branches;	/* and not data */
};

static const struct mode modes[] = {
	{ "latency", { { "precise_load_latency", NULL, 1018 } } },
	{ "misses", { { "precise_l3_misses", "precise_l2_misses", 1018 } } },
	{ "sharing", { { "precise_load_latency", "precise_loads", 1018 },
		       { "precise_stores", NULL, 5098 } }, .compares_threads = true },
	{ "pages", { { "precise_loads", NULL, 10006 },
		     { "precise_stores", NULL, 10078 } }, .addresses_only = true },
	{ "branches", { { "precise_branches", NULL, 100042 } }, .follows_branches = true },
};

struct planner {
	struct record_plan *plan;
	const struct record_options *options;
	const struct mode *mode;
	struct event_setup setup;
	bool has_registers;	/* they give types, and mark the heap logger's own work */
	unsigned int format;	/* of the module's records */
	size_t nr_names;	/* of events; a thread can feed them all at once */
	u64 max_rate;		/* of all those together, if the budget allows more */
};

void record_set_mode(struct record_options *options, const char *name)
{
	if (options->call_graph && (!strcmp(name, "fp") || !strcmp(name, "lbr")))
		die("unexpected argument \"%s\"; write --call-graph=%s", name, name);
	if (options->mode)
		die("unexpected argument \"%s\"; a command comes after \"--\"", name);
	for (size_t i = 0; i < ARRAY_SIZE(modes); i++)
		if (!strcmp(name, modes[i].name))
			options->mode = &modes[i];
	if (!options->mode)
		die("\"%s\" is not %s; a command comes after \"--\"", name,
		    "latency, misses, sharing, pages or branches");
}

static void add_option(struct planner *planner, const char *option, const char *value)
{
	words_add(&planner->plan->perf, estrdup(option));
	if (value)
		words_add(&planner->plan->perf, estrdup(value));
}

static void add_number(struct planner *planner, const char *option, u64 value, const char *unit)
{
	add_option(planner, option, NULL);
	words_add(&planner->plan->perf, easprintf("%llu%s", value, unit));
}

static void choose_events(struct planner *planner)
{
	const struct words *names = &planner->options->events;
	const struct mode *mode = planner->mode;
	struct event_setup *setup = &planner->setup;

	for (size_t i = 0; i < names->nr; i++)
		event_choose(setup, names->list[i], DEFAULT_PERIOD);
	planner->nr_names = names->nr;
	for (size_t i = 0; !names->nr && i < MODE_EVENTS && mode->events[i].name; i++) {
		const char *name = mode->events[i].name;

		if (mode->events[i].otherwise && !event_is_available(setup, name))
			name = mode->events[i].otherwise;
		event_choose(setup, name, mode->events[i].period);
		planner->nr_names++;
	}
	if (planner->options->ldlat && !setup->has_ldlat)
		die("--ldlat is for precise_load_latency, which is not among the events");
}

/* We add no terms to an event that the user has spelt out. */
static bool takes_module_terms(const struct event_choice *choice)
{
	return !strcmp(choice->pmu, "pebs") && !choice->modifiers;
}

/* What the LBR is to keep, if anything.  Exits if the options contradict the mode. */
static u64 branch_filter(const struct planner *planner)
{
	const struct record_options *options = planner->options;
	bool has_call_stack = options->call_graph == CALL_GRAPH_LBR;

	if (!planner->mode->follows_branches)
		return has_call_stack ? PERF_SAMPLE_BRANCH_CALL_STACK | PERF_SAMPLE_BRANCH_USER : 0;
	if (has_call_stack)
		die("branches and --call-graph=lbr both need the one LBR; use -g");
	if (options->heap)
		die("--heap names data, and branches records none");
	return PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER |
	       (options->all_cpus ? PERF_SAMPLE_BRANCH_KERNEL : 0);
}

/* A chain of frame pointers, as the kernel's part always is, has to be taken with its record. */
static bool stacks_need_interrupts(const struct planner *planner)
{
	const struct record_options *options = planner->options;

	return options->call_graph == CALL_GRAPH_FP || (options->call_graph && options->all_cpus) ||
	       (planner->setup.attr.branch_sample_type && planner->format < FIRST_LBR_FORMAT);
}

/*
 * A stream cannot be expanded.
 * A record with no time gets that of its drain, which is too late to tell whose
 * block it touched, or which threads ran together.
 */
static bool suits_bulk(const struct planner *planner, bool is_stream)
{
	const struct record_options *options = planner->options;
	const struct event_setup *setup = &planner->setup;

	if (stacks_need_interrupts(planner) || is_stream || !is_privileged())
		return false;
	if (planner->format < FIRST_TIMED_FORMAT &&
	    (options->heap || planner->mode->compares_threads))
		return false;
	for (size_t i = 0; i < setup->nr; i++)
		if (!takes_module_terms(&setup->choices[i]))
			return false;
	return pmu_allows_raw(setup, setup->choices);
}

static void choose_stacks(struct planner *planner)
{
	enum call_graph call_graph = planner->options->call_graph;
	struct perf_event_attr *attr = &planner->setup.attr;

	if (planner->mode->follows_branches)
		add_option(planner, "-b", NULL);
	if (call_graph == CALL_GRAPH_FP)
		add_option(planner, "-g", NULL);
	if (call_graph == CALL_GRAPH_LBR)
		add_option(planner, "--call-graph", "lbr");
	attr->sample_type |= (call_graph ? PERF_SAMPLE_CALLCHAIN : 0) |
			     (attr->branch_sample_type ? PERF_SAMPLE_BRANCH_STACK : 0);
}

static bool gets_phys_addr(const struct planner *planner)
{
	if (!planner->mode->compares_threads)
		return false;
	if (is_privileged() || read_number(PARANOID_PATH, 0) < 2)
		return true;
	pr_notice("only root gets physical addresses, so sharing between processes will not show");
	return false;
}

/* Adds each field both to perf's arguments and to the event that we try first. */
static void choose_fields(struct planner *planner)
{
	const struct record_options *options = planner->options;
	struct perf_event_attr *attr = &planner->setup.attr;
	const struct mode *mode = planner->mode;

	attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	if (!mode->follows_branches) {
		add_option(planner, "-d", NULL);
		attr->sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
	}
	if (!options->period) {
		add_option(planner, "-P", NULL);
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	}
	if (!mode->addresses_only && !mode->follows_branches) {
		add_option(planner, "-W", NULL);
		attr->sample_type |= PERF_SAMPLE_WEIGHT;
	}
	/* A raw record has the registers in it. */
	if (planner->plan->is_bulk) {
		add_option(planner, "-R", NULL);
		attr->sample_type |= PERF_SAMPLE_RAW;
	} else if (planner->has_registers) {
		add_option(planner, "--intr-regs=" REGISTERS, NULL);
		attr->sample_type |= PERF_SAMPLE_REGS_INTR;
		attr->sample_regs_intr = PERF_GPRS;
	}
	if (gets_phys_addr(planner)) {
		add_option(planner, "--phys-data", NULL);
		add_option(planner, "--sample-cpu", NULL);
		attr->sample_type |= PERF_SAMPLE_PHYS_ADDR;
	}
	choose_stacks(planner);
	if (options->heap)
		add_option(planner, "-k", "CLOCK_MONOTONIC");
}

/* The most that an ordinary sample takes.  Besides its fields it has a header, an ID and a CPU. */
static u64 sample_size(const struct planner *planner)
{
	u64 type = planner->setup.attr.sample_type & ~PERF_SAMPLE_RAW;
	u64 words = 3 + __builtin_popcountll(type | PERF_SAMPLE_PERIOD | PERF_SAMPLE_WEIGHT |
					     PERF_SAMPLE_REGS_INTR);

	if (planner->has_registers)
		words += __builtin_popcountll(PERF_GPRS);
	/* Two more entries mark the kernel's part and the user's, or are all that bulk has. */
	if (type & PERF_SAMPLE_CALLCHAIN && !planner->plan->is_bulk)
		words += read_number(MAX_STACK_PATH, PERF_MAX_STACK_DEPTH);
	if (type & PERF_SAMPLE_CALLCHAIN)
		words += 2;
	/* One more for the index of the top, and two for the memory fields that convert adds. */
	if (type & PERF_SAMPLE_BRANCH_STACK)
		words += 3 * MAX_LBR_ENTRIES + 3;
	return 8 * words;
}

/* Those of the fixed formats are a word or two smaller. */
static u64 raw_record_size(const struct planner *planner)
{
	u32 groups = PEBS_GROUP_MEMORY | (planner->has_registers ? PEBS_GROUP_GPR : 0);
	bool has_branches = planner->setup.attr.branch_sample_type;

	if (planner->format == PEBS_FORMAT_ARCH)
		return pebs_arch_size(groups | (has_branches ? PEBS_GROUP_LBR : 0));
	return pebs_adaptive_size(groups) + has_branches * MAX_LBR_ENTRIES * PEBS_LBR_SIZE;
}

/* At worst, as when tasks switch all the time, each record has a bulk sample to itself. */
static u64 bytes_per_record(const struct planner *planner)
{
	u64 head = 8 * (3 + __builtin_popcountll(planner->setup.attr.sample_type));

	if (!planner->plan->is_bulk)
		return sample_size(planner);
	return head + sizeof(struct pebs_raw_header) + raw_record_size(planner);
}

static u64 budget_rate(const struct planner *planner, u64 seconds)
{
	return BUDGET_BYTES / seconds / planner->nr_names / bytes_per_record(planner) ?: 1;
}

static u64 choose_frequency(const struct planner *planner)
{
	u64 asked = planner->options->frequency, limit = read_number(MAX_RATE_PATH, U32_MAX);

	if (asked > limit && asked != FREQUENCY_MAX)
		pr_notice("sampling at %llu Hz, the limit of kernel.perf_event_max_sample_rate",
			  limit);
	return min_u64(asked ?: budget_rate(planner, BUDGET_SECONDS * BUDGET_THREADS), limit);
}

/* The terms that say how to sample.  Without a period, perf's -c or -F applies. */
static char *sampling_terms(const struct planner *planner, const struct event_choice *choice)
{
	const struct record_options *options = planner->options;
	const char *kind = !planner->plan->is_bulk ? "" :
			   planner->has_registers ? ",bulk=1" : ",bulk=1,compact=1";
	/* A dry run may be for a machine other than this. */
	bool has_ceiling = pmu_has("pebs", "format", "rate") || !pmu_has("pebs", ".", "type");

	if (options->period)
		return easprintf("%s,period=%llu", kind, options->period);
	if (options->frequency || !takes_module_terms(choice) || !has_ceiling)
		return estrdup(kind);
	return easprintf("%s,period=%llu,rate=%llu", kind, choice->period,
			 min_u64(budget_rate(planner, BUDGET_SECONDS + BURST_SECONDS),
				 planner->max_rate / planner->nr_names ?: 1));
}

static void choose_interval(struct planner *planner)
{
	struct perf_event_attr *attr = &planner->setup.attr;

	attr->freq = !planner->options->period;
	attr->sample_period = planner->options->period ?: choose_frequency(planner);
}

static void add_events(struct planner *planner)
{
	struct event_setup *setup = &planner->setup;

	choose_interval(planner);
	add_number(planner, setup->attr.freq ? "-F" : "-c", setup->attr.sample_period, "");
	for (size_t i = 0; i < setup->nr; i++) {
		char *sampling = sampling_terms(planner, &setup->choices[i]);

		event_add(&planner->plan->perf, setup, &setup->choices[i], sampling);
		free(sampling);
	}
}

/* A recording runs past --max-size by what the rings hold, so a low limit gets small ones. */
static u64 ring_size(u64 max_size)
{
	u64 size = RING_SIZE;

	while (max_size && size > PERF_RING_SIZE &&
	       size * sysconf(_SC_NPROCESSORS_ONLN) > max_size / 8)
		size /= 2;
	return size;
}

static void choose_storage(struct planner *planner)
{
	const struct record_options *options = planner->options;
	struct record_plan *plan = planner->plan;

	/*
	 * perf would keep the build IDs only of files with samples, and sees few in
	 * a bulk capture.  When it compresses, it looks for none.
	 */
	if (options->compression) {
		words_add(&plan->perf, easprintf("-z%llu", options->compression));
		add_option(planner, "--buildid-mmap", NULL);
	} else if ((options->heap || plan->is_bulk) && planner->setup.pid >= 0) {
		add_option(planner, "--buildid-all", NULL);
	}
	/* Others may lock no more than perf's default. */
	if (is_privileged())
		add_number(planner, "-m", ring_size(options->max_size) / SZ_1K, "K");

	plan->growth = 100;
	if (plan->is_bulk)
		plan->growth = max_u64(100 * sample_size(planner) / raw_record_size(planner), 100);
	if (options->max_size)
		add_number(planner, "--max-size", options->max_size * 100 / plan->growth ?: 1, "B");
}

static void choose_target(struct planner *planner)
{
	const struct record_options *options = planner->options;

	if (options->delay_ms)
		add_number(planner, "-D", options->delay_ms, "");
	if (options->cgroup)
		add_option(planner, "-G", options->dry_run ? options->cgroup :
							     cgroup_for_perf(options->cgroup));
	if (planner->setup.pid)
		add_option(planner, options->pids ? "-p" : "-a", options->pids);
}

static struct planner planner_new(struct record_plan *plan, const struct record_options *options)
{
	struct planner planner = {
		.plan = plan,
		.options = options,
		.mode = options->mode ?: modes,
		.setup = {
			.options = options,
			.attr = { .size = sizeof(struct perf_event_attr), .disabled = 1,
				  .precise_ip = 2, .exclude_kernel = !options->all_cpus },
			.pid = options->all_cpus || options->cgroup ? -1 :
			       options->pids ? atoi(options->pids) : 0,
		},
		.format = read_number(PMU_DIR "pebs/caps/pebs_format", PEBS_FORMAT_ARCH),
		.max_rate = U64_MAX,
	};

	*plan = (struct record_plan){};
	planner.has_registers = options->heap ||
				!(planner.mode->addresses_only || planner.mode->follows_branches);
	planner.setup.attr.branch_sample_type = branch_filter(&planner);
	return planner;
}

/* Exits with the cause if the events cannot be recorded. */
void plan_make(struct record_plan *plan, const struct record_options *options,
	       const struct record_files *files)
{
	struct planner planner = planner_new(plan, options);

	pmu_choose(&planner.setup);
	choose_events(&planner);
	plan->is_bulk = suits_bulk(&planner, files->is_stream);

	add_option(&planner, "perf", "record");
	add_option(&planner, "-o", files->capture);
	choose_fields(&planner);
	choose_storage(&planner);
	add_events(&planner);
	choose_target(&planner);
	events_forget(&planner.setup);
}

/* Such events say for themselves which PMU they are on. */
static bool are_all_spelt_out(const struct words *names)
{
	for (size_t i = 0; i < names->nr; i++)
		if (!strchr(names->list[i], '/'))
			return false;
	return names->nr;
}

/* The same choices, with a ceiling of at most @max_rate.  End with request_free(). */
void plan_live(struct live_request *request, const struct record_options *options, u64 max_rate)
{
	struct record_plan plan;
	struct planner planner = planner_new(&plan, options);
	struct event_setup *setup = &planner.setup;

	if (planner.mode->follows_branches)
		die("top shows no branch stacks; use \"pebsdump record branches\"");
	planner.max_rate = max_rate;
	if (!are_all_spelt_out(&options->events))
		pmu_choose(setup);
	choose_events(&planner);
	plan.is_bulk = suits_bulk(&planner, false);
	choose_fields(&planner);
	choose_interval(&planner);

	*request = (struct live_request){
		.options.flags = setup->attr.sample_type & PERF_SAMPLE_PHYS_ADDR ?
				 LIBPEBS_OPEN_PHYS_ADDR : 0,
		.options.ring_size = is_privileged() ? RING_SIZE : PERF_RING_SIZE,
		.raw = plan.is_bulk,
		.registers = planner.has_registers ? PERF_GPRS : 0,
		.sideband = true,
	};
	request_set_target(request, options);
	for (size_t i = 0; i < setup->nr; i++) {
		char *sampling = sampling_terms(&planner, &setup->choices[i]);

		request_add_event(request, setup, &setup->choices[i], sampling);
		free(sampling);
	}
	events_forget(setup);
	words_free(&plan.perf);
}
