// SPDX-License-Identifier: GPL-2.0
#include <cpuid.h>
#include <fcntl.h>

#include "machine.h"

#define MSR_PERF_CAPABILITIES	0x345
#define CAP_RETIRE_LATENCY	0x20000
#define CAP_FORMAT_SHIFT	8
#define CAP_BASELINE		0x4000
#define FORMAT_ARCH		0xf

const char * const event_names[] = {
	"precise_instructions", "precise_cycles", "precise_branches", "precise_branch_misses",
	"precise_loads", "precise_stores", "precise_load_latency", "precise_store_latency",
	"precise_l1_misses", "precise_l2_misses", "precise_l3_misses",
	"precise_tlb_load_misses", "precise_tlb_store_misses", NULL
};

/* Models are family << 8 | model. One that is not here has no named events. */
static const struct {
	const char	*lacks;
	unsigned short	models[24];
} known[] = {
	/* Haswell to Rocket Lake */
	{ "precise_store_latency",
	  { 0x63c, 0x63f, 0x645, 0x646, 0x63d, 0x647, 0x64f, 0x656, 0x64e, 0x65e, 0x68e,
	    0x69e, 0x6a5, 0x6a6, 0x655, 0x67d, 0x67e, 0x68c, 0x68d, 0x6a7, 0x66a, 0x66c } },
	/* Sapphire Rapids to Granite Rapids, Alder Lake and Raptor Lake */
	{ "", { 0x68f, 0x6cf, 0x6ad, 0x6ae, 0x697, 0x69a, 0x6b7, 0x6ba, 0x6bf, 0x6be, 0x6d7 } },
	/* Tremont */
	{ "precise_load_latency precise_store_latency", { 0x686, 0x696, 0x69c } },
	/* Whatever has Crestmont or a later small core */
	{ "",
	  { 0x6aa, 0x6ac, 0x6b5, 0x6af, 0x6b6, 0x6bd, 0x6c5, 0x6c6, 0x6cc, 0x6d5, 0x6e5, 0x6dd } },
};

static u64 capabilities;
static bool msr_was_read;
static const char *lacks;
static bool golden_cove_server;

static bool read_capabilities(void)
{
	struct pmulab_reply reply = pmulab_call(PMULAB_OP_PEEK_MSR, MSR_PERF_CAPABILITIES, 0);
	bool done;
	int fd;

	capabilities = reply.value;
	if (pmulab_present())
		return reply.done;
	fd = open("/dev/cpu/0/msr", O_RDONLY);
	if (fd < 0)
		return false;
	done = pread(fd, &capabilities, sizeof(capabilities), MSR_PERF_CAPABILITIES) > 0;
	close(fd);
	return done;
}

static void find_model(void)
{
	unsigned int eax, ebx, ecx, edx, family, model;

	__cpuid(1, eax, ebx, ecx, edx);
	family = (eax >> 8 & 0xf) + (eax >> 20 & 0xff);
	model = family << 8 | (eax >> 12 & 0xf0) | (eax >> 4 & 0xf);
	for (size_t row = 0; row < ARRAY_SIZE(known); row++)
		for (size_t i = 0; i < ARRAY_SIZE(known[row].models); i++)
			if (known[row].models[i] == model)
				lacks = known[row].lacks;
	golden_cove_server = model == 0x68f || model == 0x6cf || model == 0x6ad || model == 0x6ae;
}

/* Before any test, which may give up the privilege that this takes. */
static void __attribute__((constructor)) probe(void)
{
	find_model();
	msr_was_read = read_capabilities();
}

bool has_capabilities_msr(void)
{
	return msr_was_read;
}

int pebs_format(void)
{
	if (!msr_was_read)
		return read_number(PMU_DIR "/caps/pebs_format");
	return capabilities >> CAP_FORMAT_SHIFT & 0xf;
}

bool has_tsc(void)
{
	return pebs_format() >= 3;
}

bool has_global_status(void)
{
	return pebs_format() == 2;
}

bool has_sizes(void)
{
	return pebs_format() >= 4;
}

bool has_arch_pebs(void)
{
	return pebs_format() == FORMAT_ARCH;
}

bool has_retire_latency(void)
{
	return capabilities & CAP_RETIRE_LATENCY;
}

bool has_groups(void)
{
	if (!msr_was_read)
		return read_number(PMU_DIR "/caps/adaptive") == 1;
	return has_arch_pebs() || (has_sizes() && capabilities & CAP_BASELINE);
}

bool has_addresses(void)
{
	return !has_sizes() || has_groups();
}

bool has_pt(void)
{
	return read_line("/sys/bus/event_source/devices/intel_pt/type");
}

bool has_fixed_events(void)
{
	return has_addresses();
}

bool has_names(void)
{
	return lacks;
}

bool has_event(const char *name)
{
	/* A latency comes in the same group as the address. */
	if (!has_names() || strstr(lacks, name) || (strstr(name, "latency") && !has_addresses()))
		return false;
	/* Such a host keeps precise instructions on general counters. */
	if (!has_fixed_events() &&
	    (strstr(name, "cycles") || (strstr(name, "instructions") && !golden_cove_server)))
		return false;
	for (const char * const *listed = event_names; *listed; listed++)
		if (!strcmp(*listed, name))
			return true;
	return false;
}

bool has_load_latency(void)
{
	return has_event("precise_load_latency");
}
