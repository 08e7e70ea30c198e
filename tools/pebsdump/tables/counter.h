/* SPDX-License-Identifier: GPL-2.0 */
/* The half of the collector that counts.  It has a thread to itself until the capture ends. */
#ifndef PEBSDUMP_COUNTER_H
#define PEBSDUMP_COUNTER_H

#include "tables/cube.h"

#define BATCH_SIZE		512
#define LEVEL_CACHE_BITS	6

/**
 * struct counter - all that the counting thread owns
 * @builders:	by table
 * @wanted:	those of them that are in use, and then NULL
 * @groups:	that the tables have yet to be given
 * @has_flushed: so those do not cover all the samples
 * @nr_samples:	so far
 * @placements:	of the groups' data
 * @points:	only for a page
 * @level_words: a data source that stands for each level
 * @level_cache: the last data sources that were decoded
 */
struct counter {
	struct builder builders[NR_TABLES];
	struct builder *wanted[NR_TABLES + 1];
	struct hash groups;
	bool has_flushed;
	u64 nr_samples;
	struct placements placements;
	struct points points;
	u64 level_words[NO_LEVEL + 1];
	struct {
		u64 data_src;
		u8 level;
	} level_cache[1 << LEVEL_CACHE_BITS];
};

#define for_each_builder(b, counter) \
	for (struct builder **at_ = (counter)->wanted, *(b); ((b) = *at_); at_++)

void counter_init(struct counter *counter, struct profile *profile,
		  const struct collector_options *options);
void counter_add(struct counter *counter, struct access *accesses, size_t nr);
void counter_flush(struct counter *counter);
void counter_free(struct counter *counter);

#endif /* PEBSDUMP_COUNTER_H */
