// SPDX-License-Identifier: GPL-2.0
/* The fields that only a raw record has. */
#include "records/branches.h"
#include "records/fill.h"

static const struct name format_names[] = {
	[1] = NAME("1"), NAME("2"), NAME("3"), NAME("4"), NAME("5"), NAME("6"),
	[PEBS_FORMAT_ARCH] = NAME("arch"),
};

/* Returns 0 if there is no such format. */
unsigned int hardware_format_by_name(const char *name)
{
	for (unsigned int format = 0; format < ARRAY_SIZE(format_names);
	     format++)
		if (pebs_format_known(format) &&
		    !strcmp(name, format_names[format].str))
			return format;
	return 0;
}

const struct name *hardware_warning(enum warning warning)
{
	static const struct name texts[NR_WARNINGS] = {
		[WARNING_UNKNOWN_BITS] =
			NAME("the header has bits of unknown meaning"),
		[WARNING_BLANK] = NAME("the record is blank, so it may lie past the index"),
		[WARNING_WILD_IP] = NAME("the IP is not canonical, so the format may be wrong"),
	};

	return &texts[warning];
}

static const struct name *verdict_name(enum pebs_verdict verdict)
{
	static struct name names[PEBS_REJECTED + 1];

	if (unlikely(!names[verdict].str))
		names[verdict] = name_of(pebs_verdict_name(verdict));
	return &names[verdict];
}

static const struct name *reason_name(enum pebs_reason reason)
{
	static struct name names[PEBS_NR_REASONS + 1];

	reason = min_u64(reason, PEBS_NR_REASONS);
	if (!names[reason].str)
		names[reason] = name_of(pebs_reason_name(reason));
	return &names[reason];
}

/* Without the event, a word that is not 0 is taken to mean something. */
static void fill_source(struct record *record, const struct hardware *hw)
{
	u64 source = pebs_field(hw->record.data, hw->walk.layout.source);
	enum pebs_access access = hw->source.access;

	if (hw->walk.layout.addr < 0 || access == PEBS_ACCESS_NONE || access == PEBS_ACCESS_LOAD)
		return;
	if (source || access != PEBS_ACCESS_UNKNOWN)
		record_set(record, FIELD_HW_SOURCE, source);
}

static void fill_tsx(struct record *record, const struct hardware *hw, u64 tsx)
{
	const struct pebs_layout *layout = &hw->walk.layout;
	u64 ax = layout->regs < 0 ? 0 : pebs_record_reg(hw->record.data, layout, PEBS_REG_AX);

	record_set_nonzero(record, FIELD_TRANSACTION, pebs_transaction(tsx, ax));
	record_set_nonzero(record, FIELD_TSX_CYCLES, pebs_tsx_cycles(tsx));
}

static void fill_layout(struct record *record, const struct hardware *hw)
{
	const struct pebs_layout *layout = &hw->walk.layout;
	const u8 *data = hw->record.data;

	record_set_name(record, FIELD_FORMAT, &format_names[hw->walk.format]);
	record_set(record, FIELD_SIZE, hw->record.size);
	if (layout->status < 0)
		return;
	record_set(record, FIELD_STATUS, pebs_field(data, layout->status));
	if (layout->regs >= 0)
		record_set(record, FIELD_NEXT_IP, pebs_record_reg(data, layout, PEBS_REG_IP));
	if (layout->tsc >= 0)
		record_set(record, FIELD_TSC, pebs_field(data, layout->tsc));
	fill_source(record, hw);
	record->has |= (layout->regs >= 0 ? F(REGS) : 0) |
		       (layout->xmm >= 0 ? F(XMM) : 0) |
		       (layout->counters >= 0 ? F(COUNTERS) : 0);
}

void record_fill_hardware(struct record *record, fields_t wanted)
{
	const struct hardware *hw = record->hardware;
	u64 tsx = pebs_field(hw->record.data, hw->walk.layout.tsx);

	record->has |= hw->warnings ? F(WARNINGS) : 0;
	record_set_name(record, FIELD_VERDICT, verdict_name(hw->record.verdict));
	if (unlikely(hw->record.verdict == PEBS_REJECTED))
		record_set_name(record, FIELD_REASON, reason_name(hw->record.reason));
	if (unlikely(tsx))
		fill_tsx(record, hw, tsx);
	if (unlikely(hw->walk.layout.lbr >= 0))
		record->has |= branch_fields(record);
	if (wanted & (F(NEXT_IP) | F(HW_SOURCE) | FIELDS(STATUS, SIZE) | FIELDS(REGS, COUNTERS)))
		fill_layout(record, hw);
}
