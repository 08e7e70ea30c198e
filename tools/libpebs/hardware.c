// SPDX-License-Identifier: GPL-2.0
#include "hardware.h"

#define HAS_OF_THE_RECORD							\
	(LIBPEBS_HAS_ADDR | LIBPEBS_HAS_DATA_SRC | LIBPEBS_HAS_LATENCY |	\
	 LIBPEBS_HAS_INSTRUCTION_LATENCY | LIBPEBS_HAS_RETIRE_LATENCY)

void hardware_set_source(struct hardware *hw, unsigned int model, unsigned int core_type,
			 u32 config)
{
	pebs_source_init(&hw->source, model >> 8 ?: 6, model & 0xff, core_type, config);
}

/* For a record whose event is not known: only a latency event has a latency. */
void hardware_guess_source(struct hardware *hw, unsigned int model, unsigned int core_type)
{
	bool timed = pebs_field(hw->record.data, hw->walk.layout.latency);

	hardware_set_source(hw, model, core_type, 0);
	hw->source.access = timed && hw->source.core != PEBS_CORE_UNKNOWN ?
			    PEBS_ACCESS_LOAD_LATENCY : PEBS_ACCESS_UNKNOWN;
}

/* Without the event, an address that is not 0 is taken to mean something. */
static void decode_memory(const struct hardware *hw, struct libpebs_record *record)
{
	const struct pebs_layout *layout = &hw->walk.layout;
	enum pebs_access access = hw->source.access;
	const u8 *data = hw->record.data;
	struct pebs_latency latency;

	if (layout->addr < 0 || access == PEBS_ACCESS_NONE)
		return;
	record->addr = pebs_field(data, layout->addr);
	record->has |= has_if(record->addr, LIBPEBS_HAS_ADDR);
	if (access == PEBS_ACCESS_UNKNOWN)
		return;
	record->data_src = pebs_data_source(&hw->source, pebs_field(data, layout->source));
	record->has |= LIBPEBS_HAS_DATA_SRC;
	if (!pebs_access_has_latency(access))
		return;
	latency = pebs_latency(hw->source.core, pebs_field(data, layout->latency));
	record->latency = latency.cache;
	record->instruction_latency = latency.instr;
	record->has |= has_if(latency.cache, LIBPEBS_HAS_LATENCY) |
		       has_if(latency.instr, LIBPEBS_HAS_INSTRUCTION_LATENCY);
}

/* What the raw record says replaces what its sample said. */
void hardware_decode(const struct hardware *hw, struct libpebs_record *record)
{
	const struct pebs_layout *layout = &hw->walk.layout;
	const u8 *data = hw->record.data;

	record->has &= ~HAS_OF_THE_RECORD;
	record->addr = 0;
	record->data_src = 0;
	record->latency = 0;
	record->instruction_latency = 0;
	record->retire_latency = pebs_record_retire(data, layout);
	record->has |= has_if(record->retire_latency, LIBPEBS_HAS_RETIRE_LATENCY);
	record->verdict = LIBPEBS_OK + hw->record.verdict - PEBS_OK;
	if (layout->ip >= 0) {
		record->ip = pebs_field(data, layout->ip);
		record->has |= LIBPEBS_HAS_IP;
		record->flags |= LIBPEBS_IS_EXACT;
	}
	record->flags &= ~LIBPEBS_IS_KERNEL;
	record->flags |= record->ip >> 63 ? LIBPEBS_IS_KERNEL : 0;
	decode_memory(hw, record);
}
