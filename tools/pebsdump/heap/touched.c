// SPDX-License-Identifier: GPL-2.0
/* A bit for every 16 bytes.  Pages share the rows of the map, by their hash. */
#include "heap/touched.h"
#include "util/hash.h"

#define GRAIN_SHIFT	4
#define STRETCH_SHIFT	10
#define PAGE_SHIFT	12
#define PAGE_BITS	20	/* 32 MiB in all */
#define PAGE_WORDS	BIT(PAGE_SHIFT - STRETCH_SHIFT)

/* There cannot be many blocks that are larger. */
#define MAX_SEARCH	(64 * SZ_1K)

struct touched {
	u64 words[BIT(PAGE_BITS)][PAGE_WORDS];
};

/* One word covers a stretch of 1 KiB. */
#define word_of(touched, addr) \
	((touched)->words[hash_small((addr) >> PAGE_SHIFT, PAGE_BITS)] \
			 [((addr) >> STRETCH_SHIFT) % PAGE_WORDS])

static unsigned int bit_of(u64 addr)
{
	return (addr >> GRAIN_SHIFT) % 64;
}

struct touched *touched_new(void)
{
	return ezalloc(sizeof(struct touched));
}

void touched_add(struct touched *touched, u64 addr)
{
	word_of(touched, addr) |= BIT_ULL(bit_of(addr));
}

bool touched_overlaps(const struct touched *touched, u64 addr, u64 size)
{
	if (size > MAX_SEARCH)
		return true;
	while (size) {
		u64 part = min_u64(size, BIT(STRETCH_SHIFT) - addr % BIT(STRETCH_SHIFT));

		if (word_of(touched, addr) & U64_MAX << bit_of(addr) &
		    U64_MAX >> (63 - bit_of(addr + part - 1)))
			return true;
		addr += part;
		size -= part;
	}
	return false;
}
