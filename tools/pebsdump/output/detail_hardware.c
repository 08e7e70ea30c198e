// SPDX-License-Identifier: GPL-2.0
/* The parts of a raw record. */
#include "output/detail.h"
#include "records/fill.h"

#define NR_XMM		16
#define BYTES_LIMIT	(64 * SZ_1K)

static void describe_regs(const struct hardware *hw, struct tree *tree)
{
	static const char *const others[] = { [PEBS_REG_FLAGS] = "flags", [PEBS_REG_IP] = "ip" };

	tree_open_object(tree, NULL);
	for (int reg = 0; reg < PEBS_NR_REGS; reg++) {
		const char *name = reg < PEBS_REG_AX ? others[reg] :
				   gpr_name(gpr_by_encoding(reg - PEBS_REG_AX));

		tree_number(tree, name, KIND_HEX,
			    pebs_record_reg(hw->record.data, &hw->walk.layout, reg));
	}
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

/* Write a field of KIND_TREE that record_fill() said is there. */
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
