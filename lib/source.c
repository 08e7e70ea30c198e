// SPDX-License-Identifier: GPL-2.0
/*
 * Data sources. Where Intel's manual and Linux disagree this follows Linux, so
 * that perf reports the same for a sample from either driver.
 */
#include <linux/perf_event.h>

#include "source.h"

#define OP(x)		PERF_MEM_S(OP, x)
#define LVL(x)		PERF_MEM_S(LVL, x)
#define NUM(x)		PERF_MEM_S(LVLNUM, x)
#define SNOOP(x)	PERF_MEM_S(SNOOP, x)
#define TLB(x)		PERF_MEM_S(TLB, x)
#define BLK(x)		PERF_MEM_S(BLK, x)
#define FORWARD		PERF_MEM_S(SNOOPX, FWD)
#define REMOTE		PERF_MEM_S(REMOTE, REMOTE)

/* Newer than the oldest headers that this builds with. */
#define NUM_L2_BUFFER	(5ULL << PERF_MEM_LVLNUM_SHIFT)
#define NUM_MEMORY_SIDE	(6ULL << PERF_MEM_LVLNUM_SHIFT)
#define NUM_L0		(7ULL << PERF_MEM_LVLNUM_SHIFT)
#define REGION(n)	((u64)(n) << 46)

#define HIT(level)	(LVL(HIT) | LVL(level) | NUM(level))
#define LOCAL_RAM	(LVL(HIT) | LVL(LOC_RAM) | NUM(RAM))
#define FAR(level)	(LVL(HIT) | REMOTE | NUM(level))
#define UNCACHED	(LVL(HIT) | LVL(UNC) | NUM(NA) | SNOOP(NONE))
#define RESERVED	(NUM(NA) | SNOOP(NA))
#define NO_CACHE	(LVL(NA) | RESERVED)

#define NOTHING_BUT_OP	(SNOOP(NA) | PERF_MEM_S(LOCK, NA) | TLB(NA) | NUM(NA))

#define NR_CODES	18

static const u64 haswell[NR_CODES] = {
	[0x0] = LVL(MISS) | NUM(L3) | SNOOP(NA),
	[0x1] = HIT(L1) | SNOOP(NONE),
	[0x2] = HIT(LFB) | SNOOP(NONE),
	[0x3] = HIT(L2) | SNOOP(NONE),
	[0x4] = HIT(L3) | SNOOP(NONE),
	[0x5] = HIT(L3) | SNOOP(MISS),
	[0x6] = HIT(L3) | SNOOP(HIT),
	[0x7] = HIT(L3) | SNOOP(HITM),
	[0x8] = FAR(L3) | LVL(REM_CCE1) | SNOOP(HIT),
	[0x9] = FAR(L3) | LVL(REM_CCE1) | SNOOP(HITM),
	[0xa] = LOCAL_RAM | SNOOP(HIT),
	[0xb] = FAR(L3) | LVL(REM_RAM1) | SNOOP(HIT),
	[0xc] = LOCAL_RAM | SNOOP(NONE) | SNOOP(MISS),
	[0xd] = FAR(RAM) | LVL(REM_RAM1) | SNOOP(NONE) | SNOOP(MISS),
	[0xe] = LVL(HIT) | LVL(IO) | NUM(NA) | SNOOP(NONE),
	[0xf] = UNCACHED,
};

/* The next three list only where they differ from Haswell. */
static const u64 skylake[NR_CODES] = {
	[0x8] = LVL(HIT) | NUM(L4) | SNOOP(HIT),
	[0x9] = FAR(L4) | SNOOP(HIT),
	[0xb] = FAR(RAM) | SNOOP(NONE),
	[0xc] = FAR(ANY_CACHE) | FORWARD,
	[0xd] = FAR(ANY_CACHE) | SNOOP(HITM),
};

static const u64 gracemont[NR_CODES] = {
	[0x5] = HIT(L3) | SNOOP(HIT),
	[0x6] = HIT(L3) | SNOOP(HITM),
	[0x8] = HIT(L3) | FORWARD,
};

static const u64 crestmont[NR_CODES] = {
	[0x7] = HIT(L3) | FORWARD,
	[0x8] = HIT(L3) | SNOOP(HITM),
	[0xa] = LOCAL_RAM | SNOOP(NONE),
	[0xb] = FAR(RAM) | SNOOP(NONE),
	[0xc] = FAR(RAM) | FORWARD,
	[0xd] = FAR(RAM) | SNOOP(HITM),
};

static const u64 lion_cove[NR_CODES] = {
	[0x00] = LVL(MISS) | NUM(L3) | SNOOP(NA),
	[0x01] = HIT(L1) | SNOOP(NONE),
	[0x02] = HIT(L1) | SNOOP(NONE),
	[0x03] = HIT(LFB) | SNOOP(NONE),
	[0x05] = HIT(L2) | SNOOP(NONE),
	[0x06] = LVL(HIT) | NUM_L2_BUFFER | SNOOP(NONE),
	[0x08] = HIT(L3) | SNOOP(NONE),
	[0x0c] = HIT(L3) | FORWARD,
	[0x0d] = HIT(L3) | SNOOP(HITM),
	[0x0f] = LVL(MISS) | LVL(L3) | NUM(L3) | SNOOP(HITM),
	[0x10] = LVL(HIT) | NUM_MEMORY_SIDE | SNOOP(NONE),
	[0x11] = LOCAL_RAM | SNOOP(NONE),
};

/* These two hold for accesses that did not get past L2. */
static const u64 panther_cove[NR_CODES] = {
	[0x0] = NO_CACHE,
	[0x1] = LVL(HIT) | NUM_L0 | SNOOP(NONE),
	[0x2] = HIT(L1) | SNOOP(NONE),
	[0x3] = HIT(LFB) | SNOOP(NONE),
	[0x4] = HIT(L2) | SNOOP(NONE),
	[0x7] = HIT(L2) | SNOOP(HIT),
	[0x8] = HIT(L2) | SNOOP(HITM),
	[0x9] = HIT(L2) | SNOOP(NONE),
	[0xa] = HIT(L2) | SNOOP(NONE),
	[0xf] = UNCACHED,
};

static const u64 arctic_wolf[NR_CODES] = {
	[0x0] = NO_CACHE,
	[0x1] = HIT(L1) | SNOOP(NONE),
	[0x2] = HIT(LFB) | SNOOP(NONE),
	[0x3] = HIT(L2) | SNOOP(NONE),
	[0x4] = HIT(L2) | SNOOP(HIT),
	[0x5] = HIT(L2) | SNOOP(HITM),
	[0x6] = UNCACHED,
};

/*
 * @base has the codes that @levels leaves out; without it they are reserved.
 * The masks pick bits of the word; one that a core lacks is 0.
 */
static const struct decoder {
	const u64	*levels;
	const u64	*base;
	u8		code;
	u16		past_l2;
	u16		stlb_miss;
	u16		locked;
	u16		data_block;
	u16		addr_block;
} decoders[PEBS_NR_CORES] = {
	[PEBS_CORE_HASWELL]	 = { haswell, NULL, 0xf, 0, 0x10, 0x20, 0, 0 },
	[PEBS_CORE_BROADWELL]	 = { haswell, NULL, 0xf, 0, 0x10, 0x20, 0, 0 },
	[PEBS_CORE_SKYLAKE]	 = { skylake, haswell, 0xf, 0, 0x10, 0x20, 0, 0 },
	[PEBS_CORE_ICELAKE]	 = { skylake, haswell, 0xf, 0, 0x10, 0x20, 0, 0 },
	[PEBS_CORE_GOLDEN_COVE]	 = { skylake, haswell, 0xf, 0, 0x10, 0x20, 0x40, 0x80 },
	[PEBS_CORE_REDWOOD_COVE] = { skylake, haswell, 0xf, 0, 0x10, 0x20, 0x40, 0x80 },
	[PEBS_CORE_GRACEMONT]	 = { gracemont, haswell, 0xf, 0, 0x20, 0x10, 0x40, 0 },
	[PEBS_CORE_CRESTMONT]	 = { crestmont, haswell, 0xf, 0, 0x40, 0x20, 0x80, 0 },
	[PEBS_CORE_SKYMONT]	 = { crestmont, haswell, 0xf, 0, 0x40, 0x20, 0x80, 0 },
	[PEBS_CORE_DARKMONT]	 = { crestmont, haswell, 0xf, 0, 0x40, 0x20, 0x80, 0 },
	[PEBS_CORE_LION_COVE]	 = { lion_cove, NULL, 0xff, 0,
				     0x400, 0x800, 0x1000, 0x2000 },
	[PEBS_CORE_PANTHER_COVE] = { panther_cove, NULL, 0xf, 0x100,
				     0x800, 0x1000, 0x2000, 0x4000 },
	[PEBS_CORE_ARCTIC_WOLF]	 = { arctic_wolf, NULL, 0xf, 0x100,
				     0x800, 0x1000, 0x2000, 0x4000 },
};

/* Atom cores have their latency events here; big cores under event 0xcd. */
static enum pebs_access memory_op(enum pebs_core core, u8 umask)
{
	bool timed = pebs_core_is_atom(core) &&
		     pebs_core_has(core, PEBS_FEAT_SPLIT_LATENCY);

	if (timed && umask == 0x05)
		return PEBS_ACCESS_LOAD_LATENCY;
	if (timed && umask == 0x06)
		return PEBS_ACCESS_STORE_LATENCY;
	if ((umask & 3) == 1)
		return PEBS_ACCESS_LOAD;
	return (umask & 3) == 2 ? PEBS_ACCESS_STORE : PEBS_ACCESS_UNKNOWN;
}

enum pebs_access pebs_access_of(enum pebs_core core, u32 config)
{
	u8 event = config & 0xff, umask = config >> 8 & 0xff;

	if (core == PEBS_CORE_UNKNOWN)
		return PEBS_ACCESS_UNKNOWN;
	if (event == 0xd0)
		return memory_op(core, umask);
	if (event >= 0xd1 && event <= 0xd4 && !pebs_core_has(core, PEBS_FEAT_NO_LEVEL_ADDR))
		return PEBS_ACCESS_LOAD;
	if (event == 0xd6 && core == PEBS_CORE_PANTHER_COVE)
		return PEBS_ACCESS_LOAD;
	if (event == 0xcd && !pebs_core_is_atom(core)) {
		if (umask == 1)
			return PEBS_ACCESS_LOAD_LATENCY;
		if (umask == 2 && pebs_core_has(core, PEBS_FEAT_SPLIT_LATENCY))
			return PEBS_ACCESS_STORE_LATENCY;
	}
	return PEBS_ACCESS_NONE;
}

void pebs_source_init(struct pebs_source *source, unsigned int family,
		      unsigned int model, unsigned int core_type, u32 config)
{
	const struct pebs_model *info = pebs_model_find(family, model);

	source->core = info->core[pebs_model_kind(info, core_type)];
	source->access = pebs_access_of(source->core, config);
	source->pmem = info->pmem;
}

/*
 * Past L2, bits 3:0 of the word name a region: 2 is the L3 of the core's own
 * agent, up to 6 are other caches, 7 is MMIO, and from 8 on it is memory.
 */
#define REGION_OWN_L3	2
#define REGION_MMIO	7
#define WORD_REMOTE	BIT(4)
#define WORD_MODIFIED	BIT(5)
#define WORD_FORWARDED	BIT(6)

static u64 snoop_in_l3(unsigned int region, u64 word)
{
	static const u64 own[] = { SNOOP(NA), SNOOP(MISS), SNOOP(HIT), SNOOP(NONE) };

	if (region == REGION_OWN_L3)
		return word & WORD_MODIFIED ? SNOOP(HITM) : own[word >> 6 & 3];
	return (word & WORD_MODIFIED ? SNOOP(HITM) : SNOOP(HIT)) |
	       (word & WORD_FORWARDED ? FORWARD : 0);
}

static u64 level_past_l2(u64 word)
{
	unsigned int region = word & 0xf;
	bool remote = word & WORD_REMOTE;
	u64 value = remote ? REMOTE : 0;

	if (region < REGION_OWN_L3)
		return value | (region ? 0 : NO_CACHE) | SNOOP(NONE);

	value |= REGION(region);
	if (region < REGION_MMIO)
		return value | HIT(L3) | (remote ? LVL(REM_CCE1) : 0) | snoop_in_l3(region, word);
	if (region > REGION_MMIO)
		value |= remote ? LVL(REM_RAM1) : LVL(LOC_RAM);
	return value | LVL(HIT) | NUM(RAM) | SNOOP(NONE);
}

static u64 level(const struct pebs_source *source, const struct decoder *dec,
		 u64 word)
{
	unsigned int code = word & dec->code;
	u64 value = code < NR_CODES ? dec->levels[code] : 0;

	if (word & dec->past_l2)
		return level_past_l2(word);
	if (!value)
		return dec->base ? dec->base[code] : RESERVED;
	if (source->pmem && (value & NUM(NA)) == NUM(L4))
		return (value & ~NUM(NA)) | NUM(PMEM);
	return value;
}

static u64 latency_source(const struct pebs_source *source, u64 word)
{
	const struct decoder *dec = &decoders[source->core];
	bool store = source->access == PEBS_ACCESS_STORE_LATENCY;
	u64 value = store ? OP(STORE) : OP(LOAD), blocked = 0;

	/* A capture can claim latencies from a core that has none. */
	if (!dec->levels)
		return value | RESERVED;
	value |= level(source, dec, word);
	value |= TLB(L2) | (word & dec->stlb_miss ? TLB(MISS) : TLB(HIT) | TLB(L1));
	if (word & dec->locked)
		value |= PERF_MEM_S(LOCK, LOCKED);

	if (word & dec->data_block)
		blocked |= BLK(DATA);
	if (word & dec->addr_block)
		blocked |= BLK(ADDR);
	if (store && !pebs_core_has(source->core, PEBS_FEAT_STORE_BLOCKS))
		blocked = 0;
	return value | (blocked ? blocked : BLK(NA));
}

u64 pebs_data_source(const struct pebs_source *source, u64 word)
{
	switch (source->access) {
	case PEBS_ACCESS_LOAD_LATENCY:
	case PEBS_ACCESS_STORE_LATENCY:
		return latency_source(source, word);
	case PEBS_ACCESS_LOAD:
		return OP(LOAD) | LVL(NA) | NOTHING_BUT_OP;
	case PEBS_ACCESS_STORE:
		if (pebs_core_is_atom(source->core))
			return OP(STORE) | LVL(NA) | NOTHING_BUT_OP;
		return OP(STORE) | LVL(L1) | (word & 1 ? LVL(HIT) : LVL(MISS)) |
		       NOTHING_BUT_OP;
	default:
		return OP(NA) | LVL(NA) | NOTHING_BUT_OP;
	}
}

u64 pebs_transaction(u64 tsx, u64 ax)
{
	u64 flags = tsx >> 32 & 0xff;

	/* Bit 0 of AX says that XABORT gave a code. */
	if (flags & PERF_TXN_TRANSACTION && ax & 1)
		flags |= (ax >> 24 & 0xff) << PERF_TXN_ABORT_SHIFT;
	return flags;
}
