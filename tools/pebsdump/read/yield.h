/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The last step of each reader.  It is inline because it runs for each record.
 */
#ifndef PEBSDUMP_YIELD_H
#define PEBSDUMP_YIELD_H

#include "read/access.h"
#include "read/source.h"

static __always_inline void name_code(struct record *record, u64 wanted)
{
	u64 ip = record->value[FIELD_IP].n;
	const struct place *place =
		resolve_code(record->machine, &record->context, ip);
	const struct name *file;
	u32 line;

	if (!place->dso)
		return;
	record->code = place;
	record_set_name(record, FIELD_DSO, &place->dso->path);
	if (place->symbol) {
		record_set_name(record, FIELD_SYMBOL, &place->symbol->name);
		record_set(record, FIELD_SYMBOL_OFFSET, place->offset);
	}
	file = wanted & FIELDS_SOURCE_LINE ?
		       dso_srcline(place->dso, place->vaddr, &line) :
		       NULL;
	if (file) {
		record_set_name(record, FIELD_FILE, file);
		record_set(record, FIELD_LINE, line);
	}
}

static __always_inline void name_data(struct record *record)
{
	struct place *place = &record->data;

	resolve_data(record->machine, &record->context,
		     record->value[FIELD_ADDR].n, place);
	if (place->dso)
		record_set_name(record, FIELD_MAPPING, &place->dso->path);
	if (place->symbol) {
		record_set_name(record, FIELD_DATA_SYMBOL,
				&place->symbol->name);
		record_set(record, FIELD_DATA_OFFSET,
			   place->vaddr - place->symbol->start);
	}
}

static __always_inline void name_things(struct record *record, u64 wanted)
{
	struct context *context = &record->context;
	const struct name *comm = NULL;

	context->time = record_get(record, FIELD_TIME) ?: U64_MAX;
	context->thread = NULL;
	if (record_has(record, FIELD_TID)) {
		context->pid = record->value[FIELD_PID].n;
		context->thread = machine_thread(record->machine, context->pid,
						 record->value[FIELD_TID].n);
	}
	if (wanted & F(COMM) && context->thread)
		comm = thread_comm(context->thread, context->time);
	if (comm)
		record_set_name(record, FIELD_COMM, comm);
	if (record->is_guest)
		return;
	if (wanted & FIELDS_CODE && record_has(record, FIELD_IP))
		name_code(record, wanted);
	if (wanted & FIELDS_DATA && record_has(record, FIELD_ADDR))
		name_data(record);
}

/* The costly fields are left until a record has passed the filter. */
static __always_inline void source_yield(struct source *source,
					 struct record *record)
{
	struct consumer *consumer = source->consumer;

	if (!filter_passes(&source->options->filter, record))
		return;
	source->nr_passed++;
	if (record->machine)
		name_things(record, consumer->fields);
	if (consumer->fields & FIELDS_ACCESS &&
	    record_has(record, FIELD_DATA_SRC))
		access_describe(record, record->value[FIELD_DATA_SRC].n,
				consumer->fields);
	if (record_has(record, FIELD_TRANSACTION))
		record->has |= F(TSX);
	consumer->record(consumer, record);
}

#endif /* PEBSDUMP_YIELD_H */
