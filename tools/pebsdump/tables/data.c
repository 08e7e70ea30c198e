// SPDX-License-Identifier: GPL-2.0
/* Which objects the samples touch. */
#include "tables/collector.h"

#define PLACEMENT_LIMIT	COUNTS_LIMIT(19)

struct placement_number {
	struct hash_key key;
	u32 number;
};

/* A variable is keyed by its place in its file, wherever each process has it. */
struct object {
	struct split split;
	struct placement at;
};

static u32 new_placement(struct data_counts *data, struct placement placement)
{
	data->placements = egrow(data->placements, data->nr_placements, &data->room,
				 sizeof(placement));
	data->placements[data->nr_placements] = placement;
	return data->nr_placements++;
}

void data_init(struct collector *c)
{
	struct data_counts *data = &c->data;

	counts_init(&data->objects, sizeof(struct object), COUNTS_LIMIT(19));
	hash_init(&data->placement_numbers, sizeof(struct placement_number));
	new_placement(data, (struct placement){});
	lines_init(&data->lines);
	uses_init(&data->uses);
}

static u32 object_kind(const struct placement *at)
{
	return at->dso ? 2 * at->dso->number + !at->symbol : 0;
}

static struct placement placement_of(const struct record *record)
{
	const struct place *place = &record->data;

	if (!record_has(record, FIELD_MAPPING))
		return (struct placement){};
	return (struct placement){
		.dso = place->dso,
		.symbol = place->symbol,
		.start = !place->symbol ? place->vaddr :
			 record->value[FIELD_ADDR].n - record->value[FIELD_DATA_OFFSET].n,
	};
}

static u32 number_of(struct data_counts *data, const struct placement *at)
{
	struct placement_number *entry;

	if (!at->dso)
		return 0;
	entry = hash_find(&data->placement_numbers, at->start, object_kind(at));
	if (!entry && data->nr_placements > PLACEMENT_LIMIT) {
		data->lacks_placements = true;
		return 0;
	}
	if (!entry) {
		entry = hash_insert(&data->placement_numbers, at->start, object_kind(at));
		entry->number = new_placement(data, *at);
	}
	return entry->number;
}

static noinline void change_object(struct data_counts *data, u32 event, struct placement at)
{
	struct object *object = counts_get(&data->objects, at.symbol ? at.symbol->start : at.start,
					   event_key(event, object_kind(&at)));

	object->at = at;
	data->last = at;
	data->last_number = number_of(data, &at);
	data->last_event = event;
	data->last_object = &object->split;
}

void data_add(struct collector *c, u32 event, const struct record *record,
	      const struct tally *tally)
{
	u64 addr = record->value[FIELD_ADDR].n;
	struct placement at = placement_of(record);
	struct data_counts *data = &c->data;
	struct line_access *access = lines_add(&data->lines);

	if (at.start != data->last.start || at.dso != data->last.dso ||
	    at.symbol != data->last.symbol || event != data->last_event || !data->last_object)
		change_object(data, event, at);
	split_add(c, ROW_OBJECT, data->last_object, c->level, tally);

	access->addr = addr;
	access->owner = event_key(event, addr >> 63 ? KERNEL_PID : record_get(record, FIELD_PID));
	access->period = tally->period;
	access->latency = tally->latency;
	access->variance = tally->variance;
	access->placement = data->last_number;
	uses_add(&data->uses, record, data->last_number);
}

static void describe_object(struct collector *c, const void *entry, struct row *row)
{
	const struct placement *at = &((const struct object *)entry)->at;
	struct names *names = &c->profile->names;

	row->dso = at->dso ? names_keep(names, &at->dso->path) : NULL;
	row->address = at->start;
	if (at->symbol) {
		row->symbol = names_keep(names, &at->symbol->name);
		row->size = at->symbol->end - at->symbol->start;
	}
	levels_describe(c, ROW_OBJECT, entry, row);
}

void data_finish(struct collector *c)
{
	lines_flush(&c->data.lines);
	blocks_finish(c);
	lines_free(&c->data.lines);
	sharing_finish(c);
	collector_add_rows(c, &c->profile->objects, &c->data.objects.hash, describe_object);
	if (c->data.objects.is_approximate)
		profile_add_note(c->profile, "objects_note",
				 "Data objects are approximate: there were too many, so the coldest were forgotten along the way, and counts may be low.");
}

void data_free(struct collector *c)
{
	hash_free(&c->data.objects.hash);
	hash_free(&c->data.placement_numbers);
	free(c->data.placements);
	uses_free(&c->data.uses);
	lines_free(&c->data.lines);
}
