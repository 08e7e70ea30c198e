// SPDX-License-Identifier: GPL-2.0
/* Which core is in which model, and what each core does that CPUID leaves out. */
#include "cpu.h"

#define BIG		PEBS_FEAT_LATE_ACK
#define GOLDEN_COVE_ON	(BIG | PEBS_FEAT_SPLIT_LATENCY | PEBS_FEAT_PDIST_PERIOD)
#define LION_COVE_ON	(GOLDEN_COVE_ON | PEBS_FEAT_NO_FIXED_RETIRE | \
			 PEBS_FEAT_STORE_BLOCKS | PEBS_FEAT_UMASK2)
#define GRACEMONT_ON	(PEBS_FEAT_ATOM | PEBS_FEAT_SPLIT_LATENCY | \
			 PEBS_FEAT_STORE_BLOCKS | PEBS_FEAT_PDIST_PERIOD)
#define CRESTMONT_ON	(GRACEMONT_ON | PEBS_FEAT_NO_LEVEL_ADDR)
#define SKYMONT_ON	(CRESTMONT_ON | PEBS_FEAT_UMASK2)

const u16 pebs_core_features[PEBS_NR_CORES] = {
	[PEBS_CORE_UNKNOWN]	 = BIG | PEBS_FEAT_UMASK2,
	[PEBS_CORE_HASWELL]	 = BIG | PEBS_FEAT_FEW_EVENTS,
	[PEBS_CORE_BROADWELL]	 = BIG | PEBS_FEAT_FEW_EVENTS,
	[PEBS_CORE_SKYLAKE]	 = BIG | PEBS_FEAT_FEW_EVENTS,
	[PEBS_CORE_ICELAKE]	 = BIG,
	[PEBS_CORE_GOLDEN_COVE]	 = GOLDEN_COVE_ON | PEBS_FEAT_GP_INSTRUCTIONS |
				   PEBS_FEAT_LOAD_AUX,
	[PEBS_CORE_REDWOOD_COVE] = GOLDEN_COVE_ON | PEBS_FEAT_GP_INSTRUCTIONS |
				   PEBS_FEAT_NO_FIXED_RETIRE,
	[PEBS_CORE_LION_COVE]	 = LION_COVE_ON,
	[PEBS_CORE_PANTHER_COVE] = LION_COVE_ON,
	[PEBS_CORE_OLD_ATOM]	 = PEBS_FEAT_ATOM,
	[PEBS_CORE_TREMONT]	 = PEBS_FEAT_ATOM | PEBS_FEAT_LATE_ACK,
	[PEBS_CORE_GRACEMONT]	 = GRACEMONT_ON,
	[PEBS_CORE_CRESTMONT]	 = CRESTMONT_ON,
	[PEBS_CORE_SKYMONT]	 = SKYMONT_ON,
	[PEBS_CORE_DARKMONT]	 = SKYMONT_ON,
	[PEBS_CORE_ARCTIC_WOLF]	 = SKYMONT_ON,
};

#define MAX_MODELS	8

#define PLAIN(name, core)	{ name, { PEBS_CORE_##core }, false, 0 }
#define SERVER(name, core)	{ name, { PEBS_CORE_##core }, true, 0 }
#define TRIPLE(name, big, atom, tiny, l3_misses) \
	{ name, { PEBS_CORE_##big, PEBS_CORE_##atom, PEBS_CORE_##tiny }, false, l3_misses }
#define HYBRID(name, big, atom, l3_misses)	TRIPLE(name, big, atom, UNKNOWN, l3_misses)

static const struct {
	struct pebs_model	info;
	u8			family;
	u8			models[MAX_MODELS];
} table[] = {
	{ PLAIN("haswell", HASWELL), 6, { 0x3c, 0x3f, 0x45, 0x46 } },
	{ PLAIN("broadwell", BROADWELL), 6, { 0x3d, 0x47, 0x4f, 0x56 } },
	{ PLAIN("skylake", SKYLAKE), 6, { 0x4e, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6 } },
	{ SERVER("skylake", SKYLAKE), 6, { 0x55 } },
	{ PLAIN("icelake", ICELAKE), 6, { 0x7d, 0x7e, 0x8c, 0x8d, 0xa7 } },
	{ SERVER("icelake", ICELAKE), 6, { 0x6a, 0x6c } },
	{ SERVER("sapphirerapids", GOLDEN_COVE), 6, { 0x8f, 0xcf } },
	{ PLAIN("bartlettlake", GOLDEN_COVE), 6, { 0xd7 } },
	{ SERVER("graniterapids", REDWOOD_COVE), 6, { 0xad, 0xae } },
	{ PLAIN("diamondrapids", PANTHER_COVE), 19, { 0x01 } },

	{ HYBRID("alderlake", GOLDEN_COVE, GRACEMONT, 0), 6, { 0x97, 0x9a, 0xb7, 0xba, 0xbf } },
	{ HYBRID("meteorlake", REDWOOD_COVE, CRESTMONT, 0x02d4), 6, { 0xaa, 0xac, 0xb5 } },
	{ HYBRID("lunarlake", LION_COVE, SKYMONT, 0x01d3), 6, { 0xbd } },
	{ HYBRID("arrowlake", LION_COVE, SKYMONT, 0x02d4), 6, { 0xc6 } },
	{ TRIPLE("arrowlake", LION_COVE, SKYMONT, CRESTMONT, 0x02d4), 6, { 0xc5 } },
	{ HYBRID("pantherlake", LION_COVE, DARKMONT, 0), 6, { 0xcc, 0xd5, 0xe5 } },
	{ HYBRID("novalake", PANTHER_COVE, ARCTIC_WOLF, 0), 18, { 0x01, 0x03 } },

	{ PLAIN("silvermont", OLD_ATOM), 6, { 0x37, 0x4a, 0x4c, 0x4d, 0x5a, 0x75 } },
	{ PLAIN("knightslanding", OLD_ATOM), 6, { 0x57, 0x85 } },
	{ PLAIN("goldmont", OLD_ATOM), 6, { 0x5c, 0x5f, 0x7a } },
	{ PLAIN("tremont", TREMONT), 6, { 0x86, 0x96, 0x9c } },
	{ PLAIN("gracemont", GRACEMONT), 6, { 0xbe } },
	{ PLAIN("crestmont", CRESTMONT), 6, { 0xaf, 0xb6 } },
	{ PLAIN("darkmont", DARKMONT), 6, { 0xdd } },
};

const struct pebs_model *pebs_model_find(unsigned int family,
					 unsigned int model)
{
	static const struct pebs_model unknown = PLAIN("unknown", UNKNOWN);
	size_t row, i;

	for (row = 0; row < ARRAY_SIZE(table); row++)
		for (i = 0; i < MAX_MODELS && table[row].models[i]; i++)
			if (table[row].family == family &&
			    table[row].models[i] == model)
				return &table[row].info;
	return &unknown;
}
