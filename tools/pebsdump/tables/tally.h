/* SPDX-License-Identifier: GPL-2.0 */
/* Adding up samples. */
#ifndef PEBSDUMP_TALLY_H
#define PEBSDUMP_TALLY_H

#include "util/base.h"

/* A row with fewer samples than this, or that so few dominate, is mostly chance. */
#define FEW_SAMPLES	5

/**
 * struct tally - what some samples add up to
 * @samples:	their number
 * @period:	the events that they stand for
 * @latency:	the sum over the samples
 * @cycles:	the sum over the events
 * @variance:	of the figure that ranks them, from sampling alone.  Samples come at
 *		random, so it is the sum of the squares of their weights.
 */
struct tally {
	u64 samples;
	u64 period;
	u64 latency;
	u64 cycles;
	double variance;
};

/* What is ranked: cycles where there are any, unless the user asked for events. */
static inline double tally_weight(const struct tally *tally, bool by_events)
{
	return tally->cycles && !by_events ? tally->cycles : tally->period;
}

static inline struct tally tally_of_sample(u64 period, u64 latency, bool by_events)
{
	struct tally tally = { 1, period, latency, period * latency };

	tally.variance = tally_weight(&tally, by_events) * tally_weight(&tally, by_events);
	return tally;
}

/* How many samples of equal weight would be as reliable. */
static inline double tally_basis(const struct tally *tally, bool by_events)
{
	double weight = tally_weight(tally, by_events);

	return tally->variance ? weight * weight / tally->variance : 0;
}

static inline bool tally_is_thin(const struct tally *tally, bool by_events)
{
	return tally->samples && tally_basis(tally, by_events) < FEW_SAMPLES - 0.5;
}

static inline void tally_add(struct tally *sum, const struct tally *part)
{
	sum->samples += part->samples;
	sum->period += part->period;
	sum->latency += part->latency;
	sum->cycles += part->cycles;
	sum->variance += part->variance;
}

/* Tables that have forgotten some entries may not add up, so this stops at zero. */
static inline void tally_subtract(struct tally *rest, const struct tally *part)
{
	rest->samples -= min_u64(rest->samples, part->samples);
	rest->period -= min_u64(rest->period, part->period);
	rest->latency -= min_u64(rest->latency, part->latency);
	rest->cycles -= min_u64(rest->cycles, part->cycles);
	rest->variance = rest->variance > part->variance ? rest->variance - part->variance : 0;
}

/* In hundredths of a percent. */
static inline u64 tally_share(u64 part, u64 whole)
{
	if (!whole)
		return 0;
	return part >= whole ? 10000 : 10000.0 * part / whole + 0.5;
}

static inline u64 rounded_mean(u64 sum, u64 nr)
{
	return nr ? (sum + nr / 2) / nr : 0;
}

#endif /* PEBSDUMP_TALLY_H */
