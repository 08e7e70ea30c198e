// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>
#include <stdlib.h>

#include "code/function.h"
#include "code/kernel.h"
#include "debuginfo/unwind.h"
#include "symbols/kernel.h"

#define MAX_NODES	262144
#define MAX_CODE	(4 * SZ_1M)
#define MAX_BYTES	(48 * SZ_1M)
#define SHORT_INSN	3	/* bytes: below the mean, so that the nodes seldom move */

static void decode_range(struct function *fn, size_t *room, u64 start, u64 end)
{
	u64 size = end - start;
	struct insn insn;
	u8 *code;

	if (fn->nr_nodes == MAX_NODES || size > MAX_CODE)
		return;
	code = dso_read_code(fn->info->dso, start, &size);
	if (code) {
		*room = min_u64(fn->nr_nodes + size / SHORT_INSN + 1, MAX_NODES);
		fn->nodes = ereallocarray(fn->nodes, *room, sizeof(*fn->nodes));
	}
	for (u64 pc = start; code && fn->nr_nodes < MAX_NODES; pc += insn.length) {
		if (!insn_decode(&insn, code + (pc - start), size - (pc - start), pc))
			break;
		kernel_patch(fn->info->dso, &insn);
		fn->nodes = egrow(fn->nodes, fn->nr_nodes, room, sizeof(*fn->nodes));
		fn->nodes[fn->nr_nodes++] = (struct node){ insn, NO_NODE, NO_NODE };
	}
	free(code);
}

static int by_start(const void *a, const void *b)
{
	return cmp_u64(((const struct code_range *)a)->start,
		       ((const struct code_range *)b)->start);
}

/* The nodes come out in order of address.  Only damaged ranges overlap. */
static void decode_ranges(struct function *fn, struct code_range *ranges, size_t nr)
{
	size_t room = 0;
	u64 end = 0;

	sort(ranges, nr, sizeof(*ranges), by_start);
	for (size_t i = 0; i < nr; i++) {
		if (ranges[i].start < end)
			continue;
		decode_range(fn, &room, ranges[i].start, ranges[i].end);
		end = max_u64(ranges[i].start, ranges[i].end);
	}
	fn->nodes = ereallocarray(fn->nodes, fn->nr_nodes + 1, sizeof(*fn->nodes));
}

/* The first node at or after @pc; the number of nodes if there is none. */
static u32 node_from(const struct function *fn, u64 pc)
{
	u32 low = 0, high = fn->nr_nodes;

	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (fn->nodes[middle].insn.pc < pc)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

u32 function_node_at(const struct function *fn, u64 pc)
{
	u32 node = node_from(fn, pc);

	return node < fn->nr_nodes && fn->nodes[node].insn.pc == pc ? node : NO_NODE;
}

static bool falls_through(struct dso *dso, const struct node *node, const struct node *next)
{
	if (node->insn.pc + node->insn.length != next->insn.pc)
		return false;
	if (node->insn.op == OP_CALL)
		return !node->callee.never_returns && !kernel_never_returns(dso, &node->insn);
	return node->insn.op != OP_JUMP && node->insn.op != OP_STOP;
}

/* Indirect jumps and exceptions are left out, so some nodes have no way in. */
static void link_nodes(struct function *fn)
{
	for (u32 i = 0; i < fn->nr_nodes; i++) {
		struct node *node = &fn->nodes[i];
		u32 target = node->insn.op == OP_JUMP || node->insn.op == OP_BRANCH ?
			     function_node_at(fn, node->insn.imm) : NO_NODE;

		node->follows = i && falls_through(fn->info->dso, node - 1, node);
		if (target != NO_NODE) {
			node->next_jump = fn->nodes[target].first_jump;
			fn->nodes[target].first_jump = i;
		}
	}
}

static void add_variable(struct function *fn, u32 index)
{
	const struct variable *variable = &fn->variables[index];
	u32 first = node_from(fn, variable->start), end = node_from(fn, variable->end);

	if (first >= end || fn->bytes > MAX_BYTES)
		return;
	for (u32 i = first / BUCKET_NODES; i * BUCKET_NODES < end; i++) {
		struct bucket *bucket = &fn->buckets[i];

		bucket->variables = egrow(bucket->variables, bucket->nr, &bucket->room,
					  sizeof(index));
		bucket->variables[bucket->nr++] = index;
		fn->bytes += sizeof(index);
	}
}

static void add_call(struct function *fn, const struct call *call)
{
	u32 next = node_from(fn, call->return_pc);
	struct node *node = next ? &fn->nodes[next - 1] : NULL;

	if (node && node->insn.pc + node->insn.length == call->return_pc && !node->has_callee) {
		node->callee = call->callee;
		node->callee_info = fn->info;
		node->has_callee = true;
	}
}

/* Compilers and linkers keep one copy of identical functions, and describe it as just one. */
static bool is_merged(struct dso *dso, u64 entry)
{
	const struct symbol *symbol = symtab_find(&dso->image->code, entry);

	return symbol && symbol->is_merged;
}

struct function *function_load(struct debuginfo *info, debug_ref ref)
{
	struct function *fn = emalloc(sizeof(*fn));
	struct function_info described;
	u64 entry_pc;
	u32 entry;

	info->ops->read_function(info, ref, &described);
	*fn = (struct function){ info, described.abi };
	fn->variables = ereallocarray(described.variables, described.nr_variables + 1,
				      sizeof(*fn->variables));
	entry_pc = described.nr_ranges ? described.ranges->start : 0;
	decode_ranges(fn, described.ranges, described.nr_ranges);
	entry = function_node_at(fn, entry_pc);
	if (entry != NO_NODE)
		fn->nodes[entry].is_entry = true;
	fn->is_merged = described.is_merged || is_merged(info->dso, entry_pc);
	fn->buckets = ezalloc((fn->nr_nodes / BUCKET_NODES + 1) * sizeof(*fn->buckets));
	fn->bytes = sizeof(*fn) + fn->nr_nodes * sizeof(*fn->nodes) +
		    described.nr_variables * sizeof(*fn->variables);
	for (size_t i = 0; i < described.nr_variables; i++)
		add_variable(fn, i);
	for (size_t i = 0; i < described.nr_calls; i++)
		add_call(fn, &described.calls[i]);
	link_nodes(fn);
	if (described.lacks_frame_rules)
		function_infer_frame(fn, entry);
	free(described.ranges);
	free(described.calls);
	return fn;
}

void function_free(struct function *fn)
{
	for (size_t i = 0; i <= fn->nr_nodes / BUCKET_NODES; i++)
		free(fn->buckets[i].variables);
	free(fn->buckets);
	free(fn->variables);
	free(fn->nodes);
	free(fn);
}

/* Puts a place in the frame in terms of the CFA, which pushes do not move. */
struct position function_locate(struct function *fn, u32 index, u8 base, s64 offset)
{
	struct node *node = &fn->nodes[index];
	s64 cfa_offset = 0;

	if (base != GPR_SP && base != GPR_BP)
		return (struct position){ base, offset };
	if (!node->has_cfa) {
		if (!unwind_cfa(fn->info->dso, node->insn.pc, &node->cfa_reg, &cfa_offset))
			node->cfa_reg = GPR_NONE;
		node->cfa_offset = cfa_offset;
		node->has_cfa = true;
	}
	if (base != node->cfa_reg)
		return (struct position){ base, offset };
	return (struct position){ GPR_CFA, offset - node->cfa_offset };
}

/* The place in the frame whose address the instruction at @node leaves in a register. */
static struct position exposed_by(struct function *fn, u32 node)
{
	const struct insn *insn = &fn->nodes[node].insn;

	if (insn->op == OP_SUM && insn->dest != GPR_SP)
		return function_locate(fn, node, insn->address.base, insn->address.disp);
	/* Unless it is to be the frame pointer. */
	if (insn->op == OP_COPY && node + 1 < fn->nr_nodes &&
	    function_locate(fn, node + 1, insn->dest, 0).base != GPR_CFA)
		return function_locate(fn, node, insn->source, 0);
	return (struct position){ GPR_NONE };
}

/* Can only this function's own stores change @slot?  Nothing below every address taken can. */
bool function_is_private(struct function *fn, struct position slot)
{
	for (u32 node = 0; !fn->has_lowest_exposed && node < fn->nr_nodes; node++) {
		struct position at = exposed_by(fn, node);

		if (at.base == GPR_SP)
			fn->lowest_exposed = INT64_MIN;
		else if (at.base == GPR_CFA && at.offset < fn->lowest_exposed)
			fn->lowest_exposed = at.offset;
	}
	fn->has_lowest_exposed = true;
	return slot.base == GPR_CFA && slot.offset < fn->lowest_exposed;
}

/*
 * A mask of the registers in which the instruction at @node leaves something new.
 * After a call, those are the ones that can hold its results: a compiler reads any
 * other only if it knows that the callee leaves it alone.
 */
u32 function_written(const struct function *fn, u32 node)
{
	static const u32 results[] = {
		[ABI_SYSTEM_V] = BIT(GPR_AX) | BIT(GPR_DX),
		[ABI_GO] = BIT(GPR_AX) | BIT(GPR_BX) | BIT(GPR_CX) | BIT(GPR_DI) | BIT(GPR_SI) |
			   BIT(GPR_R8) | BIT(GPR_R9) | BIT(GPR_R10) | BIT(GPR_R11),
	};
	const struct insn *insn = &fn->nodes[node].insn;

	return insn->written | (insn->op == OP_CALL ? results[fn->abi] : 0);
}

/* Where a call leads, perhaps through the GOT or a stub of the PLT; 0 if that is unknown. */
static u64 call_target(struct dso *dso, const struct insn *call)
{
	struct insn stub;

	if (dso_is_in_kernel(dso))
		return call->imm;
	if (call->is_relative)
		return dso_got_target(dso, call->address.disp);
	if (!call->imm || !insn_read(&stub, dso, call->imm) ||
	    (stub.op == OP_LANDING && !insn_read(&stub, dso, stub.pc + stub.length)))
		return 0;
	return stub.op == OP_JUMP && stub.is_relative ? dso_got_target(dso, stub.address.disp) :
							(u64)call->imm;
}

/*
 * The type that the call at @index returns, or NULL.  Only optimised C and C++
 * describe their calls, so otherwise this asks the function at the target.
 */
const struct type *function_call_result(struct function *fn, u32 index)
{
	struct node *node = &fn->nodes[index];
	u64 target = node->has_callee ? 0 : call_target(fn->info->dso, &node->insn);
	struct debuginfo *info = target ? dso_debuginfo(dso_defining(fn->info->dso, &target)) :
					  NULL;
	debug_ref callee;

	if (info && !is_merged(info->dso, target)) {
		callee = info->ops->find_function(info, target);
		if (callee)
			node->callee = info->ops->read_callee(info, callee);
		node->callee_info = info;
	}
	node->has_callee = true;
	return debuginfo_type(node->callee_info, node->callee.result);
}

const struct variable *function_next_variable(const struct function *fn, u32 node, size_t *pos)
{
	const struct bucket *bucket = &fn->buckets[node / BUCKET_NODES];
	u64 pc = fn->nodes[node].insn.pc;

	while (*pos < bucket->nr) {
		const struct variable *variable = &fn->variables[bucket->variables[(*pos)++]];

		if (pc >= variable->start && pc < variable->end)
			return variable;
	}
	return NULL;
}
