// SPDX-License-Identifier: GPL-2.0
#include "level.h"

/* PERF_MEM_LVLNUM_*, of which older headers lack several. */
static const u8 level_by_number[16] = {
	[0x1] = LIBPEBS_LEVEL_L1,
	[0x2] = LIBPEBS_LEVEL_L2,
	[0x3] = LIBPEBS_LEVEL_L3,
	[0x4] = LIBPEBS_LEVEL_L4,
	[0x5] = LIBPEBS_LEVEL_L2_MISS_BUFFER,
	[0x6] = LIBPEBS_LEVEL_MEMORY_SIDE_CACHE,
	[0x7] = LIBPEBS_LEVEL_L0,
	[0x8] = LIBPEBS_LEVEL_UNCACHED,
	[0x9] = LIBPEBS_LEVEL_CXL,
	[0xa] = LIBPEBS_LEVEL_IO,
	[0xb] = LIBPEBS_LEVEL_CACHE,
	[0xc] = LIBPEBS_LEVEL_FILL_BUFFER,
	[0xd] = LIBPEBS_LEVEL_RAM,
	[0xe] = LIBPEBS_LEVEL_PMEM,
};

/* The bits of mem_lvl, from PERF_MEM_LVL_L1 up. */
static const u8 level_by_bit[] = {
	LIBPEBS_LEVEL_L1,
	LIBPEBS_LEVEL_FILL_BUFFER,
	LIBPEBS_LEVEL_L2,
	LIBPEBS_LEVEL_L3,
	LIBPEBS_LEVEL_RAM,
	LIBPEBS_LEVEL_RAM,
	LIBPEBS_LEVEL_RAM,
	LIBPEBS_LEVEL_CACHE,
	LIBPEBS_LEVEL_CACHE,
	LIBPEBS_LEVEL_IO,
	LIBPEBS_LEVEL_UNCACHED,
};

#define LEVEL_BITS_REMOTE \
	(PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2 | PERF_MEM_LVL_REM_CCE1 | \
	 PERF_MEM_LVL_REM_CCE2)

/*
 * @flags gets LIBPEBS_IS_REMOTE and LIBPEBS_IS_MISS.  The older bits come first:
 * Haswell's remote RAM has the number of L3.
 */
enum libpebs_level level_decode(u64 word, u32 *flags)
{
	u32 bits = DATA_SRC_PART(word, LVL, 14), named = bits / PERF_MEM_LVL_L1;
	bool remote = bits & LEVEL_BITS_REMOTE || DATA_SRC_PART(word, REMOTE, 1);
	bool miss = bits & PERF_MEM_LVL_MISS && !(bits & PERF_MEM_LVL_HIT);

	*flags = (remote ? LIBPEBS_IS_REMOTE : 0) | (miss ? LIBPEBS_IS_MISS : 0);
	return named ? level_by_bit[__builtin_ctz(named)] :
		       level_by_number[DATA_SRC_PART(word, LVLNUM, 4)];
}

const char *libpebs_level_name(uint32_t level)
{
	static const char *const names[NR_LEVELS] = {
		[LIBPEBS_LEVEL_UNKNOWN] = "unknown",
		[LIBPEBS_LEVEL_L0] = "L0",
		[LIBPEBS_LEVEL_L1] = "L1",
		[LIBPEBS_LEVEL_FILL_BUFFER] = "fill buffer",
		[LIBPEBS_LEVEL_L2] = "L2",
		[LIBPEBS_LEVEL_L2_MISS_BUFFER] = "L2 miss buffer",
		[LIBPEBS_LEVEL_L3] = "L3",
		[LIBPEBS_LEVEL_L4] = "L4",
		[LIBPEBS_LEVEL_CACHE] = "cache",
		[LIBPEBS_LEVEL_MEMORY_SIDE_CACHE] = "memory-side cache",
		[LIBPEBS_LEVEL_RAM] = "RAM",
		[LIBPEBS_LEVEL_PMEM] = "PMEM",
		[LIBPEBS_LEVEL_CXL] = "CXL",
		[LIBPEBS_LEVEL_IO] = "I/O",
		[LIBPEBS_LEVEL_UNCACHED] = "uncached",
	};

	return names[level < ARRAY_SIZE(names) ? level : 0];
}
