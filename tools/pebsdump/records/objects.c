// SPDX-License-Identifier: GPL-2.0
#include "code/types.h"
#include "records/fill.h"

static void take_raw_regs(struct registers *regs, const struct hardware *hw)
{
	for (unsigned int i = 0; i < NR_GPRS; i++)
		regs->value[gpr_by_encoding(i)] =
			pebs_record_reg(hw->record.data, &hw->walk.layout, PEBS_REG_AX + i);
	regs->known = BIT(NR_GPRS) - 1;
}

/* Not the user registers, which may be those of a later interrupt. */
void record_registers(const struct record *record, struct registers *regs)
{
	if (record->hardware && record->hardware->walk.layout.regs >= 0)
		take_raw_regs(regs, record->hardware);
	else if (record_has(record, FIELD_REGS))
		registers_from_sample(regs, &record->sample->regs);
	else
		*regs = (struct registers){};
}

static const struct member *member_by_code(const struct record *record, struct types *types,
					   struct plan *plan)
{
	struct sampled_access access;

	access.bias = record->value[FIELD_IP].n - record->code->vaddr;
	access.addr = record->value[FIELD_ADDR].n;
	record_registers(record, &access.regs);
	return types_find_access(types, plan, &access);
}

/* A global's address settles its type, unless it is a pool of plain bytes. */
void record_fill_member(struct record *record)
{
	struct types *code = record_has(record, FIELD_DSO) && record_get(record, FIELD_EXACT) ?
			     dso_types(record->code->dso) : NULL;
	struct types *data = record_has(record, FIELD_DATA_SYMBOL) ?
			     dso_types(record->data.dso) : NULL;
	struct plan *plan = code ? types_plan(code, record->code->vaddr, record->code_hint) : NULL;
	const struct member *member = NULL;

	record->access_size = plan ? plan_access_size(plan) : 0;
	if (data)
		member = types_find_global(data, record->data.vaddr, record->access_size);
	if (plan && (!member || member->type->size == 1))
		member = member_by_code(record, code, plan) ?: member;
	if (!member)
		return;
	record->member = member;
	record_set_name(record, FIELD_TYPE, &member->type->name);
	if (member->path.len) {
		record_set_name(record, FIELD_MEMBER, &member->path);
		record_set(record, FIELD_MEMBER_OFFSET, member->offset);
	}
}
