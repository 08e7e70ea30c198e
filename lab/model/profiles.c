// SPDX-License-Identifier: GPL-2.0
/* The CPUs that the model can be. */

#include "pmu.h"

#define PDIST(gp_counters)	((gp_counters) | BIT_ULL(FIXED))

static const struct source_encoding haswell_sources = {
	.level = { 0x01, 0x02, 0x03, 0x04, 0x07, 0x0a, 0x09, 0x0d },
	.stlb_miss_bit = 4, .locked_bit = 5,
};

static const struct source_encoding core_sources = {
	.level = { 0x01, 0x02, 0x03, 0x04, 0x07, 0x0a, 0x0d, 0x0b },
	.stlb_miss_bit = 4, .locked_bit = 5,
};

/* The next three are in hybrid parts only, which have no remote levels. */
static const struct source_encoding lion_cove_sources = {
	.level = { 0x01, 0x03, 0x05, 0x08, 0x0d, 0x11 }, .stlb_miss_bit = 10, .locked_bit = 11,
};

static const struct source_encoding gracemont_sources = {
	.level = { 0x01, 0x02, 0x03, 0x04, 0x06, 0x0a }, .stlb_miss_bit = 5, .locked_bit = 4,
};

static const struct source_encoding crestmont_sources = {
	.level = { 0x01, 0x02, 0x03, 0x04, 0x08, 0x0a }, .stlb_miss_bit = 6, .locked_bit = 5,
};

static const struct core haswell = {
	.nr_gp = 4, .nr_fixed = 3, .offcore_mask = 0x3fffff8fff,
	.events = &haswell_events, .sources = &haswell_sources,
};

/* As with hyper-threading off: eight counters, of which four have PEBS. */
static const struct core broadwell = {
	.nr_gp = 8, .nr_fixed = 3, .offcore_mask = 0x3fffff8fff,
	.events = &haswell_events, .sources = &haswell_sources,
};

static const struct core skylake = {
	.nr_gp = 4, .nr_fixed = 3, .frontend_mask = 0x7fff17, .offcore_mask = 0x3fffff8fff,
	.events = &skylake_events, .sources = &core_sources,
};

static const struct core icelake = {
	.nr_gp = 8, .nr_fixed = 4, .frontend_mask = 0x7fff17, .metrics = true,
	.offcore_mask = 0x3fffffbfff,
	.events = &icelake_events, .sources = &core_sources,
};

static const struct core icelake_guest = {
	.nr_gp = 8, .nr_fixed = 3,
	.events = &guest_events, .sources = &core_sources,
};

static const struct core golden_cove = {
	.type = TYPE_CORE, .nr_gp = 8, .nr_fixed = 4, .pdist = PDIST(0x1),
	.frontend_mask = 0x7fff1f, .metrics = true, .split_latency = true,
	.offcore_mask = 0x3fffffffff, .needs_latency_aux = true,
	.events = &golden_cove_events, .sources = &core_sources,
};

static const struct core redwood_cove = {
	.type = TYPE_CORE | 2, .nr_gp = 8, .nr_fixed = 4, .pdist = PDIST(0x1),
	.frontend_mask = 0x7fff1f, .metrics = true, .split_latency = true,
	.offcore_mask = 0x3fffffffff,
	.events = &golden_cove_events, .sources = &core_sources,
};

#define LION_COVE_ON								\
	.nr_gp = 10, .nr_fixed = 4, .pdist = PDIST(0x3), .umask2 = true,	\
	.frontend_mask = 0x7fff1f, .metrics = true, .split_latency = true,	\
	.offcore_mask = 0xfffffffffff,						\
	.events = &lion_cove_events, .sources = &lion_cove_sources

static const struct core lion_cove = { .type = TYPE_CORE | 3, LION_COVE_ON };
static const struct core cougar_cove = { .type = TYPE_CORE | 4, LION_COVE_ON };

static const struct core gracemont = {
	.type = TYPE_ATOM | 1, .nr_gp = 6, .nr_fixed = 3, .pdist = PDIST(0x1),
	.split_latency = true, .offcore_mask = 0x3f03fffffffff,
	.events = &gracemont_events, .sources = &gracemont_sources,
};

#define CRESTMONT_ON								\
	.nr_gp = 8, .nr_fixed = 3, .pdist = PDIST(0x3), .split_latency = true,	\
	.offcore_mask = 0xff3ffffffffff, .sources = &crestmont_sources
#define SKYMONT_ON	.more_fixed = 0x70, .umask2 = true, CRESTMONT_ON

static const struct core crestmont = {
	.type = TYPE_ATOM | 2, .events = &crestmont_events, CRESTMONT_ON,
};

static const struct core skymont = {
	.type = TYPE_ATOM | 3, .events = &crestmont_events, SKYMONT_ON,
};

static const struct core lunar_skymont = {
	.type = TYPE_ATOM | 3, .events = &lunar_skymont_events, SKYMONT_ON,
};

static const struct core darkmont = {
	.type = TYPE_ATOM | 4, .events = &darkmont_events, SKYMONT_ON,
};

static const struct profile profiles[] = {
	{
		.name = "haswell", .model = 0x3c, .version = 3, .format = 2, .lbr = LBR_FLAGS,
		.core = &haswell,
	}, {
		.name = "broadwell", .model = 0x3d, .version = 3, .format = 2, .lbr = LBR_FLAGS,
		.core = &broadwell,
	}, {
		.name = "skylake", .model = 0x5e, .version = 4, .format = 3, .lbr = LBR_INFO,
		.pt = true, .core = &skylake,
	}, {
		.name = "icelake", .model = 0x6a, .version = 5, .format = 4, .lbr = LBR_INFO,
		.baseline = true, .pt = true, .core = &icelake,
	}, {
		.name = "sapphirerapids", .model = 0x8f, .version = 5, .format = 4, .lbr = LBR_ARCH,
		.baseline = true, .pt = true, .core = &golden_cove,
	}, {
		.name = "graniterapids", .model = 0xad, .version = 5, .format = 5, .lbr = LBR_ARCH,
		.baseline = true, .retire_latency = true, .pt = true,
		.core = &redwood_cove,
	}, {
		.name = "alderlake", .model = 0x97, .version = 5, .format = 4, .lbr = LBR_ARCH,
		.baseline = true, .pt = true,
		.core = &golden_cove, .atom_core = &gracemont,
	}, {
		.name = "meteorlake", .model = 0xaa, .version = 5, .format = 4, .lbr = LBR_ARCH,
		.baseline = true, .retire_latency = true, .pt = true, .leaf_23 = true,
		.core = &redwood_cove, .atom_core = &crestmont,
	}, {
		.name = "arrowlake-h", .model = 0xc5, .version = 5, .format = 5, .lbr = LBR_ARCH,
		.baseline = true, .retire_latency = true, .pt = true, .leaf_23 = true,
		.core = &lion_cove, .atom_core = &skymont, .tiny_core = &crestmont,
	}, {
		.name = "lunarlake", .model = 0xbd, .version = 6, .format = 6, .lbr = LBR_ARCH,
		.baseline = true, .retire_latency = true, .pt = true, .leaf_23 = true,
		.core = &lion_cove, .atom_core = &lunar_skymont,
	}, {
		.name = "pantherlake", .model = 0xcc, .version = 6, .format = FORMAT_ARCH,
		.lbr = LBR_ARCH,
		.baseline = true, .retire_latency = true, .pt = true, .leaf_23 = true,
		.core = &cougar_cove, .atom_core = &darkmont,
	}, {
		.name = "kvm-guest", .model = 0x6a, .version = 2, .format = 4,
		.hypervisor = true, .core = &icelake_guest,
	}, {
		.name = "unknown-model", .model = 0xfe, .version = 5, .format = 4, .lbr = LBR_INFO,
		.baseline = true, .pt = true, .core = &icelake,
	}, {
		.name = "no-pebs", .model = 0x5e, .version = 2, .no_pebs = true,
		.hypervisor = true, .core = &haswell,
	}, {
		.name = "pebs-unavailable", .model = 0x5e, .version = 2, .no_pebs = true,
		.claims_ds = true, .hypervisor = true, .core = &haswell,
	}, {
		.name = "no-pmu", .model = 0x5e, .no_pebs = true,
		.hypervisor = true, .core = &haswell,
	}, {
		.name = "amd", .amd = true, .no_pebs = true,
		.hypervisor = true, .core = &haswell,
	},
};

static const struct profile *icelake_with_format(const char *name)
{
	static struct profile variant;

	for (unsigned int format = 0; format <= 0xf; format++) {
		g_autofree char *candidate = g_strdup_printf("format-%u", format);

		if (!strcmp(name, candidate)) {
			variant = *profile_find("icelake");
			variant.name = name;
			variant.format = format;
			return &variant;
		}
	}
	return NULL;
}

const struct profile *profile_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(profiles); i++)
		if (!strcmp(name, profiles[i].name))
			return &profiles[i];
	return icelake_with_format(name);
}

const struct core *profile_core(unsigned int cpu)
{
	const struct core *kinds[] = { profile->core, profile->atom_core, profile->tiny_core };

	return kinds[cpu % (1 + !!kinds[1] + !!kinds[2])];
}

char *profile_names(void)
{
	GString *names = g_string_new("");

	for (size_t i = 0; i < ARRAY_SIZE(profiles); i++)
		g_string_append_printf(names, "%s, ", profiles[i].name);
	return g_string_free(g_string_append(names, "format-0 to format-15"), false);
}
