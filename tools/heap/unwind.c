// SPDX-License-Identifier: GPL-2.0
/*
 * Stacks without frame pointers, at a few nanoseconds a frame.
 *
 * libgcc's unwinder interprets .eh_frame anew for each frame, which would take
 * most of the logger's time.  libunwind caches, but opens descriptors in the
 * program and replaces its exception handling.  So libgcc only finds the FDE,
 * and the rule for each return address is worked out here, once.
 */
#include <dwarf.h>
#include <stdbool.h>
#include <string.h>

#include "mark.h"
#include "unwind.h"

#define REG_BP		6
#define REG_SP		7
#define REG_IP		16
#define REG_NONE	(~0U)
#define CACHE_BITS	14
#define MAX_FRAME	0x100000L
#define MAX_STATES	4

struct eh_bases {
	void *text, *data, *function;
};

const __u8 *_Unwind_Find_FDE(void *pc, struct eh_bases *bases);

/* A row of the CFI table, for the registers that matter here. */
struct row {
	unsigned int cfa_reg;
	long cfa_offset;
	long bp_offset;		/* from the CFA; 0 if the register is unchanged */
	bool lost;		/* a rule that we cannot follow, or the last frame */
};

struct program {
	const __u8 *pos, *end;
	__u64 pc, target;
	long code_align, data_align;
	struct row row, initial, saved[MAX_STATES];
	unsigned int nr_saved;
};

/* One word, so that threads can share the cache without a lock. */
union rule {
	__u64 word;
	struct {
		__u64 tag : 48 - CACHE_BITS;
		__u64 cfa_words : 18;	/* 0 ends the stack */
		__u64 bp_words : 11;
		__u64 from_bp : 1;
	};
};

static __u64 cache[1 << CACHE_BITS];

static long leb128(struct program *p, bool is_signed)
{
	unsigned long value = 0;
	unsigned int shift = 0;
	__u8 byte;

	do {
		byte = *p->pos++;
		value |= (byte & 0x7fUL) << shift;
		shift += 7;
	} while (byte & 0x80 && shift < 63);
	return is_signed && byte & 0x40 ? value | ~0UL << shift : value;
}

static __u32 fixed(struct program *p, size_t size)
{
	__u32 value = 0;

	memcpy(&value, p->pos, size);
	p->pos += size;
	return value;
}

static void skip_block(struct program *p)
{
	long size = leb128(p, false);

	p->pos += size;
}

static void set_saved(struct program *p, long reg, long offset)
{
	if (reg == REG_BP)
		p->row.bp_offset = offset;
	if (reg == REG_IP)
		p->row.lost = offset != -8;
}

static void restore(struct program *p, long reg)
{
	if (reg == REG_BP)
		p->row.bp_offset = p->initial.bp_offset;
}

static void give_up_on(struct program *p, long reg)
{
	p->row.lost |= reg == REG_BP || reg == REG_IP;
}

/* Returns false for an instruction that we do not know. */
static bool step_extended(struct program *p, __u8 op)
{
	long reg;

	switch (op) {
	case DW_CFA_nop:
		break;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		p->pc += fixed(p, 1 << (op - DW_CFA_advance_loc1)) * p->code_align;
		break;
	case DW_CFA_def_cfa:
		p->row.cfa_reg = leb128(p, false);
		p->row.cfa_offset = leb128(p, false);
		break;
	case DW_CFA_def_cfa_register:
		p->row.cfa_reg = leb128(p, false);
		break;
	case DW_CFA_def_cfa_offset:
		p->row.cfa_offset = leb128(p, false);
		break;
	case DW_CFA_def_cfa_expression:
		p->row.cfa_reg = REG_NONE;
		skip_block(p);
		break;
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		reg = leb128(p, false);
		set_saved(p, reg, leb128(p, op == DW_CFA_offset_extended_sf) *
				  p->data_align);
		break;
	case DW_CFA_restore_extended:
	case DW_CFA_same_value:
		restore(p, leb128(p, false));
		break;
	case DW_CFA_undefined:
		give_up_on(p, leb128(p, false));
		break;
	case DW_CFA_register:
		give_up_on(p, leb128(p, false));
		leb128(p, false);
		break;
	case DW_CFA_expression:
	case DW_CFA_val_expression:
		give_up_on(p, leb128(p, false));
		skip_block(p);
		break;
	case DW_CFA_remember_state:
		if (p->nr_saved == MAX_STATES)
			return false;
		p->saved[p->nr_saved++] = p->row;
		break;
	case DW_CFA_restore_state:
		if (!p->nr_saved)
			return false;
		p->row = p->saved[--p->nr_saved];
		break;
	case DW_CFA_GNU_args_size:
		leb128(p, false);
		break;
	default:
		return false;
	}
	return true;
}

static bool run(struct program *p)
{
	while (p->pos < p->end && p->pc <= p->target) {
		__u8 op = *p->pos++, operand = op & 0x3f;

		if (op - operand == DW_CFA_advance_loc)
			p->pc += operand * p->code_align;
		else if (op - operand == DW_CFA_offset)
			set_saved(p, operand, leb128(p, false) * p->data_align);
		else if (op - operand == DW_CFA_restore)
			restore(p, operand);
		else if (!step_extended(p, op))
			return false;
	}
	return true;
}

static void open_entry(struct program *p, const __u8 *entry)
{
	__u32 length;

	p->pos = entry;
	length = fixed(p, 4);
	p->end = p->pos + length;
}

static size_t encoded_size(__u8 encoding)
{
	return (encoding & 7) == DW_EH_PE_udata4 ? 4 : 8;
}

/* Returns the size of an address in this CIE's FDEs, or 0 if it is unusual. */
static size_t read_cie(struct program *p, const __u8 *cie)
{
	const __u8 *data;
	const char *letter;

	open_entry(p, cie);
	p->pos += 4 + 1;		/* the ID and the version */
	letter = (const char *)p->pos;
	if (*letter != 'z' || strchr(letter, 'S'))
		return 0;
	p->pos += strlen(letter) + 1;
	p->code_align = leb128(p, false);
	p->data_align = leb128(p, true);
	p->pos++;			/* the return address's column */
	data = p->pos + 1;
	skip_block(p);
	while (*++letter == 'P' || *letter == 'L')
		data += 1 + (*letter == 'P' ? encoded_size(*data) : 0);
	return *letter == 'R' ? encoded_size(*data) : 0;
}

static bool find_row(__u64 pc, struct row *row)
{
	struct program p = { .target = pc, .row.cfa_reg = REG_NONE };
	struct eh_bases bases;
	const __u8 *fde = _Unwind_Find_FDE((void *)pc, &bases);
	size_t address_size;
	__u32 to_cie;

	if (!fde)
		return false;
	memcpy(&to_cie, fde + 4, sizeof(to_cie));
	address_size = read_cie(&p, fde + 4 - to_cie);
	if (!address_size || !run(&p))
		return false;
	p.initial = p.row;
	p.pc = (__u64)bases.function;
	open_entry(&p, fde);
	p.pos += 4 + 2 * address_size;
	skip_block(&p);
	if (!run(&p))
		return false;
	*row = p.row;
	return !row->lost;
}

/* Replaces the address in @word by its rule. */
static void make_rule(void *word)
{
	__u64 pc = *(__u64 *)word;
	union rule rule = { 0 };
	struct row row;

	rule.tag = pc >> CACHE_BITS;
	if (find_row(pc, &row) &&
	    (row.cfa_reg == REG_SP || row.cfa_reg == REG_BP) &&
	    row.cfa_offset > 0 && row.cfa_offset < MAX_FRAME &&
	    row.bp_offset <= 0 && row.bp_offset > -8 * 2048) {
		rule.cfa_words = row.cfa_offset / 8;
		rule.bp_words = -row.bp_offset / 8;
		rule.from_bp = row.cfa_reg == REG_BP;
	}
	*(__u64 *)word = rule.word;
}

static union rule find_rule(__u64 pc)
{
	__u64 *slot = &cache[pc % (1 << CACHE_BITS)], word;
	union rule rule = { __atomic_load_n(slot, __ATOMIC_RELAXED) };

	if (rule.tag == pc >> CACHE_BITS)
		return rule;
	word = pc;
	call_marked(make_rule, &word);
	__atomic_store_n(slot, word, __ATOMIC_RELAXED);
	return (union rule){ word };
}

void unwind_forget(void)
{
	for (unsigned int i = 0; i < 1 << CACHE_BITS; i++)
		__atomic_store_n(&cache[i], 0, __ATOMIC_RELAXED);
}

__attribute((noinline)) unsigned int unwind(__u64 *frames, unsigned int room)
{
	/* Asking for its address gives this function a frame pointer. */
	const __u64 *frame = __builtin_frame_address(0);
	const __u64 *sp = frame + 2, *bp = (const __u64 *)frame[0], *cfa;
	unsigned int nr = 0;

	while (nr < room && sp[-1]) {
		__u64 ip = sp[-1];
		union rule rule = find_rule(ip - 1);

		if (ip < (__u64)__ehdr_start || ip >= (__u64)__etext)
			frames[nr++] = ip;
		cfa = (rule.from_bp ? bp : sp) + rule.cfa_words;
		if (cfa <= sp || cfa - sp > MAX_FRAME / 8)
			break;
		if (rule.bp_words)
			bp = (const __u64 *)*(cfa - rule.bp_words);
		sp = cfa;
	}
	return nr;
}
