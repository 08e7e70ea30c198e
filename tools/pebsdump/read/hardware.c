// SPDX-License-Identifier: GPL-2.0
#include "read/hardware.h"

#define NR_XMM		16
#define BYTES_LIMIT	(64 * SZ_1K)

#define LBR_MISPREDICTED	BIT_ULL(63)
#define LBR_IN_TRANSACTION	BIT_ULL(62)
#define LBR_ABORT		BIT_ULL(61)
#define LBR_CYCLES		0xffff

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

/* Without the event, any word that is not 0 is taken to mean something. */
static void decode_memory(struct record *record, const struct hardware *hw)
{
	const struct pebs_layout *layout = &hw->walk.layout;
	enum pebs_access access = hw->source.access;
	const u8 *data = hw->record.data;
	u64 source = pebs_field(data, layout->source);
	struct pebs_latency latency;

	if (layout->addr < 0 || access == PEBS_ACCESS_NONE)
		return;
	record_set_nonzero(record, FIELD_ADDR, pebs_field(data, layout->addr));
	if (access != PEBS_ACCESS_UNKNOWN)
		record_set(record, FIELD_DATA_SRC,
			   pebs_data_source(&hw->source, source));
	if (access == PEBS_ACCESS_UNKNOWN)
		record_set_nonzero(record, FIELD_HW_SOURCE, source);
	else if (access != PEBS_ACCESS_LOAD)
		record_set(record, FIELD_HW_SOURCE, source);

	/* The layout of the latency word depends on the core. */
	if (pebs_access_has_latency(access)) {
		latency = pebs_latency(hw->source.core,
				       pebs_field(data, layout->latency));
		record_set_nonzero(record, FIELD_LATENCY, latency.cache);
		record_set_nonzero(record, FIELD_INSTRUCTION_LATENCY,
				   latency.instr);
	}
}

static void decode_tsx(struct record *record, const struct hardware *hw,
		       u64 tsx)
{
	const struct pebs_layout *layout = &hw->walk.layout;
	u64 ax = layout->regs < 0 ?
			 0 :
			 pebs_record_reg(hw->record.data, layout, PEBS_REG_AX);

	record_set_nonzero(record, FIELD_TRANSACTION,
			   pebs_transaction(tsx, ax));
	record_set_nonzero(record, FIELD_TSX_CYCLES, pebs_tsx_cycles(tsx));
}

void hardware_decode(struct record *record, const struct hardware *hw)
{
	const struct pebs_layout *layout = &hw->walk.layout;
	const u8 *data = hw->record.data;
	u64 tsx = pebs_field(data, layout->tsx);

	record->hardware = hw;
	record->has |= F(BYTES) | (hw->warnings ? F(WARNINGS) : 0);
	record_set_name(record, FIELD_VERDICT,
			verdict_name(hw->record.verdict));
	if (unlikely(hw->record.verdict == PEBS_REJECTED))
		record_set_name(record, FIELD_REASON,
				reason_name(hw->record.reason));
	record_set_name(record, FIELD_FORMAT, &format_names[hw->walk.format]);
	record_set(record, FIELD_SIZE, hw->record.size);
	if (layout->status < 0)
		return;

	record_set(record, FIELD_STATUS, pebs_field(data, layout->status));
	if (layout->ip >= 0) {
		record_set(record, FIELD_IP, pebs_field(data, layout->ip));
		record_set(record, FIELD_EXACT, true);
	}
	if (layout->regs >= 0)
		record_set(record, FIELD_NEXT_IP,
			   pebs_record_reg(data, layout, PEBS_REG_IP));
	if (layout->tsc >= 0)
		record_set(record, FIELD_TSC, pebs_field(data, layout->tsc));
	record_set_nonzero(record, FIELD_RETIRE_LATENCY,
			   pebs_record_retire(data, layout));
	decode_memory(record, hw);
	if (unlikely(tsx))
		decode_tsx(record, hw, tsx);
	record->has |= (layout->regs >= 0 ? F(REGS) : 0) |
		       (layout->xmm >= 0 ? F(XMM) : 0) |
		       (layout->lbr >= 0 ? F(BRANCHES) : 0) |
		       (layout->counters >= 0 ? F(COUNTERS) : 0);
}

static void describe_regs(const struct hardware *hw, struct tree *tree)
{
	static const char *const names[PEBS_NR_REGS] = {
		"flags", "ip", "ax", "cx", "dx", "bx", "sp", "bp", "si", "di",
		"r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15",
	};

	tree_open_object(tree, NULL);
	for (int reg = 0; reg < PEBS_NR_REGS; reg++)
		tree_number(tree, names[reg], KIND_HEX,
			    pebs_record_reg(hw->record.data, &hw->walk.layout,
					    reg));
	tree_close(tree);
}

static void describe_xmm(const u8 *regs, struct tree *tree)
{
	tree_open_object(tree, NULL);
	for (int i = 0; i < NR_XMM; i++, regs += 16) {
		char key[NUMBER_ROOM], text[2 + 32 + 1] = "0x";
		struct name value;

		*put_dec(stpcpy(key, "xmm"), i) = '\0';
		put_hex16(put_hex16(text + 2, pebs_load(regs + 8)),
			  pebs_load(regs));
		value = name_of(text);
		tree_name(tree, key, &value);
	}
	tree_close(tree);
}

static void describe_branches(const u8 *entry, unsigned int nr,
			      struct tree *tree)
{
	tree_open_list(tree, NULL);
	for (; nr; nr--, entry += PEBS_LBR_SIZE) {
		u64 info = pebs_load(entry + 16);
		struct branch branch = {
			.from = pebs_load(entry),
			.to = pebs_load(entry + 8),
			.cycles = info & LBR_CYCLES,
			.mispredicted = info & LBR_MISPREDICTED,
			.in_transaction = info & LBR_IN_TRANSACTION,
			.abort = info & LBR_ABORT,
		};

		branch_describe(&branch, tree);
	}
	tree_close(tree);
}

static void describe_counters(const struct hardware *hw, struct tree *tree)
{
	struct pebs_snapshot snapshot;
	char key[NUMBER_ROOM];

	pebs_record_snapshot(hw->record.data, &hw->walk.layout, &snapshot);
	tree_open_object(tree, NULL);
	for (u64 left = snapshot.counters; left;
	     left &= left - 1, snapshot.values += 8) {
		unsigned int bit = __builtin_ctzll(left);
		char *p = stpcpy(key, bit < PEBS_FIXED_BASE ? "gp" : "fixed");

		*put_dec(p, bit % PEBS_FIXED_BASE) = '\0';
		tree_number(tree, key, KIND_DEC, pebs_load(snapshot.values));
	}
	if (snapshot.metrics) {
		tree_number(tree, "metrics0", KIND_HEX,
			    pebs_load(snapshot.metrics));
		tree_number(tree, "metrics1", KIND_HEX,
			    pebs_load(snapshot.metrics + 8));
	}
	tree_close(tree);
}

static void describe_warnings(const struct hardware *hw, struct tree *tree)
{
	tree_open_list(tree, NULL);
	for (int warning = 0; warning < NR_WARNINGS; warning++)
		if (hw->warnings & BIT(warning))
			tree_name(tree, NULL, hardware_warning(warning));
	tree_close(tree);
}

/* Write a field of KIND_TREE that hardware_decode() said is there. */
void hardware_describe(const struct hardware *hw, enum field which,
		       struct tree *tree)
{
	const struct pebs_layout *layout = &hw->walk.layout;
	const u8 *data = hw->record.data;

	switch (which) {
	case FIELD_WARNINGS:
		describe_warnings(hw, tree);
		break;
	case FIELD_REGS:
		describe_regs(hw, tree);
		break;
	case FIELD_XMM:
		describe_xmm(data + layout->xmm, tree);
		break;
	case FIELD_BRANCHES:
		describe_branches(data + layout->lbr, layout->nr_lbr, tree);
		break;
	case FIELD_COUNTERS:
		describe_counters(hw, tree);
		break;
	default:
		/*
		 * A record with a bad size may take up all the rest of its
		 * buffer.
		 */
		tree_bytes(tree, NULL, data,
			   min_u64(hw->record.size, BYTES_LIMIT));
	}
}
