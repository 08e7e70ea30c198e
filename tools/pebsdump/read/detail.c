// SPDX-License-Identifier: GPL-2.0
/* The fields that have parts.  They are decoded only when they are printed. */
#include "read/hardware.h"
#include "read/perf_file.h"
#include "read/tracepoint.h"

void branch_describe(const struct branch *branch, struct tree *tree)
{
	tree_open_object(tree, NULL);
	tree_number(tree, "from", KIND_HEX, branch->from);
	tree_number(tree, "to", KIND_HEX, branch->to);
	tree_number(tree, "mispredicted", KIND_BOOL, branch->mispredicted);
	if (branch->cycles)
		tree_number(tree, "cycles", KIND_DEC, branch->cycles);
	if (branch->in_transaction)
		tree_number(tree, "in_transaction", KIND_BOOL, true);
	if (branch->abort)
		tree_number(tree, "abort", KIND_BOOL, true);
	tree_close(tree);
}

/* A big-endian compiler lays out bit fields from the top of the word. */
static u64 bit_field(u64 word, unsigned int start, unsigned int width,
		     bool big_endian)
{
	return word >> (big_endian ? 64 - start - width : start) &
	       (BIT_ULL(width) - 1);
}

static void describe_branches(struct cursor c, struct tree *tree)
{
	bool big_endian = c.swap != (__BYTE_ORDER == __BIG_ENDIAN);

	tree_open_list(tree, NULL);
	while (c.left) {
		u64 from = take64(&c), to = take64(&c), flags = take64(&c);
		struct branch branch = {
			.from = from,
			.to = to,
			.mispredicted = bit_field(flags, 0, 1, big_endian),
			.in_transaction = bit_field(flags, 2, 1, big_endian),
			.abort = bit_field(flags, 3, 1, big_endian),
			.cycles = bit_field(flags, 4, 16, big_endian),
		};

		branch_describe(&branch, tree);
	}
	tree_close(tree);
}

/* Registers of other architectures go by perf's numbers for them. */
static void describe_regs(const struct sample_regs *regs, bool is_x86,
			  struct tree *tree)
{
	static const char *const x86_names[] = {
		"ax", "bx", "cx", "dx", "si", "di", "bp", "sp", "ip", "flags", "cs", "ss",
		"ds", "es", "fs", "gs", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15",
	};
	struct cursor c = regs->values;
	char key[NUMBER_ROOM];

	tree_open_object(tree, NULL);
	for (u64 mask = regs->mask; c.left; mask &= mask - 1) {
		unsigned int reg = __builtin_ctzll(mask);

		if (is_x86 && reg < ARRAY_SIZE(x86_names))
			stpcpy(key, x86_names[reg]);
		else if (is_x86 && reg >= 32 && !regs->has_simd)
			stpcpy(put_dec(stpcpy(key, "xmm"), reg / 2 - 16),
			       reg % 2 ? "_high" : "_low");
		else
			*put_dec(stpcpy(key, "reg"), reg) = '\0';
		tree_number(tree, key, KIND_HEX, take64(&c));
	}
	tree_close(tree);
}

static void describe_counts(const struct record *record, struct tree *tree)
{
	u64 format = record->event->attr.read_format;
	struct cursor c = record->sample->counts;
	size_t stride = format & PERF_FORMAT_GROUP ?
				read_format_stride(format) :
				c.left;

	tree_open_list(tree, NULL);
	while (c.left) {
		const u8 *entry = take(&c, stride);
		const u8 *id_at =
			entry + stride - (format & PERF_FORMAT_LOST ? 16 : 8);
		const struct event_id *id = NULL;

		if (format & PERF_FORMAT_ID)
			id = events_find_id(&record->file->events,
					    load64(id_at, c.swap));
		tree_open_object(tree, NULL);
		if (id)
			tree_name(tree, "event", &id->event->name);
		tree_number(tree, "value", KIND_DEC, load64(entry, c.swap));
		tree_close(tree);
	}
	tree_close(tree);
}

static void describe_tsx(u64 transaction, struct tree *tree)
{
	static const char *const flags[] = {
		"hle_abort", "rtm_abort", "synchronous", "asynchronous",
		"retry", "conflict", "write_capacity", "read_capacity",
	};

	tree_open_object(tree, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (transaction & BIT_ULL(i))
			tree_number(tree, flags[i], KIND_BOOL, true);
	if (transaction >> PERF_TXN_ABORT_SHIFT)
		tree_number(tree, "abort_code", KIND_HEX,
			    transaction >> PERF_TXN_ABORT_SHIFT);
	tree_close(tree);
}

struct chain chain_start(const struct record *record)
{
	struct chain chain = { .context = record->context };

	if (record_has(record, FIELD_CALLCHAIN))
		chain.entries = record->sample->callchain;
	return chain;
}

/* Returns NULL at the end.  The result is valid until the next lookup. */
const struct place *chain_next(struct chain *chain, struct machine *machine,
			       u64 *ip)
{
	static const struct place nowhere;
	bool is_return;

	for (;;) {
		*ip = take64(&chain->entries);
		if (chain->entries.overrun || *ip == CALLCHAIN_USER_DEFERRED)
			return NULL;
		if (*ip < (u64)PERF_CONTEXT_MAX)
			break;
		chain->context.kernel = *ip == (u64)PERF_CONTEXT_KERNEL;
		chain->guest = !chain->context.kernel &&
			       *ip != (u64)PERF_CONTEXT_USER;
		chain->is_return = false;
	}
	/* A call can be the last instruction of its function. */
	is_return = chain->is_return;
	chain->is_return = true;
	return chain->guest ?
		       &nowhere :
		       resolve_code(machine, &chain->context, *ip - is_return);
}

static void describe_callchain(const struct record *record, struct tree *tree)
{
	struct chain chain = chain_start(record);
	const struct place *place;
	u64 ip;

	tree_open_list(tree, NULL);
	while ((place = chain_next(&chain, record->machine, &ip))) {
		tree_open_object(tree, NULL);
		tree_number(tree, "ip", KIND_HEX, ip);
		if (place->symbol)
			tree_name(tree, "symbol", &place->symbol->name);
		if (place->dso)
			tree_name(tree, "dso", &place->dso->path);
		tree_close(tree);
	}
	tree_close(tree);
}

static bool is_from_hardware(const struct record *record, enum field field)
{
	if (!record->hardware)
		return false;
	if (field == FIELD_REGS)
		return record->hardware->walk.layout.regs >= 0;
	if (field == FIELD_BRANCHES)
		return record->hardware->walk.layout.lbr >= 0;
	return BIT_ULL(field) & (F(WARNINGS) | F(XMM) | F(COUNTERS) | F(BYTES));
}

/* Write a field of KIND_TREE, which the record must have. */
void record_describe(const struct record *record, enum field field,
		     struct tree *tree)
{
	const struct sample *sample = record->sample;
	const struct event *event = record->event;

	if (is_from_hardware(record, field)) {
		hardware_describe(record->hardware, field, tree);
		return;
	}
	switch (field) {
	case FIELD_TSX:
		describe_tsx(record->value[FIELD_TRANSACTION].n, tree);
		break;
	case FIELD_TRACE:
		tree_open_object(tree, NULL);
		tracepoint_describe(event, sample->raw, tree);
		tree_close(tree);
		break;
	case FIELD_COUNTS:
		describe_counts(record, tree);
		break;
	case FIELD_REGS:
		describe_regs(&sample->regs, record->file->is_x86, tree);
		break;
	case FIELD_USER_REGS:
		describe_regs(&sample->user_regs, record->file->is_x86, tree);
		break;
	case FIELD_BRANCHES:
		describe_branches(sample->branches, tree);
		break;
	case FIELD_CALLCHAIN:
		describe_callchain(record, tree);
		break;
	default:
		tree_bytes(tree, NULL, sample->frame->data,
			   sample->frame->size);
	}
}
