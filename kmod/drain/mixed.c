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

/* Return: whether the record, and any that are alike but for their owner, are in runs now. */
bool pebs_accept_mixed(struct pebs_drain *drain, const struct pebs_record *record)
{
	struct pebs_output *out = drain->out;
	struct pebs_walk *walk = &out->walk;
	u32 room = pebs_common_room(drain, record->size), size = record->size, at, end;
	const u8 *status = drain->buffer.data + walk->layout.status;
	struct pebs_run *runs[PEBS_NR_SLOTS], *run;
	unsigned int slot;
	u64 seen = 0;

	if (!pebs_walk_skip_mixed(walk, record, drain->bulk, room - 1))
		return false;

	end = walk->at - drain->buffer.data;
	for (at = record->data - drain->buffer.data; at != end; at += size) {
		u64 owner = pebs_load(status + at);

		slot = __ffs64(owner);
		if (unlikely(!(seen & owner))) {
			seen |= owner;
			runs[slot] = &out->runs[out->nr_runs++];
			*runs[slot] = (struct pebs_run){
				.owners	= owner,
				.offset	= at,
				.side	= pebs_record_side(record->data, &walk->layout),
				.stride	= size,
			};
		}
		runs[slot]->last = at;
		runs[slot]->nr++;
	}

	pebs_for_each_slot(slot, rest, seen) {
		run = runs[slot];
		run->size = run->nr * size;
		drain->counters[slot]->reloads += run->nr;
	}
	return true;
}
