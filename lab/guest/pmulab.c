// SPDX-License-Identifier: GPL-2.0
/* pmulab.h as a command, for shell scripts in the guest. */

#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pmulab.h"

#define EXIT_MISUSE	2

static const char usage[] =
	"usage: pmulab total NAME [CPU]     what the model has done, on one CPU or all\n"
	"       pmulab injected NAME        how often a fault has struck\n"
	"       pmulab fault NAME PERCENT   how often it is to strike\n"
	"       pmulab seed N               restart the faults' random numbers\n"
	"       pmulab msr CPU ADDRESS      read a register of the PMU, unnoticed\n";

static unsigned int parse_uint(const char *what, const char *text, unsigned int max)
{
	unsigned long value;
	char *end;

	errno = 0;
	value = strtoul(text, &end, strncmp(text, "0x", 2) ? 10 : 16);
	if (!isdigit((unsigned char)*text) || *end || errno || value > max)
		errx(EXIT_MISUSE, "%s '%s' is not a number from 0 to %u", what, text, max);
	return value;
}

static unsigned int lookup(const char *what, const char *name,
			   const char *(*name_of)(unsigned int))
{
	unsigned int i;

	for (i = 0; name_of(i); i++)
		if (!strcmp(name, name_of(i)))
			return i;

	fprintf(stderr, "pmulab: unknown %s '%s'; there are", what, name);
	for (i = 0; name_of(i); i++)
		fprintf(stderr, "%s %s", i ? "," : "", name_of(i));
	fputc('\n', stderr);
	exit(EXIT_MISUSE);
}

static unsigned int fault_named(const char *name)
{
	return lookup("fault", name, pmulab_fault_name);
}

static int cpu_numbered(const char *text)
{
	int cpu = parse_uint("CPU", text, INT_MAX);

	if (!pmulab_call(PMULAB_OP_TOTAL, PMULAB_RECORDS, cpu).done)
		errx(EXIT_FAILURE, "there is no CPU %d", cpu);
	return cpu;
}

static void print_total(const char *name, const char *cpu)
{
	enum pmulab_total total = lookup("total", name, pmulab_total_name);

	printf("%lu\n", pmulab_total(cpu ? cpu_numbered(cpu) : PMULAB_ALL_CPUS, total));
}

static void print_msr(const char *cpu, const char *address)
{
	struct pmulab_reply reply;

	reply = pmulab_call(PMULAB_OP_PEEK_MSR, parse_uint("address", address, UINT_MAX),
			    cpu_numbered(cpu));
	if (!reply.done)
		errx(EXIT_FAILURE, "the PMU of CPU %s has no MSR %s", cpu, address);
	printf("0x%llx\n", reply.value);
}

int main(int argc, char **argv)
{
	const char *command = argc > 1 ? argv[1] : "";

	if (!strcmp(command, "--help") || !strcmp(command, "-h")) {
		fputs(usage, stdout);
	} else if (!pmulab_present()) {
		errx(EXIT_FAILURE, "this CPU is not the lab's; run me through lab/run");
	} else if (!strcmp(command, "total") && (argc == 3 || argc == 4)) {
		print_total(argv[2], argv[3]);
	} else if (!strcmp(command, "injected") && argc == 3) {
		printf("%lu\n", pmulab_injected(fault_named(argv[2])));
	} else if (!strcmp(command, "fault") && argc == 4) {
		pmulab_set_fault(fault_named(argv[2]), parse_uint("percentage", argv[3], 100));
	} else if (!strcmp(command, "seed") && argc == 3) {
		pmulab_seed(parse_uint("seed", argv[2], UINT_MAX));
	} else if (!strcmp(command, "msr") && argc == 4) {
		print_msr(argv[2], argv[3]);
	} else {
		fputs(usage, stderr);
		return EXIT_MISUSE;
	}

	if (fflush(stdout))
		err(EXIT_FAILURE, "standard output");
	return EXIT_SUCCESS;
}
