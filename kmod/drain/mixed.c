// SPDX-License-Identifier: GPL-2.0
/*
 * Several bulk events at once, such as loads and stores. Their records alternate,
 * so each would be a run of its own, at several times the cost of copying it. We
 * check a whole stretch in one go instead, and give each event one sparse run.
 */
#include "output.h"

/* Return: how many records of this size fit into a sample of any of the events. */
static u32 pebs_common_room(const struct pebs_drain *drain, u32 size)
{
	u32 room = PEBS_BULK_MAX;
	unsigned int slot;

	pebs_for_each_slot(slot, rest, drain->bulk)
		room = min(room, pebs_bulk_room(pebs_event_of(drain->counters[slot]->event)));
	return room / size;
}

/* Make the runs of the stretch from @record on. @arch is a constant; with it, sizes differ. */
static __always_inline void pebs_sort_out(struct pebs_drain *drain,
					  const struct pebs_record *record, bool arch)
{
	struct pebs_output *out = drain->out;
	struct pebs_walk *walk = &out->walk;
	const u8 *status = drain->buffer.data + walk->layout.status;
	u32 size = record->size, end = walk->at - drain->buffer.data, at;
	struct pebs_run *runs[PEBS_NR_SLOTS], *run;
	unsigned int slot;
	u64 seen = 0;

	for (at = record->data - drain->buffer.data; at < end; at += size) {
		u64 owner = pebs_load(status + at);

		slot = __ffs64(owner);
		if (unlikely(!(seen & owner))) {
			seen |= owner;
			runs[slot] = &out->runs[out->nr_runs++];
			*runs[slot] = (struct pebs_run){
				.owners	= owner,
				.offset	= at,
				.side	= pebs_record_side(record->data, &walk->layout),
				.sparse	= true,
			};
		}
		run = runs[slot];
		run->last = at;
		run->nr++;
		if (arch) {
			size = pebs_output_shape(drain, at)->size;
			run->size += size;
		}
	}

	pebs_for_each_slot(slot, rest, seen) {
		run = runs[slot];
		if (!arch)
			run->size = run->nr * size;
		drain->counters[slot]->reloads += run->nr;
	}
}

/* Return: whether the record, and any that are alike but for their owner, are in runs now. */
bool pebs_accept_mixed(struct pebs_drain *drain, const struct pebs_record *record)
{
	u32 room = pebs_common_room(drain, record->size);

	if (!pebs_walk_skip_mixed(&drain->out->walk, record, drain->bulk, room - 1))
		return false;
	if (drain->buffer.arch)
		pebs_sort_out(drain, record, true);
	else
		pebs_sort_out(drain, record, false);
	return true;
}
