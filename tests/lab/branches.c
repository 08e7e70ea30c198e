// SPDX-License-Identifier: GPL-2.0
/*
 * Linux's own driver as the judge of the model's LBR: sample loops whose branches
 * are known, and compare the branch stacks with what the loops did.
 *
 * usage: branches FORM PMU CPU
 */

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "driver.h"
#include "pmulab.h"
#include "tour.h"

#define PERIOD		1009
#define SAMPLES		60
#define MAX_SAMPLES	(2 * SAMPLES)
#define MAX_DEPTH	32

#define USER		PERF_SAMPLE_BRANCH_USER
#define KERNEL		PERF_SAMPLE_BRANCH_KERNEL
#define ANY		PERF_SAMPLE_BRANCH_ANY
#define TYPES		PERF_SAMPLE_BRANCH_TYPE_SAVE
#define KIND(type)	(1 << PERF_BR_##type)

static const struct form {
	const char *name;
	unsigned int branches;		/* the event */
	unsigned int depth;
	unsigned int from_msr, to_msr;
	bool cycles;
	bool in_records;
} forms[] = {
	{ "haswell",		0x04c4, 16, 0x680, 0x6c0 },
	{ "skylake",		0x04c4, 32, 0x680, 0x6c0, true },
	{ "icelake",		0x00c4, 32, 0x680, 0x6c0, true, true },
	{ "architectural",	0x00c4, 32, 0x1500, 0x1600, true, true },
	{}
}, *form;

static struct sample {
	struct perf_event_header header;
	unsigned long ip, nr;
	struct perf_branch_entry entry[MAX_DEPTH];
} samples[MAX_SAMPLES];

static int nr_samples;
static bool precise;

/* What the predicates below compare with. */
static unsigned int wanted_kinds, wanted_depth;

static void check(bool passed, const char *name)
{
	const struct sample *s = &samples[nr_samples / 2];

	printf("%s %s%s\n", passed ? "ok" : "not ok", precise ? "with PEBS, " : "", name);
	if (passed || !nr_samples)
		return;
	printf("# %d samples, such as one at %lx with %lu branches\n", nr_samples, s->ip, s->nr);
	for (const struct perf_branch_entry *e = s->entry; e < s->entry + s->nr; e++)
		printf("# %llx to %llx: type %d, %d cycles%s\n", e->from, e->to, (int)e->type,
		       (int)e->cycles, e->mispred ? ", mispredicted" : "");
}

/* The event counts in user mode, and in the kernel too if its branches are asked for. */
static int open_stacks(unsigned long filter, unsigned long period)
{
	return open_on_pmu((struct perf_event_attr){
		.config = form->branches, .sample_period = period, .precise_ip = precise ? 2 : 0,
		.exclude_kernel = !(filter & KERNEL), .branch_sample_type = filter,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_BRANCH_STACK,
	}, -1);
}

static void sample(unsigned long filter, void (*loop)(unsigned long), unsigned long rounds)
{
	int fd = open_stacks(filter, PERIOD);
	struct perf_event_mmap_page *ring = map_ring(fd);
	const struct perf_event_header *header;

	run_counted(fd, loop, rounds);
	nr_samples = 0;
	for (size_t at = 0; at < ring->data_head && nr_samples < MAX_SAMPLES; at += header->size) {
		header = (const void *)ring + ring->data_offset + at;
		if (header->type == PERF_RECORD_SAMPLE)
			memcpy(&samples[nr_samples++], header, header->size);
	}
	munmap(ring, 4096 + RING_BYTES);
	close(fd);
}

static void sample_tour(unsigned long filter)
{
	sample(filter | USER, tour_loop, SAMPLES * PERIOD / (TOUR_STEPS + 1));
}

static int count_samples(bool (*pass)(const struct sample *))
{
	int passed = 0;

	for (int i = 0; i < nr_samples; i++)
		passed += pass(&samples[i]);
	return passed;
}

/* A few stacks have a timer interrupt in them. */
static bool stacks_are(bool (*pass)(const struct sample *))
{
	return nr_samples >= SAMPLES - 2 && count_samples(pass) >= nr_samples * 9 / 10;
}

static int count_entries(bool (*pass)(const struct perf_branch_entry *))
{
	int passed = 0;

	for (const struct sample *s = samples; s < samples + nr_samples; s++)
		for (size_t i = 0; i < s->nr; i++)
			passed += pass(&s->entry[i]);
	return passed;
}

static const struct step *step_at(unsigned long from)
{
	for (int i = 0; i < TOUR_STEPS; i++)
		if (tour_steps[i].from == from)
			return &tour_steps[i];
	return NULL;
}

static const struct step *wanted_step_before(const struct step *step)
{
	do
		step = &tour_steps[(step - tour_steps + TOUR_STEPS - 1) % TOUR_STEPS];
	while (!(wanted_kinds & 1 << step->type));
	return step;
}

/* Had Linux done the filtering, the stack would not be full. */
static bool retraces_the_tour(const struct sample *s)
{
	const struct step *step = step_at(s->entry[0].from);

	if (s->nr != form->depth || !step || !(wanted_kinds & 1 << step->type))
		return false;
	for (size_t i = 0; i < s->nr; i++, step = wanted_step_before(step))
		if (s->entry[i].from != step->from || s->entry[i].to != step->to)
			return false;
	return true;
}

static bool has_types_and_cycles(const struct sample *s)
{
	for (const struct perf_branch_entry *e = s->entry; e < s->entry + s->nr; e++) {
		const struct step *step = step_at(e->from);

		if (!step || e->type != step->type ||
		    e->cycles != (form->cycles ? step->instructions : 0))
			return false;
	}
	return s->nr;
}

/* One branch of the tour is not taken. */
static bool ends_at_its_ip(const struct sample *s)
{
	return s->nr && s->entry[0].from == (step_at(s->ip) ? s->ip : tour_steps[3].from);
}

static void test_order(void)
{
	unsigned long interrupts = pmulab_total(PMULAB_ALL_CPUS, PMULAB_INTERRUPTS);

	wanted_kinds = ~0;
	sample_tour(ANY | TYPES);
	interrupts = pmulab_total(PMULAB_ALL_CPUS, PMULAB_INTERRUPTS) - interrupts;
	check(stacks_are(retraces_the_tour), "a stack has the taken branches, newest first");
	check(stacks_are(has_types_and_cycles), "branches have their types and cycles");
	if (precise)
		check(stacks_are(ends_at_its_ip), "a stack ends at the sampled branch");
	if (precise && form->in_records)
		check(interrupts < SAMPLES / 10, "stacks are batched");
}

static void test_kinds(void)
{
	static const struct {
		unsigned long filter;
		unsigned int kinds;
		const char *name;
	} filters[] = {
		{ PERF_SAMPLE_BRANCH_COND, KIND(COND), "conditional branches can be picked" },
		{ PERF_SAMPLE_BRANCH_ANY_CALL, KIND(CALL) | KIND(IND_CALL), "so can calls" },
		{ PERF_SAMPLE_BRANCH_CALL, KIND(CALL), "so can direct calls" },
		{ PERF_SAMPLE_BRANCH_IND_CALL, KIND(IND_CALL), "so can indirect calls" },
		{ PERF_SAMPLE_BRANCH_ANY_RETURN, KIND(RET), "so can returns" },
		{ PERF_SAMPLE_BRANCH_IND_JUMP, KIND(IND), "so can indirect jumps" },
	};

	for (size_t i = 0; i < sizeof(filters) / sizeof(*filters); i++) {
		wanted_kinds = filters[i].kinds;
		sample_tour(filters[i].filter);
		check(stacks_are(retraces_the_tour), filters[i].name);
	}
}

static bool misses_only_the_zigzag(const struct sample *s)
{
	for (const struct perf_branch_entry *e = s->entry; e < s->entry + s->nr; e++) {
		bool zigzag = e->from == (unsigned long)the_zigzag;

		if (e->mispred != zigzag || e->predicted == zigzag)
			return false;
	}
	return s->nr == form->depth;
}

static void test_misses(void)
{
	sample(ANY | USER, zigzag_loop, SAMPLES * PERIOD / 3);
	check(stacks_are(misses_only_the_zigzag), "mispredicted branches are marked");
}

static bool in_kernel(unsigned long address)
{
	return address >> 63;
}

static bool ends_in_kernel(const struct perf_branch_entry *e)
{
	return in_kernel(e->to);
}

static bool ends_in_user_mode(const struct perf_branch_entry *e)
{
	return e->to && !in_kernel(e->to);
}

static bool is_the_syscall(const struct perf_branch_entry *e)
{
	return e->from == (unsigned long)the_syscall && in_kernel(e->to) &&
	       e->type == PERF_BR_SYSCALL;
}

static bool is_the_sysret(const struct perf_branch_entry *e)
{
	return in_kernel(e->from) && e->to == (unsigned long)after_the_syscall;
}

static bool is_the_fault(const struct perf_branch_entry *e)
{
	return e->from == (unsigned long)the_fault && in_kernel(e->to) && e->type == PERF_BR_IRQ;
}

static bool is_the_retry(const struct perf_branch_entry *e)
{
	return in_kernel(e->from) && e->to == (unsigned long)the_fault;
}

static bool ends_in_handler(const struct sample *s)
{
	return s->nr && in_kernel(s->entry[0].to);
}

/* A round is some hundreds of branches, of which few are calls or returns. */
static void test_rings(void)
{
	const unsigned long rounds = 500;

	sample(PERF_SAMPLE_BRANCH_ANY_CALL | USER | KERNEL | TYPES, kernel_loop, rounds);
	check(count_entries(is_the_syscall), "a system call is a branch");
	check(count_entries(is_the_fault), "so is a fault");
	sample(PERF_SAMPLE_BRANCH_ANY_RETURN | USER | KERNEL, kernel_loop, rounds);
	check(count_entries(is_the_sysret) && count_entries(is_the_retry), "so are their returns");

	sample(ANY | KERNEL, kernel_loop, rounds);
	check(count_entries(ends_in_kernel) > nr_samples * (form->depth - 2) &&
	      !count_entries(ends_in_user_mode), "user mode can be left out");

	/* Unfrozen, each stack would end on the way into the NMI handler. */
	sample(ANY | USER | KERNEL, tour_loop, SAMPLES * PERIOD / (TOUR_STEPS + 1));
	check(nr_samples > 2 * count_samples(ends_in_handler), "the interrupt freezes the stack");
}

static unsigned long peek(unsigned int msr, int cpu)
{
	return pmulab_call(PMULAB_OP_PEEK_MSR, msr, cpu).value;
}

static unsigned long sysret_from;
static int own_cpu;

static void find_sysret(unsigned long rounds)
{
	kernel_loop(rounds);
	for (unsigned int i = 0; i < form->depth; i++)
		if (peek(form->to_msr + i, own_cpu) == (unsigned long)after_the_syscall)
			sysret_from = peek(form->from_msr + i, own_cpu);
}

/* Linux drops such entries, so look at the registers that it has programmed. */
static void test_return_to_user_mode(void)
{
	int fd = open_stacks(PERF_SAMPLE_BRANCH_ANY_RETURN | USER, 1 << 30);

	run_counted(fd, find_sysret, 100);
	close(fd);
	/* Haswell has flags in the top three bits. */
	check(in_kernel(sysret_from << 3), "a return to user mode shows where it came from");
}

static bool is_in_the_depths(const struct sample *s)
{
	return s->ip >= (unsigned long)in_the_depths && s->ip < (unsigned long)out_of_the_depths;
}

/* Below the_first_call come this program's own calls since the event was enabled. */
static bool has_the_calls(const struct sample *s)
{
	size_t i;

	for (i = 0; i < s->nr && s->entry[i].from == (unsigned long)the_next_call; i++)
		;
	/* In a full stack, the last call that is over has displaced the oldest. */
	if (wanted_depth >= form->depth)
		return is_in_the_depths(s) && i == form->depth - 1 && i == s->nr;
	return is_in_the_depths(s) && i == wanted_depth && i < s->nr &&
	       s->entry[i].from == (unsigned long)the_first_call;
}

static int other_task;		/* a socket */

/*
 * Linux skips the restoring if it saved this task's entries last, even when another
 * task has had the LBR since and then disabled its event. So two tasks end together.
 */
static void descend_as_wanted(unsigned long rounds)
{
	char byte = 0;

	descend(rounds, wanted_depth);
	if (other_task && (write(other_task, &byte, 1) != 1 || read(other_task, &byte, 1) != 1))
		errx(1, "the other task has gone");
}

static bool follows_calls(unsigned int depth)
{
	wanted_depth = depth;
	sample(PERF_SAMPLE_BRANCH_CALL_STACK | USER, descend_as_wanted, SAMPLES + 1);
	return stacks_are(has_the_calls);
}

static void test_call_stack(void)
{
	int sockets[2], status;
	bool passed;
	pid_t child;

	check(follows_calls(5), "a call stack has the open calls alone");
	check(follows_calls(40), "a deep one has the innermost");

	/* The two yield to each other, so Linux saves and restores the entries. */
	fflush(stdout);
	if (socketpair(AF_UNIX, SOCK_STREAM, 0, sockets))
		err(1, "socketpair");
	child = fork();
	other_task = sockets[!child];
	close(sockets[!!child]);
	if (!child)
		exit(!follows_calls(3));
	passed = follows_calls(9);
	close(other_task);
	other_task = 0;
	check(wait(&status) > 0 && !status && passed, "each task keeps its own");
}

int main(int argc, char **argv)
{
	for (form = forms; argc == 4 && form->name && strcmp(form->name, argv[1]); form++)
		;
	if (argc != 4 || !form->name)
		errx(2, "usage: branches FORM PMU CPU");

	own_cpu = atoi(argv[3]);
	enter(argv[2], own_cpu);
	test_return_to_user_mode();
	for (int pass = 0; pass < 2; pass++) {
		precise = pass;
		test_order();
		test_kinds();
		test_misses();
		test_rings();
		test_call_stack();
	}
	return 0;
}
