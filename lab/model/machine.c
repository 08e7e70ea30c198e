// SPDX-License-Identifier: GPL-2.0
/*
 * The machine around the PMUs: its settings, reset, clock, and the turns that
 * its CPUs take.  lab/run passes the settings in the environment.
 */

#include "pmu.h"
#include "hw/boards.h"
#include "qemu/cutils.h"
#include "qemu/timer.h"
#include "sysemu/numa.h"

/* lab/run tells these from QEMU's own failures. */
#define EXIT_BAD_SETTING	2
#define EXIT_VIOLATION		3

const struct profile *profile;
struct cache_sizes cache_sizes;

/*
 * Turns have dice of their own, or their timing would change which records a
 * fault strikes.  The timer's dice are thrown on QEMU's main thread.
 */
static GRand *turn_dice, *timer_dice;

static G_NORETURN void G_GNUC_PRINTF(1, 2) bad_setting(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	exit(EXIT_BAD_SETTING);
}

void machine_violation(struct pmu *pmu, const char *format, ...)
{
	CPUX86State *env = pmu->env;
	va_list args;

	fputs("model violation: ", stderr);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fprintf(stderr, " (CPU %d, ring %d, RIP 0x%" PRIx64 ", CR3 0x%" PRIx64 ")\n",
		env_cpu(env)->cpu_index, env->hflags & HF_CPL_MASK, pmu->next_ip, env->cr[3]);
	_exit(EXIT_VIOLATION);
}

/* @setting is NAME or NAME=PERCENT. */
static void set_fault(const char *setting)
{
	g_auto(GStrv) parts = g_strsplit(setting, "=", 2);
	g_autoptr(GString) names = g_string_new("");
	unsigned int percent = 100;

	if (parts[1] && (qemu_strtoui(parts[1], NULL, 10, &percent) || percent > 100))
		bad_setting("fault '%s': the percentage must be from 0 to 100\n", setting);

	for (int fault = 0; fault < PMULAB_NR_FAULTS; fault++) {
		if (!strcmp(parts[0], pmulab_fault_name(fault))) {
			fault_percent[fault] = percent;
			return;
		}
		g_string_append_printf(names, "%s%s", fault ? ", " : "", pmulab_fault_name(fault));
	}
	bad_setting("unknown fault '%s'; there are %s\n", parts[0], names->str);
}

static unsigned int number_setting(const char *name, unsigned int usual)
{
	const char *text = getenv(name);
	unsigned int number = usual;

	if (text && *text && qemu_strtoui(text, NULL, 10, &number))
		bad_setting("%s: '%s' is not a number of 32 bits\n", name, text);
	return number;
}

static void read_settings(void)
{
	g_auto(GStrv) faults = g_strsplit(getenv("PMULAB_FAULTS") ?: "", " ", 0);
	const char *name = getenv("PMULAB_CPU") ?: "haswell";
	unsigned int seed = number_setting("PMULAB_SEED", 1);

	profile = profile_find(name);
	if (!profile)
		bad_setting("unknown CPU profile '%s'; there are %s\n", name, profile_names());
	if (profile->atom_core && current_machine->numa_state->num_nodes > 1)
		bad_setting("'%s' is a hybrid part, and those have one node\n", name);

	cache_sizes = (struct cache_sizes){
		.l1_kib = number_setting("PMULAB_L1", 32),
		.l2_kib = number_setting("PMULAB_L2", 256),
		.l3_kib = number_setting("PMULAB_L3", 4096),
		.tlb_entries = number_setting("PMULAB_TLB", 1024),
	};

	fault_seed(seed);
	turn_dice = g_rand_new_with_seed(seed);
	timer_dice = g_rand_new_with_seed(seed);

	for (char **fault = faults; *fault; fault++)
		if (**fault)
			set_fault(*fault);
}

static struct pmu *new_pmu(CPUX86State *env)
{
	struct pmu *pmu = g_new0(struct pmu, 1);

	if (!profile)
		read_settings();

	pmu->env = env;
	pmu->core = profile_core(env_cpu(env)->cpu_index);
	pmu->caches = memory_new_caches(pmu);
	cpuid_identify(env);
	return pmu;
}

/*
 * Power-on, wake from suspend, and the INIT that brings a CPU back online. Linux
 * writes the registers that shape a record only when its own copy changes, so it
 * relies on their outlasting an INIT, which the manual says of most MSRs. A
 * suspend cuts the power, and nothing outlasts that.
 */
void pmulab_reset(CPUX86State *env)
{
	struct pmu_state old;

	if (!env->pmulab)
		env->pmulab = new_pmu(env);

	old = env->pmulab->s;
	memset(&env->pmulab->s, 0, sizeof(env->pmulab->s));
	if (!pmulab_waking) {
		env->pmulab->s.data_config = old.data_config;
		for (size_t i = 0; i < ARRAY_SIZE(old.counter); i++)
			env->pmulab->s.counter[i].config_c = old.counter[i].config_c;
	}
	lbr_set_depth(&env->pmulab->s.lbr, lbr_max_depth());
	env->pmulab->s.global_ctrl = gp_counters(env->pmulab);
	pmu_select_translations(env->pmulab);
}

/* Return NULL if there is no such CPU. */
struct pmu *machine_pmu(unsigned int cpu)
{
	CPUState *state = cpu <= INT_MAX ? qemu_get_cpu(cpu) : NULL;

	return state ? X86_CPU(state)->env.pmulab : NULL;
}

/* Follow the clock of the guest's timers, whatever the host's TSC does. */
u64 pmulab_tsc(void)
{
	return qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL) * TSC_TICKS / TSC_NANOSECONDS;
}

/* RDTSC, from the middle of a translation block. */
u64 machine_tsc(struct pmu *pmu)
{
	CPUState *cpu = env_cpu(pmu->env);
	u32 can_do_io = cpu->can_do_io;
	u64 tsc;

	cpu->can_do_io = true;	/* or -icount refuses to tell the time */
	tsc = pmulab_tsc() + pmu->env->tsc_offset;
	cpu->can_do_io = can_do_io;
	return tsc;
}

/* The longest that any CPU runs before the next gets its turn. */
u64 pmulab_turn_ns(void)
{
	return g_rand_int_range(timer_dice, 50 * SCALE_US, SCALE_MS);
}

/*
 * While they count, CPUs take much shorter turns, so that they really share
 * cache lines.  Not beside a busy CPU that does not count, though: that one
 * would keep its long turns and starve the others.
 */
void machine_end_turn(struct pmu *pmu)
{
	bool others_run = false;
	CPUState *cpu;

	pmu->turn = g_rand_int_range(turn_dice, 16, 4096);
	for (cpu = first_cpu; cpu; cpu = CPU_NEXT(cpu)) {
		if (cpu == env_cpu(pmu->env) || cpu->halted)
			continue;
		if (!(X86_CPU(cpu)->env.hflags & HF_PMULAB_MASK))
			return;
		others_run = true;
	}
	if (others_run)
		cpu_exit(env_cpu(pmu->env));
}

/* Races in a PMU driver are most likely around its register writes. */
void machine_maybe_switch(struct pmu *pmu)
{
	if (CPU_NEXT(first_cpu) && !g_rand_int_range(turn_dice, 0, 64))
		cpu_exit(env_cpu(pmu->env));
}
