/* SPDX-License-Identifier: GPL-2.0 */
/* Writing buffers as a CPU would, and stating what the walk must make of them. */
#ifndef UNIT_BUFFER_H
#define UNIT_BUFFER_H

#include "unit.h"
#include "walk.h"

#define ARCH		15

#define ARCH_MORE	BIT_ULL(31)
#define ARCH_COUNTERS	BIT_ULL(36)
#define ARCH_LBR(code)	((u64)(code) << 40)
#define ARCH_XMM	BIT_ULL(49)
#define ARCH_GPR	BIT_ULL(61)
#define ARCH_MEMORY	BIT_ULL(62)
#define ARCH_BASIC	BIT_ULL(63)

struct buffer {
	size_t	size;
	u8	bytes[16384];
};

/* Each returns the offset of what it has appended. */
size_t add_bytes(struct buffer *buf, size_t size);
size_t add_adaptive(struct buffer *buf, u32 groups, size_t size, u64 status);
size_t add_fragment(struct buffer *buf, u64 groups, size_t size, u64 status);
size_t add_record(struct buffer *buf, unsigned int format, u64 status);

void put(struct buffer *buf, size_t offset, u64 value);
size_t plain_size(unsigned int format);
size_t status_offset(unsigned int format);

/* What add_bytes() leaves in the word at @offset: a user address of its own. */
static inline u64 filling(size_t offset)
{
	return 0x5500000000 + (offset << 8);
}

struct outcome {
	size_t			size;
	enum pebs_verdict	verdict;
	enum pebs_reason	reason;
	u64			owners;
};

#define OK(size, owners)	{ size, PEBS_OK, PEBS_REASON_NONE, owners }
#define REPAIRED(size, owner)	{ size, PEBS_REPAIRED, PEBS_REASON_NONE, owner }
#define REJECTED(size, why)	{ size, PEBS_REJECTED, PEBS_REASON_##why, 0 }
#define COLLIDED(size, named)	{ size, PEBS_REJECTED, PEBS_REASON_COLLISION, named }

struct pebs_walk *walk_of(unsigned int format, u64 enabled);
void expect_outcomes(struct pebs_walk *walk, struct buffer *buf,
		     const struct outcome *want, const char *file, int line);

/* The walk gives exactly these records; @buf then holds what it left behind. */
#define expect(walk, buf, ...)						\
	expect_outcomes(walk, buf, (struct outcome[]){ __VA_ARGS__, {} },	\
			__FILE__, __LINE__)

#endif /* UNIT_BUFFER_H */
