/* SPDX-License-Identifier: GPL-2.0 */
/* perf's data source word, in words. */
#ifndef PEBSDUMP_ACCESS_H
#define PEBSDUMP_ACCESS_H

#include "records/record.h"

void access_describe(struct record *record, u64 data_src, fields_t wanted);
const struct name *access_level(u64 data_src);
unsigned int access_level_rank(u64 word);

/* The parts of such a rank. */
static inline enum libpebs_level rank_level(unsigned int rank)
{
	return rank / 4;
}

static inline bool rank_is_remote(unsigned int rank)
{
	return rank & 2;
}

static inline bool rank_is_miss(unsigned int rank)
{
	return rank & 1;
}

#endif /* PEBSDUMP_ACCESS_H */
