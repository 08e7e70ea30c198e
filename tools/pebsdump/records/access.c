// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "libpebs/level.h"
#include "records/access.h"

/* By level, then remote, then miss: roughly from the nearest to the farthest. */
static struct level_name {
	struct name name;
	char text[32];
} level_names[NR_LEVELS][2][2];

const struct name *access_level(u64 word)
{
	u32 flags, level = level_decode(word, &flags);
	bool remote = flags & LIBPEBS_IS_REMOTE, miss = flags & LIBPEBS_IS_MISS;
	struct level_name *entry = &level_names[level][remote][miss];

	if (level == LIBPEBS_LEVEL_UNKNOWN)
		return NULL;
	if (unlikely(!entry->name.str)) {
		snprintf(entry->text, sizeof(entry->text), "%s%s%s", remote ? "remote " : "",
			 libpebs_level_name(level), miss ? " miss" : "");
		entry->name = name_of(entry->text);
	}
	return &entry->name;
}

/* For sorting levels; an unknown one is U32_MAX.  Any thread may call this. */
unsigned int access_level_rank(u64 word)
{
	u32 flags, level = level_decode(word, &flags);

	if (level == LIBPEBS_LEVEL_UNKNOWN)
		return U32_MAX;
	return 4 * level + 2 * !!(flags & LIBPEBS_IS_REMOTE) + !!(flags & LIBPEBS_IS_MISS);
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

	return highest(DATA_SRC_PART(word, SNOOPX, 2) << 1, extended) ?:
		       highest(DATA_SRC_PART(word, SNOOP, 5), names);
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
	u32 blocked = DATA_SRC_PART(word, BLK, 3) >> 1;

	set_if_known(record, FIELD_OP, highest(DATA_SRC_PART(word, OP, 5), ops));
	set_if_known(record, FIELD_SNOOP, snoop_of(word));
	set_if_known(record, FIELD_TLB, highest(DATA_SRC_PART(word, TLB, 3), tlb));
	set_if_known(record, FIELD_BLOCKED,
		     blocked ? &blocks[blocked - 1] : NULL);
	if (DATA_SRC_PART(word, LOCK, 2) & PERF_MEM_LOCK_LOCKED)
		record_set(record, FIELD_LOCKED, true);
}

void access_describe(struct record *record, u64 word, fields_t wanted)
{
	set_if_known(record, FIELD_LEVEL, access_level(word));
	if (wanted & FIELDS_ACCESS & ~F(LEVEL))
		describe_all_but_level(record, word);
}
