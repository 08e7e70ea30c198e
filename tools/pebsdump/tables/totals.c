// SPDX-License-Identifier: GPL-2.0
/* The samples of each event. */
#include "tables/table.h"

static const struct column columns[] = {
	{ "samples", "Samples", KIND_DEC },
	{ "period", "Events", KIND_DEC },
	{ "total_latency", "Cycles", KIND_DEC },
	{ "typed_samples", "With a type", KIND_DEC },
	{ "allocated_samples", "With a site", KIND_DEC },
	TLB_COLUMN,
	{ "lost_percent", "Lost", KIND_PERCENT },
	{ "event", "Event", KIND_NAME },
	{}
};

static void add_group(struct builder *b, const struct group *group)
{
	struct profile_event *event = &b->profile->events[group->subject.event];
	const struct tally *tally = &group->counted.tally;

	tally_add(&event->total, tally);
	event->nr_typed += group->subject.member ? tally->samples : 0;
	event->nr_allocated += group->subject.site ? tally->samples : 0;
	event->tlb_misses += group->subject.misses_tlb ? tally->period : 0;
}

static void finish(struct builder *b)
{
	for (size_t i = 0; i < b->profile->nr_events; i++) {
		const struct profile_event *event = &b->profile->events[i];

		if (!event->total.samples)
			continue;
		builder_add_row(b, i, NULL);
		row_set(b, "samples", event->total.samples);
		row_set(b, "period", event->total.period);
		row_set_nonzero(b, "total_latency", event->total.cycles);
		row_set_nonzero(b, "typed_samples", event->nr_typed);
		row_set_nonzero(b, "allocated_samples", event->nr_allocated);
		tlb_describe(b, i, event->tlb_misses, event->total.period);
		row_set_if(b, "lost_percent", event->losses.lost,
			   10000 * losses_share(&event->losses) + 0.5);
		row_set_name(b, "event", event->name);
	}
}

const struct table_type totals_table = {
	.key = "events",
	.title = "Totals",
	.columns = columns,
	.shape = TABLE_PLAIN,
	.purposes = FOR_REPORT | FOR_LAYOUT | FOR_DIFF | FOR_FOLDED | FOR_PPROF | FOR_ANNOTATE,
	.add_group = add_group,
	.finish = finish,
};
