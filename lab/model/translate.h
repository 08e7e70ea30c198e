/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The instrumentation, included by QEMU's x86 translator.  It costs one helper
 * call for each instruction; accesses and branches are noted by inline stores.
 */
#ifndef PMULAB_TRANSLATE_H
#define PMULAB_TRANSLATE_H

#define INSN_FIELD(field)	offsetof(CPUX86State, pmulab_insn.field)

enum { NOTE_LOAD = 1, NOTE_STORE = 2, NOTE_LOCK = 4 };

/* What is still to be noted for the instruction that is being translated. */
static __thread unsigned int pmulab_to_note;

static void pmulab_gen_note(size_t field, u8 value)
{
	tcg_gen_st8_i32(tcg_constant_i32(value), cpu_env, field);
}

/*
 * Must follow the translator's sigsetjmp(), so that it is rolled back with an
 * instruction that crosses a page.  EIP and the flags are kept lazily; telling
 * the helper how to work them out is cheaper than bringing them up to date.
 */
static void pmulab_gen_step(DisasContext *s)
{
	pmulab_to_note = 0;
	if (!(s->flags & HF_PMULAB_MASK))
		return;

	pmulab_to_note = NOTE_LOAD | NOTE_STORE | NOTE_LOCK;
	gen_helper_pmulab_step(cpu_env, tcg_constant_i32(s->pc - s->pc_save),
			       tcg_constant_i32(s->cc_op));
}

/* QEMU moves a vector in pieces, so only the first access of a kind counts. */
static TCGv pmulab_gen_access(TCGv address, unsigned int kinds)
{
	kinds &= pmulab_to_note;
	pmulab_to_note &= ~kinds;
	if (kinds & NOTE_LOAD) {
		tcg_gen_st_tl(address, cpu_env, INSN_FIELD(load_address));
		pmulab_gen_note(INSN_FIELD(loaded), true);
	}
	if (kinds & NOTE_STORE) {
		tcg_gen_st_tl(address, cpu_env, INSN_FIELD(store_address));
		pmulab_gen_note(INSN_FIELD(stored), true);
	}
	if (kinds & NOTE_LOCK)
		pmulab_gen_note(INSN_FIELD(locked), true);
	return address;
}

static u8 x86_ldub_code(struct CPUArchState *env, struct DisasContext *s);
static void gen_lea_modrm(struct CPUArchState *env, struct DisasContext *s, int modrm);

/* QEMU only skips the operand of a prefetch. The model needs its address. */
static void pmulab_gen_prefetch(CPUX86State *env, DisasContext *s, int modrm,
				enum pmulab_prefetch prefetch)
{
	gen_lea_modrm(env, s, modrm);
	if (!(s->flags & HF_PMULAB_MASK))
		return;

	tcg_gen_st_tl(s->A0, cpu_env, INSN_FIELD(load_address));
	pmulab_gen_note(INSN_FIELD(prefetch), prefetch);
}

static enum pmulab_branch pmulab_indirect_branch(CPUX86State *env, DisasContext *s)
{
	unsigned int operation = x86_ldub_code(env, s) >> 3 & 7;

	s->pc--;	/* leave the ModRM byte for the decoder */
	switch (operation) {
	case 2:
		return BRANCH_INDIRECT_CALL;
	case 4:
		return BRANCH_INDIRECT_JUMP;
	case 3:
	case 5:
		return BRANCH_FAR;
	default:
		return BRANCH_NONE;
	}
}

/* @opcode has just been read; two-byte opcodes are numbered from 0x100. */
static void pmulab_gen_branch(CPUX86State *env, DisasContext *s, int opcode)
{
	enum pmulab_branch branch = BRANCH_NONE;

	if (!(s->flags & HF_PMULAB_MASK))
		return;

	switch (opcode) {
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
	case 0x180 ... 0x18f:
		branch = BRANCH_CONDITIONAL;
		pmulab_gen_note(INSN_FIELD(length),
				s->pc - s->base.pc_next + (opcode < 0x100 ? 1 : 4));
		break;
	case 0xe9:
	case 0xeb:
		branch = BRANCH_JUMP;
		break;
	case 0xe8:
		branch = BRANCH_CALL;
		break;
	case 0xc2:
	case 0xc3:
		branch = BRANCH_RETURN;
		break;
	case 0xca ... 0xcf:	/* far returns, INT and IRET */
	case 0x105:		/* SYSCALL */
	case 0x107:		/* SYSRET */
		branch = BRANCH_FAR;
		break;
	case 0xff:
		branch = pmulab_indirect_branch(env, s);
		break;
	}
	if (branch)
		pmulab_gen_note(INSN_FIELD(branch), branch);
}

/*
 * The translator emits memory accesses in some seventy places.  Wrapping the
 * emitters catches them all without a patch to each.
 */
#define NOTED(emit, kinds, value, address, ...) \
	emit(value, pmulab_gen_access(address, kinds), __VA_ARGS__)
#define ATOMIC(emit, ...)	NOTED(emit, NOTE_LOAD | NOTE_STORE | NOTE_LOCK, __VA_ARGS__)

#define tcg_gen_qemu_ld_i32(...)	NOTED(tcg_gen_qemu_ld_i32, NOTE_LOAD, __VA_ARGS__)
#define tcg_gen_qemu_ld_i64(...)	NOTED(tcg_gen_qemu_ld_i64, NOTE_LOAD, __VA_ARGS__)
#define tcg_gen_qemu_st_i32(...)	NOTED(tcg_gen_qemu_st_i32, NOTE_STORE, __VA_ARGS__)
#define tcg_gen_qemu_st_i64(...)	NOTED(tcg_gen_qemu_st_i64, NOTE_STORE, __VA_ARGS__)
#define tcg_gen_atomic_add_fetch_i64(...)	ATOMIC(tcg_gen_atomic_add_fetch_i64, __VA_ARGS__)
#define tcg_gen_atomic_and_fetch_i64(...)	ATOMIC(tcg_gen_atomic_and_fetch_i64, __VA_ARGS__)
#define tcg_gen_atomic_cmpxchg_i64(...)		ATOMIC(tcg_gen_atomic_cmpxchg_i64, __VA_ARGS__)
#define tcg_gen_atomic_fetch_add_i64(...)	ATOMIC(tcg_gen_atomic_fetch_add_i64, __VA_ARGS__)
#define tcg_gen_atomic_fetch_and_i64(...)	ATOMIC(tcg_gen_atomic_fetch_and_i64, __VA_ARGS__)
#define tcg_gen_atomic_fetch_or_i64(...)	ATOMIC(tcg_gen_atomic_fetch_or_i64, __VA_ARGS__)
#define tcg_gen_atomic_fetch_xor_i64(...)	ATOMIC(tcg_gen_atomic_fetch_xor_i64, __VA_ARGS__)
#define tcg_gen_atomic_or_fetch_i64(...)	ATOMIC(tcg_gen_atomic_or_fetch_i64, __VA_ARGS__)
#define tcg_gen_atomic_xchg_i64(...)		ATOMIC(tcg_gen_atomic_xchg_i64, __VA_ARGS__)
#define tcg_gen_atomic_xor_fetch_i64(...)	ATOMIC(tcg_gen_atomic_xor_fetch_i64, __VA_ARGS__)

#endif /* PMULAB_TRANSLATE_H */
