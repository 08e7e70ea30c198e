// SPDX-License-Identifier: GPL-2.0
#include "tables/access.h"

static const struct name *comm_of(struct comm_cache *comms, const struct thread *thread)
{
	struct known_comm *known = &comms->known[hash_small(thread->tid, COMM_CACHE_BITS)];
	struct name name;

	if (unlikely(memcmp(known->text, thread->comm.text, COMM_LEN))) {
		memcpy(known->text, thread->comm.text, COMM_LEN);
		name = name_bounded(known->text, COMM_LEN);
		known->name = name.len ? names_keep(comms->names, &name) : NULL;
	}
	return known->name;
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

static void fill_subject(struct subject *subject, const struct record *record,
			 struct comm_cache *comms)
{
	const struct place *code = record_has(record, FIELD_DSO) ? record->code : NULL;

	subject->dso = code ? code->dso : NULL;
	subject->symbol = code ? code->symbol : NULL;
	subject->vaddr = code ? code->vaddr : record_get(record, FIELD_IP);
	subject->data = placement_of(record);
	subject->member = record_has(record, FIELD_TYPE) ? record->member : NULL;
	subject->site = record_site(record);
	subject->comm = record->context.thread ? comm_of(comms, record->context.thread) : NULL;
	subject->addr = record_get(record, FIELD_ADDR);
	subject->event = record->event ? record->event->index : 0;
	subject->pid = record_get(record, FIELD_PID);
	subject->tid = record_get(record, FIELD_TID);
	subject->has_code = record_has(record, FIELD_IP);
	subject->has_data = record_has(record, FIELD_ADDR);
	subject->has_task = record_has(record, FIELD_TID);
}

void access_fill(struct access *access, const struct record *record, struct comm_cache *comms)
{
	fill_subject(&access->subject, record, comms);
	access->time = record_get(record, FIELD_TIME);
	/* A sample stands for as many events as its period, or for 1 if it has none. */
	access->period = record_get(record, FIELD_PERIOD) ?: 1;
	access->latency = record_get(record, FIELD_LATENCY);
	access->data_src = record_get(record, FIELD_DATA_SRC);
	access->phys_addr = record_get(record, FIELD_PHYS_ADDR);
	access->alloc_size = record_get(record, FIELD_ALLOC_SIZE);
	access->cpu = record_has(record, FIELD_CPU) ? record->value[FIELD_CPU].n : NO_CPU;
	access->size = access->subject.dso && access->subject.has_data ? record->access_size : 0;
}
