// SPDX-License-Identifier: GPL-2.0
#include "code/types.h"
#include "records/fill.h"

static void take_raw_regs(struct sampled_access *access, const struct hardware *hw)
{
	static const u8 order[] = { GPR_AX, GPR_CX, GPR_DX, GPR_BX,
				    GPR_SP, GPR_BP, GPR_SI, GPR_DI };

	for (unsigned int i = 0; i < NR_GPRS; i++)
		access->regs[i < GPR_R8 ? order[i] : i] =
			pebs_record_reg(hw->record.data, &hw->walk.layout, PEBS_REG_AX + i);
	access->known = BIT(NR_GPRS) - 1;
}

/* Not the user registers, which may be those of a later interrupt. */
static void take_sample_regs(struct sampled_access *access, const struct sample_regs *regs)
{
	static const u8 order[] = { GPR_AX, GPR_BX, GPR_CX, GPR_DX,
				    GPR_SI, GPR_DI, GPR_BP, GPR_SP };
	const unsigned int perf_r8 = 16;
	struct cursor values = regs->values;

	for (u64 mask = regs->mask & 0xffffff; mask && values.left; mask &= mask - 1) {
		unsigned int bit = __builtin_ctzll(mask);
		unsigned int reg = bit < GPR_R8 ? order[bit] : bit - perf_r8 + GPR_R8;
		u64 value = take64(&values);

		if (bit >= GPR_R8 && bit < perf_r8)
			continue;
		access->regs[reg] = value;
		access->known |= BIT(reg);
	}
}

static const struct member *member_by_code(const struct record *record)
{
	struct sampled_access access;
	struct types *types;

	if (!record_has(record, FIELD_DSO) || !record_get(record, FIELD_EXACT))
		return NULL;
	types = dso_types(record->code->dso);
	if (!types)
		return NULL;
	access.pc = record->code->vaddr;
	access.bias = record->value[FIELD_IP].n - access.pc;
	access.addr = record->value[FIELD_ADDR].n;
	access.known = 0;
	if (record->hardware && record->hardware->walk.layout.regs >= 0)
		take_raw_regs(&access, record->hardware);
	else if (record_has(record, FIELD_REGS))
		take_sample_regs(&access, &record->sample->regs);
	return types_find_access(types, &access);
}

/* A global's address settles its type, unless it is a pool of plain bytes. */
void record_fill_member(struct record *record)
{
	struct types *types = record_has(record, FIELD_DATA_SYMBOL) ?
			      dso_types(record->data.dso) : NULL;
	const struct member *member = types ? types_find_global(types, record->data.vaddr) : NULL;

	if (!member || member->type->size == 1)
		member = member_by_code(record) ?: member;
	if (!member)
		return;
	record->member = member;
	record_set_name(record, FIELD_TYPE, &member->type->name);
	if (member->path.len) {
		record_set_name(record, FIELD_MEMBER, &member->path);
		record_set(record, FIELD_MEMBER_OFFSET, member->offset);
	}
}
