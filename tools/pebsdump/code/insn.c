// SPDX-License-Identifier: GPL-2.0
#include <Zydis/Zydis.h>
#include <stdlib.h>

#include "code/insn.h"
#include "code/kernel.h"

#define CANARY_OFFSET	0x28

static u8 gpr_of(ZydisRegister reg)
{
	return gpr_by_encoding(ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg) -
			       ZYDIS_REGISTER_RAX);
}

static u8 operand_gpr(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ?
	       gpr_of(operand->reg.value) : GPR_NONE;
}

static void read_memory(struct insn *insn, const ZydisDecodedInstruction *decoded,
			const ZydisDecodedOperand *operand)
{
	const ZydisDecodedOperandMem *mem = &operand->mem;

	if (operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN) {
		insn->uses_stack |= mem->segment == ZYDIS_REGISTER_SS;
		return;
	}
	insn->is_per_cpu = mem->segment == ZYDIS_REGISTER_GS && is_kernel_address(insn->pc);
	insn->is_canary = !mem->base && !mem->index && mem->disp.value == CANARY_OFFSET &&
			  (mem->segment == ZYDIS_REGISTER_FS || insn->is_per_cpu);
	if (mem->segment == ZYDIS_REGISTER_FS ||
	    (mem->segment == ZYDIS_REGISTER_GS && !insn->is_per_cpu))
		return;
	insn->address = (struct address){ gpr_of(mem->base), gpr_of(mem->index),
					  mem->scale, mem->disp.value };
	insn->is_relative = mem->base == ZYDIS_REGISTER_RIP;
	if (insn->is_relative)
		insn->address.disp += insn->pc + insn->length;
	if (mem->type == ZYDIS_MEMOP_TYPE_MEM && decoded->address_width == 64 &&
	    operand->size <= 8 * CACHE_LINE)
		insn->size = operand->size / 8;
	insn->stores = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
	insn->is_masked = decoded->avx.mask.reg > ZYDIS_REGISTER_K0 ||
			  decoded->mnemonic == ZYDIS_MNEMONIC_VMASKMOVPS ||
			  decoded->mnemonic == ZYDIS_MNEMONIC_VMASKMOVPD ||
			  decoded->mnemonic == ZYDIS_MNEMONIC_VPMASKMOVD ||
			  decoded->mnemonic == ZYDIS_MNEMONIC_VPMASKMOVQ;
}

static enum insn_op classify_move(struct insn *insn, const ZydisDecodedOperand *from)
{
	if (insn->dest == GPR_NONE)
		return insn->size == 8 && insn->source != GPR_NONE ? OP_STORE : OP_OTHER;
	if (from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return OP_CONSTANT;
	if (insn->source != GPR_NONE)
		return insn->is_narrow ? OP_EXTEND : OP_COPY;
	return insn->size == 8 ? OP_LOAD : OP_OTHER;
}

static enum insn_op classify_sum(struct insn *insn, int sign, bool has_imm)
{
	if (insn->size == sizeof(u64) && sign > 0)
		return OP_ADD_LOADED;
	if (insn->size || (!has_imm && insn->source == GPR_NONE))
		return OP_OTHER;
	insn->address = (struct address){ insn->dest, insn->source, sign,
					  has_imm ? sign * insn->imm : 0 };
	return OP_SUM;
}

static enum insn_op classify_arithmetic(struct insn *insn, ZydisMnemonic mnemonic,
					bool has_imm)
{
	switch (mnemonic) {
	case ZYDIS_MNEMONIC_LEA:
		return OP_SUM;
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
		return classify_sum(insn, mnemonic == ZYDIS_MNEMONIC_ADD ? 1 : -1, has_imm);
	case ZYDIS_MNEMONIC_INC:
	case ZYDIS_MNEMONIC_DEC:
		insn->imm = 1;
		return classify_sum(insn, mnemonic == ZYDIS_MNEMONIC_INC ? 1 : -1, true);
	case ZYDIS_MNEMONIC_XOR:
		return insn->source == insn->dest ? OP_CONSTANT : OP_OTHER;
	case ZYDIS_MNEMONIC_MOVSXD:
		return insn->source != GPR_NONE ? OP_EXTEND : OP_OTHER;
	case ZYDIS_MNEMONIC_SHL:
		insn->source = insn->dest;
		insn->imm = BIT_ULL(insn->imm & (insn->is_narrow ? 31 : 63));
		return has_imm ? OP_MULTIPLY : OP_OTHER;
	case ZYDIS_MNEMONIC_IMUL:
		return has_imm ? OP_MULTIPLY : OP_OTHER;
	default:
		return OP_OTHER;
	}
}

static enum insn_op classify(struct insn *insn, const ZydisDecodedInstruction *decoded,
			     const ZydisDecodedOperand *operands, bool has_imm)
{
	switch (decoded->meta.category) {
	case ZYDIS_CATEGORY_CALL:
		return OP_CALL;
	case ZYDIS_CATEGORY_COND_BR:
		return OP_BRANCH;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return OP_JUMP;
	case ZYDIS_CATEGORY_RET:
	case ZYDIS_CATEGORY_INTERRUPT:
		return OP_STOP;
	case ZYDIS_CATEGORY_CET:
		return decoded->mnemonic == ZYDIS_MNEMONIC_ENDBR64 ? OP_LANDING : OP_OTHER;
	case ZYDIS_CATEGORY_NOP:
	case ZYDIS_CATEGORY_WIDENOP:
		insn->size = 0;
		return OP_NOP;
	case ZYDIS_CATEGORY_CMOV:
		return insn->source != GPR_NONE && !insn->is_narrow ? OP_SELECT : OP_OTHER;
	default:
		break;
	}
	if (decoded->mnemonic == ZYDIS_MNEMONIC_UD2)
		return OP_STOP;
	if (decoded->mnemonic == ZYDIS_MNEMONIC_CDQE) {
		insn->dest = GPR_AX;
		insn->source = GPR_AX;
		return OP_EXTEND;
	}
	/* A write of 8 or 16 bits keeps the rest of the register. */
	if (decoded->operand_width < 32)
		return OP_OTHER;
	if (decoded->mnemonic == ZYDIS_MNEMONIC_MOV)
		return classify_move(insn, &operands[1]);
	if (insn->dest == GPR_NONE)
		return OP_OTHER;
	return classify_arithmetic(insn, decoded->mnemonic, has_imm);
}

static void note_inputs(struct insn *insn, const ZydisDecodedInstruction *decoded,
			const ZydisDecodedOperand *operands)
{
	insn->has_other_inputs = insn->uses_stack ||
				 (decoded->cpu_flags && decoded->cpu_flags->tested);
	for (const ZydisDecodedOperand *op = operands; op < operands + decoded->operand_count;
	     op++) {
		if (op->type == ZYDIS_OPERAND_TYPE_MEMORY) {
			insn->read |= BIT(gpr_of(op->mem.base)) | BIT(gpr_of(op->mem.index));
		} else if (op->type == ZYDIS_OPERAND_TYPE_REGISTER && insn->op != OP_CONSTANT &&
			   op->actions & ZYDIS_OPERAND_ACTION_MASK_READ) {
			insn->read |= BIT(operand_gpr(op));
			insn->has_other_inputs |= operand_gpr(op) == GPR_NONE &&
						  op->reg.value != ZYDIS_REGISTER_RFLAGS;
		}
	}
}

static int stack_change(const ZydisDecodedInstruction *decoded)
{
	if (decoded->operand_width != 64)
		return 0;
	if (decoded->meta.category == ZYDIS_CATEGORY_PUSH)
		return -(int)sizeof(u64);
	return decoded->meta.category == ZYDIS_CATEGORY_POP ? sizeof(u64) : 0;
}

bool insn_decode(struct insn *insn, const u8 *code, size_t size, u64 pc)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;
	bool has_imm = false;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, size, &decoded, operands)))
		return false;
	*insn = (struct insn){
		.pc = pc,
		.length = decoded.length,
		.address = { GPR_NONE, GPR_NONE },
		.dest = decoded.operand_count_visible ? operand_gpr(operands) : GPR_NONE,
		.source = decoded.operand_count_visible > 1 ? operand_gpr(operands + 1) : GPR_NONE,
		.stack_change = stack_change(&decoded),
		.is_narrow = decoded.operand_width < 64,
		.is_if_unequal = decoded.mnemonic == ZYDIS_MNEMONIC_JNZ,
		.is_prefetch = decoded.meta.category == ZYDIS_CATEGORY_PREFETCH,
	};
	for (unsigned int i = 0; i < decoded.operand_count; i++) {
		const ZydisDecodedOperand *operand = &operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
			read_memory(insn, &decoded, operand);
		} else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
			has_imm = true;
			insn->imm = operand->imm.value.u +
				    (operand->imm.is_relative ? pc + decoded.length : 0);
		} else if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) {
			insn->written |= BIT(operand_gpr(operand));
		}
	}
	insn->op = classify(insn, &decoded, operands, has_imm);
	insn->is_compare = decoded.mnemonic == ZYDIS_MNEMONIC_CMP && insn->dest != GPR_NONE &&
			   (has_imm || insn->source != GPR_NONE);
	note_inputs(insn, &decoded, operands);
	return true;
}

/* The one at @pc, an address in an open file. */
bool insn_read(struct insn *insn, struct dso *dso, u64 pc)
{
	u64 size = ZYDIS_MAX_INSTRUCTION_LENGTH;
	u8 *code = dso_read_code(dso, pc, &size);
	bool is_read = code && insn_decode(insn, code, size, pc);

	if (is_read)
		kernel_patch(dso, insn);
	free(code);
	return is_read;
}
