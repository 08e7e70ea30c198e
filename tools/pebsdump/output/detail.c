// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/registers.h"
#include "output/detail.h"
#include "records/chain.h"
#include "records/trace.h"

static void describe_branch(const struct branch *branch, struct tree *tree)
{
	tree_open_object(tree, NULL);
	tree_number(tree, "from", KIND_HEX, branch->from);
	tree_number(tree, "to", KIND_HEX, branch->to);
	tree_number(tree, "mispredicted", KIND_BOOL, branch->mispredicted);
	if (branch_kind(branch->type))
		tree_name(tree, "kind", branch_kind(branch->type));
	if (branch->cycles)
		tree_number(tree, "cycles", KIND_DEC, branch->cycles);
	if (branch->in_transaction)
		tree_number(tree, "in_transaction", KIND_BOOL, true);
	if (branch->abort)
		tree_number(tree, "abort", KIND_BOOL, true);
	tree_close(tree);
}

static void describe_branches(const struct record *record, struct tree *tree)
{
	struct branch_stack stack = branch_stack_of(record);
	struct branch branch;

	tree_open_list(tree, NULL);
	while (branch_next(&stack, &branch))
		describe_branch(&branch, tree);
	tree_close(tree);
}

/* Registers of other architectures go by perf's numbers for them. */
static void describe_regs(const struct sample_regs *regs, bool is_x86,
			  struct tree *tree)
{
	static const char *const x86_others[PERF_R8] = {
		[PERF_IP] = "ip", "flags", "cs", "ss", "ds", "es", "fs", "gs",
	};
	struct cursor c = regs->values;
	char key[NUMBER_ROOM];

	tree_open_object(tree, NULL);
	for (u64 mask = regs->mask; c.left; mask &= mask - 1) {
		unsigned int reg = __builtin_ctzll(mask);

		if (is_x86 && gpr_by_perf(reg) != GPR_NONE)
			stpcpy(key, gpr_name(gpr_by_perf(reg)));
		else if (is_x86 && reg < PERF_R8)
			stpcpy(key, x86_others[reg]);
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
	struct cursor counts = record->sample->counts;
	u64 format = record->event->attr.read_format;
	struct sample_count count;

	tree_open_list(tree, NULL);
	while (sample_next_count(&counts, format, &count)) {
		const struct event_id *id = events_find_id(record->file->events, count.id);

		tree_open_object(tree, NULL);
		if (id && format & PERF_FORMAT_ID) {
			struct name name = name_of(id->event->name);

			tree_name(tree, "event", &name);
		}
		tree_number(tree, "value", KIND_DEC, count.value);
		tree_close(tree);
	}
	tree_close(tree);
}

static void describe_trace_field(const struct tep_format_field *field, struct cursor c,
				 struct tree *tree)
{
	unsigned int spare = 64 - 8 * c.left;
	u64 n;

	if (trace_is_string(field)) {
		struct name text = name_bounded((const char *)c.pos, c.left);

		tree_name(tree, field->name, &text);
	} else if (!trace_number(field, c, &n)) {
		tree_bytes(tree, field->name, c.pos, c.left);
	} else if (field->flags & TEP_FIELD_IS_SIGNED && !(field->flags & TEP_FIELD_IS_POINTER)) {
		tree_number(tree, field->name, KIND_SIGNED, (s64)(n << spare) >> spare);
	} else {
		/* A field as wide as an address may be one, and keeps one type. */
		tree_number(tree, field->name, c.left == 8 ? KIND_HEX : KIND_DEC, n);
	}
}

static void describe_trace(struct tracepoint *tracepoint, struct cursor raw, struct tree *tree)
{
	const struct tep_format_field *field;

	tree_open_object(tree, NULL);
	for (field = trace_fields(tracepoint); field; field = field->next) {
		struct cursor c = trace_locate(field, raw);

		if (!c.overrun)
			describe_trace_field(field, c, tree);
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

static void describe_inlined(const struct record *record, struct tree *tree)
{
	struct source_frame frames[MAX_SOURCE_FRAMES];
	size_t nr = place_frames(record->code, frames);

	tree_open_list(tree, NULL);
	for (const struct source_frame *frame = frames; frame + 1 < frames + nr; frame++) {
		tree_open_object(tree, NULL);
		if (frame->function)
			tree_name(tree, "symbol", frame->function);
		if (frame[1].file) {
			tree_name(tree, "call_file", frame[1].file);
			tree_number(tree, "call_line", KIND_DEC, frame[1].line);
		}
		tree_close(tree);
	}
	tree_close(tree);
}

static void describe_callchain(const struct record *record, struct tree *tree)
{
	struct chain chain = chain_start(record);
	const struct place *place;
	u64 ip;

	tree_open_list(tree, NULL);
	while ((place = chain_next(&chain, &ip))) {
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
	return FIELD_BIT(field) & (F(WARNINGS) | F(XMM) | F(COUNTERS) | F(BYTES));
}

/* Write a field of KIND_TREE, which the record must have. */
void record_describe(const struct record *record, enum field field,
		     struct tree *tree)
{
	const struct sample *sample = record->sample;

	if (is_from_hardware(record, field)) {
		hardware_describe(record->hardware, field, tree);
		return;
	}
	switch (field) {
	case FIELD_TSX:
		describe_tsx(record->value[FIELD_TRANSACTION].n, tree);
		break;
	case FIELD_TRACE:
		describe_trace(record->event->tracepoint, sample->raw, tree);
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
		describe_branches(record, tree);
		break;
	case FIELD_INLINED:
		describe_inlined(record, tree);
		break;
	case FIELD_CALLCHAIN:
		describe_callchain(record, tree);
		break;
	default:
		tree_bytes(tree, NULL, sample->rec->data, sample->rec->size);
	}
}
