// SPDX-License-Identifier: GPL-2.0
#include <endian.h>

#include "records/branches.h"

/* The third word of an entry, as the CPU writes it. */
#define LBR_CYCLES		0xffff
#define LBR_TYPE_SHIFT		56
#define LBR_TYPE		(0xfULL << LBR_TYPE_SHIFT)
#define LBR_CYCLES_VALID	BIT_ULL(60)
#define LBR_ABORT		BIT_ULL(61)
#define LBR_IN_TRANSACTION	BIT_ULL(62)
#define LBR_MISPREDICTED	BIT_ULL(63)

/* And where perf's bit fields start in it. */
enum { MISPREDICTED, PREDICTED, IN_TRANSACTION, ABORT, CYCLES, TYPE = 20, TYPE_END = 24 };

/* That of a bulk sample is only a copy of its last record's. */
static bool sample_has_it(const struct record *record)
{
	return record->event && !(record->hardware && record->hardware->is_bulk) &&
	       record->sample->rec->event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK;
}

static bool hardware_has_it(const struct record *record)
{
	return record->hardware && record->hardware->walk.layout.lbr >= 0;
}

/* Those that the record has because of a branch stack. */
fields_t branch_fields(const struct record *record)
{
	if (!sample_has_it(record) && !hardware_has_it(record))
		return 0;
	return F(BRANCHES) | (is_call_stack(record->event) ? F(CALLCHAIN) : 0);
}

/* Ice Lake leaves the bits of types 0, which would read as conditional branches. */
static enum branch_form form_of_lbr(const u8 *entry, unsigned int nr)
{
	for (; nr; nr--, entry += PEBS_LBR_SIZE)
		if (pebs_load(entry + 16) & (LBR_TYPE | LBR_CYCLES_VALID))
			return BRANCHES_OF_ARCH_LBR;
	return BRANCHES_OF_LBR;
}

/* It is empty if the record has none. */
struct branch_stack branch_stack_of(const struct record *record)
{
	const struct pebs_layout *layout;
	const u8 *entries;

	if (sample_has_it(record))
		return (struct branch_stack){ record->sample->branches, BRANCHES_OF_PERF };
	if (!hardware_has_it(record))
		return (struct branch_stack){};

	layout = &record->hardware->walk.layout;
	entries = record->hardware->record.data + layout->lbr;
	return (struct branch_stack){
		cursor_over(entries, layout->nr_lbr * PEBS_LBR_SIZE, __BYTE_ORDER == __BIG_ENDIAN),
		form_of_lbr(entries, layout->nr_lbr),
	};
}

/* A big-endian compiler lays out bit fields from the top of the word. */
static u64 bit_field(u64 word, unsigned int start, unsigned int width, bool big_endian)
{
	return word >> (big_endian ? 64 - start - width : start) & (BIT_ULL(width) - 1);
}

static void decode_flags(struct branch *branch, u64 flags, bool big_endian)
{
	branch->mispredicted = bit_field(flags, MISPREDICTED, 1, big_endian);
	branch->predicted = bit_field(flags, PREDICTED, 1, big_endian);
	branch->in_transaction = bit_field(flags, IN_TRANSACTION, 1, big_endian);
	branch->abort = bit_field(flags, ABORT, 1, big_endian);
	branch->cycles = bit_field(flags, CYCLES, TYPE - CYCLES, big_endian);
	branch->type = bit_field(flags, TYPE, TYPE_END - TYPE, big_endian);
}

/* The third word of a little-endian struct perf_branch_entry. */
u64 branch_flags(const struct branch *branch)
{
	return branch->mispredicted << MISPREDICTED | branch->predicted << PREDICTED |
	       branch->in_transaction << IN_TRANSACTION | branch->abort << ABORT |
	       branch->cycles << CYCLES | branch->type << TYPE;
}

/* The CPU has one type for all far branches, which perf has not. */
static void decode_info(struct branch *branch, u64 info, bool is_arch)
{
	static const u8 types[16] = {
		PERF_BR_COND, PERF_BR_IND, PERF_BR_UNCOND, PERF_BR_IND_CALL, PERF_BR_CALL,
		PERF_BR_RET,
	};

	branch->mispredicted = info & LBR_MISPREDICTED;
	branch->predicted = !branch->mispredicted;
	branch->in_transaction = info & LBR_IN_TRANSACTION;
	branch->abort = info & LBR_ABORT;
	branch->cycles = !is_arch || info & LBR_CYCLES_VALID ? info & LBR_CYCLES : 0;
	branch->type = is_arch ? types[(info & LBR_TYPE) >> LBR_TYPE_SHIFT] : PERF_BR_UNKNOWN;
}

/* The newest comes first.  Entries that were never filled, or were blanked, are passed over. */
bool branch_next(struct branch_stack *stack, struct branch *branch)
{
	bool swap = stack->entries.swap;
	const u8 *entry;
	u64 third;

	do {
		entry = stack->entries.left ? take(&stack->entries, PEBS_LBR_SIZE) : NULL;
		if (!entry)
			return false;
		branch->from = load64(entry, swap);
	} while (!branch->from);

	branch->to = load64(entry + 8, swap);
	third = load64(entry + 16, swap);
	if (stack->form == BRANCHES_OF_PERF)
		decode_flags(branch, third, swap != (__BYTE_ORDER == __BIG_ENDIAN));
	else
		decode_info(branch, third, stack->form == BRANCHES_OF_ARCH_LBR);
	return true;
}

/* NULL if it is not known. */
const struct name *branch_kind(unsigned int type)
{
	static const struct name kinds[] = {
		[PERF_BR_COND]		= NAME("conditional"),
		[PERF_BR_UNCOND]	= NAME("jump"),
		[PERF_BR_IND]		= NAME("indirect jump"),
		[PERF_BR_CALL]		= NAME("call"),
		[PERF_BR_IND_CALL]	= NAME("indirect call"),
		[PERF_BR_RET]		= NAME("return"),
		[PERF_BR_SYSCALL]	= NAME("system call"),
		[PERF_BR_SYSRET]	= NAME("system return"),
		[PERF_BR_COND_CALL]	= NAME("conditional call"),
		[PERF_BR_COND_RET]	= NAME("conditional return"),
		[PERF_BR_ERET]		= NAME("interrupt return"),
		[PERF_BR_IRQ]		= NAME("interrupt"),
	};

	return type && type < ARRAY_SIZE(kinds) ? &kinds[type] : NULL;
}
