// SPDX-License-Identifier: GPL-2.0
/* The fields that name a record's thread, code and data. */
#include "records/fill.h"

static noinline bool is_inlined(const struct place *place)
{
	struct source_frame frames[MAX_SOURCE_FRAMES];

	return place_frames(place, frames) > 1;
}

static void name_code(struct record *record, fields_t wanted)
{
	struct place *place = resolve_code(record->machine, &record->context,
					   record->value[FIELD_IP].n);
	const struct name *file;
	u32 line;

	if (!place->dso)
		return;
	record->own_code = *place;
	record->code = &record->own_code;
	record->code_hint = &place->hint;
	record_set_name(record, FIELD_DSO, &place->dso->path);
	if (place->symbol) {
		record_set_name(record, FIELD_SYMBOL, &place->symbol->name);
		record_set(record, FIELD_SYMBOL_OFFSET, place->offset);
	}
	if (wanted & F(INLINED) && is_inlined(place))
		record->has |= F(INLINED);
	file = wanted & FIELDS_SOURCE_LINE ? dso_srcline(place->dso, place->vaddr, &line) : NULL;
	if (file) {
		record_set_name(record, FIELD_FILE, file);
		record_set(record, FIELD_LINE, line);
	}
}

static void name_data(struct record *record)
{
	struct place *place = &record->data;

	resolve_data(record->machine, &record->context, record->value[FIELD_ADDR].n, place);
	if (place->dso)
		record_set_name(record, FIELD_MAPPING, &place->dso->path);
	if (place->symbol) {
		record_set_name(record, FIELD_DATA_SYMBOL, &place->symbol->name);
		record_set(record, FIELD_DATA_OFFSET, place->vaddr - place->symbol->start);
	}
}

void record_fill_context(struct record *record)
{
	struct context *context = &record->context;

	context->time = record_get(record, FIELD_TIME) ?: U64_MAX;
	context->pid = record_get(record, FIELD_PID);
	context->thread = !record_has(record, FIELD_TID) ? NULL :
			  machine_thread(record->machine, context->pid, record->value[FIELD_TID].n);
}

void record_fill_names(struct record *record, fields_t wanted)
{
	const struct context *context = &record->context;
	const struct name *comm = NULL;

	record_fill_context(record);
	if (wanted & F(COMM) && context->thread)
		comm = thread_comm(context->thread, context->time);
	if (comm)
		record_set_name(record, FIELD_COMM, comm);
	if (record->is_guest)
		return;
	if (wanted & FIELDS_ALLOC && record->heap && record_has(record, FIELD_ADDR))
		record_fill_allocation(record);
	if (wanted & (FIELDS_CODE | FIELDS_TYPE) && record_has(record, FIELD_IP))
		name_code(record, wanted);
	if (wanted & (FIELDS_DATA | FIELDS_TYPE) && record_has(record, FIELD_ADDR))
		name_data(record);
	if (wanted & FIELDS_TYPE && record_has(record, FIELD_ADDR))
		record_fill_member(record);
}
