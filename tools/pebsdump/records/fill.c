// SPDX-License-Identifier: GPL-2.0
/* The fields that need no names. */
#include "records/branches.h"
#include "records/fill.h"

static noinline fields_t fields_of(u32 has)
{
	return F(OFFSET) | F(BYTES) |
	       (has & LIBPEBS_HAS_TIME ? F(TIME) : 0) |
	       (has & LIBPEBS_HAS_CPU ? F(CPU) : 0) |
	       (has & LIBPEBS_HAS_THREAD ? F(PID) | F(TID) : 0) |
	       (has & LIBPEBS_HAS_PERIOD ? F(PERIOD) : 0) |
	       (has & LIBPEBS_HAS_IP ? F(IP) | F(EXACT) : 0) |
	       (has & LIBPEBS_HAS_ADDR ? F(ADDR) : 0) |
	       (has & LIBPEBS_HAS_PHYS_ADDR ? F(PHYS_ADDR) : 0) |
	       (has & LIBPEBS_HAS_DATA_SRC ? F(DATA_SRC) : 0) |
	       (has & LIBPEBS_HAS_LATENCY ? F(LATENCY) : 0) |
	       (has & LIBPEBS_HAS_INSTRUCTION_LATENCY ? F(INSTRUCTION_LATENCY) : 0) |
	       (has & LIBPEBS_HAS_RETIRE_LATENCY ? F(RETIRE_LATENCY) : 0);
}

static void fill_members(struct record *record, const struct libpebs_record *from)
{
	union value *value = record->value;

	if (unlikely(from->has != record->members || !record->member_fields)) {
		record->members = from->has;
		record->member_fields = fields_of(from->has);
	}
	record->has = record->member_fields;
	value[FIELD_TIME].n = from->time;
	value[FIELD_CPU].n = from->cpu;
	value[FIELD_PID].n = from->pid;
	value[FIELD_TID].n = from->tid;
	value[FIELD_PERIOD].n = from->period;
	value[FIELD_IP].n = from->ip;
	value[FIELD_EXACT].n = !!(from->flags & LIBPEBS_IS_EXACT);
	value[FIELD_ADDR].n = from->addr;
	value[FIELD_PHYS_ADDR].n = from->phys_addr;
	value[FIELD_DATA_SRC].n = from->data_src;
	value[FIELD_LATENCY].n = from->latency;
	value[FIELD_INSTRUCTION_LATENCY].n = from->instruction_latency;
	value[FIELD_RETIRE_LATENCY].n = from->retire_latency;
	if (unlikely(from->flags & LIBPEBS_IS_TIME_APPROXIMATE))
		record_set(record, FIELD_TIME_APPROXIMATE, true);
	record->context.kernel = from->flags & LIBPEBS_IS_KERNEL;
	record->is_guest = from->flags & LIBPEBS_IS_GUEST;
}

static noinline void fill_rare(struct record *record, const struct sample *sample, u64 type)
{
	if (type & PERF_SAMPLE_TRANSACTION)
		record_set_nonzero(record, FIELD_TRANSACTION, sample->transaction);
	if (type & PERF_SAMPLE_DATA_PAGE_SIZE)
		record_set_nonzero(record, FIELD_DATA_PAGE_SIZE, sample->data_page_size);
	if (type & PERF_SAMPLE_CODE_PAGE_SIZE)
		record_set_nonzero(record, FIELD_CODE_PAGE_SIZE, sample->code_page_size);
	if (type & PERF_SAMPLE_READ)
		record->has |= F(COUNTS);
	if (type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER))
		record->has |= F(CALLCHAIN);
	if (type & PERF_SAMPLE_RAW && record->event->tracepoint)
		record->has |= F(TRACE);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		record->has |= branch_fields(record);
	if (type & PERF_SAMPLE_REGS_INTR && sample->regs.values.left)
		record->has |= F(REGS);
	if (type & PERF_SAMPLE_REGS_USER && sample->user_regs.values.left)
		record->has |= F(USER_REGS);
}

static void fill_sample(struct record *record, const struct sample *sample)
{
	const struct event *event = record->event;
	u64 type = event->attr.sample_type;

	if (event->sample.weight)
		record_set_nonzero(record, FIELD_WEIGHT, type & PERF_SAMPLE_WEIGHT_STRUCT ?
				   (u32)sample->weight : sample->weight);
	if (!event->sample.simple)
		fill_rare(record, sample, type);
}

/* Values are not cleared between records: that would take as long as all the rest. */
void record_fill(struct record *record, const struct item *item, fields_t wanted)
{
	record->event = item->rec ? item->rec->event : NULL;
	record->sample = item->sample;
	record->hardware = item->hardware;
	fill_members(record, &item->record);
	record->value[FIELD_OFFSET].n = item->offset;
	if (item->owns_sample)
		fill_sample(record, item->sample);
	if (item->hardware)
		record_fill_hardware(record, wanted);
	if (unlikely(record_has(record, FIELD_TRANSACTION)))
		record->has |= F(TSX);
}
