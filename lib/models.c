// SPDX-License-Identifier: GPL-2.0
/* Which core is in which model. Capabilities never come from here. */
#include "cpu.h"

#define MAX_MODELS	8

#define PLAIN(name, core)	{ name, { PEBS_CORE_##core, PEBS_CORE_UNKNOWN }, false }
#define SERVER(name, core)	{ name, { PEBS_CORE_##core, PEBS_CORE_UNKNOWN }, true }
#define HYBRID(name, big, atom)	{ name, { PEBS_CORE_##big, PEBS_CORE_##atom }, false }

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
	{ SERVER("graniterapids", REDWOOD_COVE), 6, { 0xad, 0xae } },
	{ PLAIN("diamondrapids", PANTHER_COVE), 19, { 0x01 } },

	{ HYBRID("alderlake", GOLDEN_COVE, GRACEMONT), 6, { 0x97, 0x9a, 0xb7, 0xba, 0xbf } },
	{ HYBRID("meteorlake", REDWOOD_COVE, CRESTMONT), 6, { 0xaa, 0xac, 0xb5 } },
	{ HYBRID("lunarlake", LION_COVE, CRESTMONT), 6, { 0xbd } },
	{ HYBRID("arrowlake", LION_COVE, CRESTMONT), 6, { 0xc5, 0xc6 } },
	{ HYBRID("pantherlake", LION_COVE, CRESTMONT), 6, { 0xcc, 0xd5, 0xe5 } },
	{ HYBRID("novalake", PANTHER_COVE, ARCTIC_WOLF), 18, { 0x01, 0x03 } },

	{ PLAIN("silvermont", OLD_ATOM), 6, { 0x37, 0x4a, 0x4c, 0x4d, 0x5a, 0x75 } },
	{ PLAIN("knightslanding", OLD_ATOM), 6, { 0x57, 0x85 } },
	{ PLAIN("goldmont", OLD_ATOM), 6, { 0x5c, 0x5f, 0x7a } },
	{ PLAIN("tremont", TREMONT), 6, { 0x86, 0x96, 0x9c } },
	{ PLAIN("gracemont", GRACEMONT), 6, { 0xbe } },
	{ PLAIN("crestmont", CRESTMONT), 6, { 0xaf, 0xb6 } },
	{ PLAIN("darkmont", CRESTMONT), 6, { 0xdd } },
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
