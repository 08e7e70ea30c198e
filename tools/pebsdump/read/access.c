// SPDX-License-Identifier: GPL-2.0
#include "read/access.h"

#define PART(word, name, bits)	((word) >> PERF_MEM_##name##_SHIFT & (BIT_ULL(bits) - 1))

enum level {
	LEVEL_NONE,
	LEVEL_L0,
	LEVEL_L1,
	LEVEL_FILL_BUFFER,
	LEVEL_L2,
	LEVEL_L2_MISS_BUFFER,
	LEVEL_L3,
	LEVEL_L4,
	LEVEL_CACHE,
	LEVEL_MEMORY_SIDE_CACHE,
	LEVEL_RAM,
	LEVEL_PMEM,
	LEVEL_CXL,
	LEVEL_IO,
	LEVEL_UNCACHED,
	LEVEL_NR
};

#define VARIANTS(s) {						\
	{ NAME(s), NAME(s " miss") },				\
	{ NAME("remote " s), NAME("remote " s " miss") },	\
}

/*
 * By level, then remote, then miss: roughly from the nearest to the farthest.
 */
static const struct name level_names[LEVEL_NR][2][2] = {
	[LEVEL_L0]			= VARIANTS("L0"),
	[LEVEL_L1]			= VARIANTS("L1"),
	[LEVEL_FILL_BUFFER]		= VARIANTS("fill buffer"),
	[LEVEL_L2]			= VARIANTS("L2"),
	[LEVEL_L2_MISS_BUFFER]		= VARIANTS("L2 miss buffer"),
	[LEVEL_L3]			= VARIANTS("L3"),
	[LEVEL_L4]			= VARIANTS("L4"),
	[LEVEL_CACHE]			= VARIANTS("cache"),
	[LEVEL_MEMORY_SIDE_CACHE]	= VARIANTS("memory-side cache"),
	[LEVEL_RAM]			= VARIANTS("RAM"),
	[LEVEL_PMEM]			= VARIANTS("PMEM"),
	[LEVEL_CXL]			= VARIANTS("CXL"),
	[LEVEL_IO]			= VARIANTS("I/O"),
	[LEVEL_UNCACHED]		= VARIANTS("uncached"),
};

/* PERF_MEM_LVLNUM_*, of which older headers lack several. */
static const u8 level_by_number[16] = {
	[0x1] = LEVEL_L1,
	[0x2] = LEVEL_L2,
	[0x3] = LEVEL_L3,
	[0x4] = LEVEL_L4,
	[0x5] = LEVEL_L2_MISS_BUFFER,
	[0x6] = LEVEL_MEMORY_SIDE_CACHE,
	[0x7] = LEVEL_L0,
	[0x8] = LEVEL_UNCACHED,
	[0x9] = LEVEL_CXL,
	[0xa] = LEVEL_IO,
	[0xb] = LEVEL_CACHE,
	[0xc] = LEVEL_FILL_BUFFER,
	[0xd] = LEVEL_RAM,
	[0xe] = LEVEL_PMEM,
};

/* The bits of mem_lvl, from PERF_MEM_LVL_L1 up. */
static const u8 level_by_bit[] = {
	LEVEL_L1,    LEVEL_FILL_BUFFER, LEVEL_L2,	LEVEL_L3,
	LEVEL_RAM,   LEVEL_RAM,		LEVEL_RAM,	LEVEL_CACHE,
	LEVEL_CACHE, LEVEL_IO,		LEVEL_UNCACHED,
};

#define LEVEL_BITS_REMOTE \
	(PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2 | PERF_MEM_LVL_REM_CCE1 | \
	 PERF_MEM_LVL_REM_CCE2)

/* The older bits come first: Haswell's remote RAM has the number of L3. */
const struct name *access_level(u64 word)
{
	u32 bits = PART(word, LVL, 14), named = bits / PERF_MEM_LVL_L1;
	enum level level = named ? level_by_bit[__builtin_ctz(named)] :
				   level_by_number[PART(word, LVLNUM, 4)];
	bool remote = bits & LEVEL_BITS_REMOTE || PART(word, REMOTE, 1);
	bool miss = bits & PERF_MEM_LVL_MISS && !(bits & PERF_MEM_LVL_HIT);

	return level == LEVEL_NONE ? NULL : &level_names[level][remote][miss];
}

/* For sorting the names of levels; NULL comes last. */
unsigned int access_level_rank(const struct name *level)
{
	return level ? ((const char *)level - (const char *)level_names) /
			       sizeof(*level) :
		       U32_MAX;
}

/* In these fields bit 0 is "not available", and each other bit has a name. */
static const struct name *highest(u32 bits, const struct name *names)
{
	return bits > 1 ? &names[30 - __builtin_clz(bits)] : NULL;
}

static const struct name *snoop_of(u64 word)
{
	static const struct name names[] = { NAME("none"), NAME("hit"),
					     NAME("miss"), NAME("HITM") };
	static const struct name extended[] = { NAME("forward"), NAME("peer") };

	return highest(PART(word, SNOOPX, 2) << 1, extended) ?:
		       highest(PART(word, SNOOP, 5), names);
}

static void set_if_known(struct record *record, enum field field,
			 const struct name *name)
{
	if (name)
		record_set_name(record, field, name);
}

static void describe_all_but_level(struct record *record, u64 word)
{
	static const struct name ops[] = { NAME("load"), NAME("store"),
					   NAME("prefetch"), NAME("exec") };
	static const struct name tlb[] = { NAME("hit"), NAME("miss") };
	static const struct name blocks[] = { NAME("data"), NAME("address"),
					      NAME("data and address") };
	u32 blocked = PART(word, BLK, 3) >> 1;

	set_if_known(record, FIELD_OP, highest(PART(word, OP, 5), ops));
	set_if_known(record, FIELD_SNOOP, snoop_of(word));
	set_if_known(record, FIELD_TLB, highest(PART(word, TLB, 3), tlb));
	set_if_known(record, FIELD_BLOCKED,
		     blocked ? &blocks[blocked - 1] : NULL);
	if (PART(word, LOCK, 2) & PERF_MEM_LOCK_LOCKED)
		record_set(record, FIELD_LOCKED, true);
}

void access_describe(struct record *record, u64 word, u64 wanted)
{
	set_if_known(record, FIELD_LEVEL, access_level(word));
	if (wanted & FIELDS_ACCESS & ~F(LEVEL))
		describe_all_but_level(record, word);
}
