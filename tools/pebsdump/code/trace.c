// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the type behind an address, from the code alone.
 *
 * Optimised code keeps many pointers in registers that no variable describes.
 * So we follow the register backwards, along every way that control can come:
 * through copies, sums and spills, until a variable describes it, or it is
 * loaded from a member whose type we can find in turn, or a call returns it.
 * Every way must give the same answer.
 */
#include <stdlib.h>

#include "code/kernel.h"
#include "code/object.h"

#define MAX_STEPS	4096	/* for one sampled instruction */
#define MAX_NESTING	8
#define MAX_REFINING	32	/* steps taken in search of an enclosing type */
#define MAX_AHEAD	32	/* steps taken in search of a pointer's variable */
#define MAX_ROUNDS	3

/* Below this, a displacement is not the address of a variable. */
#define MIN_ABSOLUTE	0x10000

#define MAX_ERRNO	4095

struct tracer {
	struct function *fn;
	unsigned int steps;
	unsigned int nesting;
	bool wants_holder;	/* pass over variables that point to a mere scalar */
	u32 open[MAX_NESTING];	/* the nodes whose addresses are being traced */
};

/* The access is at @reach from the pointer that @holder has before @node. */
struct lead {
	u32 node;
	bool in_slot;		/* @holder is a stack slot, not a register */
	struct position holder;
	struct reach reach;
};

struct visit {
	struct hash_key key;
	s64 offset;
};

struct search {
	struct tracer *tracer;
	struct lead *leads;
	size_t nr_leads, room;
	struct hash visits;
	u64 loop_stride;	/* how far apart two ways left the pointer */
	struct finding result;
	bool failed;
};

static struct finding trace_address(struct tracer *tracer, u32 node, struct reach reach);

static bool is_frame(u8 base)
{
	return base == GPR_CFA || base == GPR_SP;
}

static struct finding fit_pointee(const struct finding *pointer, struct reach reach)
{
	return object_fit_target(pointer->type ? path_target(pointer->type, pointer->reach) : NULL,
				 reach);
}

static struct finding fit_global(struct function *fn, struct reach reach)
{
	struct object object = {};
	u64 offset = 0;

	/* Small numbers are not the kernel's per-CPU variables, though those may count from 0. */
	if (dso_is_in_kernel(fn->info->dso) && reach.offset >= 0 && !reach.is_per_cpu)
		return (struct finding){};
	object.type = dso_global(fn->info->dso, reach.offset, &offset);
	if (!object.type)
		return (struct finding){};
	object.start.offset = reach.offset - offset;
	object.end = object.type->size;
	return object_fit(&object, reach);
}

/* What the variables say, before @node, of the memory at @reach from @base. */
static struct finding view(struct function *fn, u32 node, u8 base, struct reach reach)
{
	const struct variable *variable;
	struct finding best = {}, found;
	struct object object;

	for_each_variable(variable, fn, node) {
		/* A pointer into the frame says nothing of the rest of the frame. */
		if (function_locate(fn, node, variable->base, 0).base != base ||
		    (is_frame(base) && !variable->in_memory) ||
		    !object_of(fn, node, variable, &object))
			continue;
		found = object_fit(&object, reach);
		finding_add_view(&best, &found);
	}
	return best;
}

static struct finding view_lead(struct function *fn, const struct lead *lead)
{
	struct reach slot = { lead->holder.offset, 0, sizeof(u64) };
	struct finding pointer;

	if (!lead->in_slot)
		return view(fn, lead->node, lead->holder.base, lead->reach);
	pointer = view(fn, lead->node, lead->holder.base, slot);
	return fit_pointee(&pointer, lead->reach);
}

static void add_lead(struct search *search, struct lead lead)
{
	search->leads = egrow(search->leads, search->nr_leads, &search->room, sizeof(lead));
	search->leads[search->nr_leads++] = lead;
}

static void follow_register(struct search *search, struct lead lead, u8 reg)
{
	lead.in_slot = false;
	lead.holder = (struct position){ reg };
	add_lead(search, lead);
}

/* One way has ended.  If the ways differ, only what they share is certain. */
static void conclude(struct search *search, struct finding found)
{
	struct finding *result = &search->result;

	if (found.type && (!result->type || finding_encloses(result, &found)))
		*result = found;
	else if (!found.type || !finding_encloses(&found, result))
		search->failed = true;
}

static bool is_open(const struct tracer *tracer, u32 node)
{
	for (unsigned int i = 0; i < tracer->nesting; i++)
		if (tracer->open[i] == node)
			return true;
	return false;
}

static struct position accessed(struct function *fn, u32 node)
{
	const struct address *address = &fn->nodes[node].insn.address;

	return function_locate(fn, node, address->base, address->disp);
}

static struct reach with_index(struct function *fn, u32 node, u8 reg, int scale,
			       struct reach reach)
{
	s64 addend;
	u64 step;

	if (reg == GPR_NONE)
		return reach;
	step = abs(scale) * stride_of(fn, node, reg);
	reach.stride = gcd(reach.stride, step);
	reach.steps[1] = reach.steps[0];
	reach.steps[0] = step;
	/* No member is at a negative offset, so such an addend is the program's own. */
	addend = scale * addend_of(fn, node, reg);
	if (addend > 0)
		reach.offset += addend;
	return reach;
}

static void cross_load(struct search *search, struct lead lead)
{
	struct tracer *tracer = search->tracer;
	struct position from = accessed(tracer->fn, lead.node);
	struct finding pointer;

	if (is_frame(from.base) && tracer->fn->nodes[lead.node].insn.address.index == GPR_NONE) {
		lead.in_slot = true;
		lead.holder = from;
		add_lead(search, lead);
	} else if (!is_open(tracer, lead.node)) {
		/* If it is open, this is p = p->next, and the other ways decide. */
		pointer = trace_address(tracer, lead.node, (struct reach){ 0, 0, sizeof(u64) });
		conclude(search, fit_pointee(&pointer, lead.reach));
	}
}

static void cross_sum(struct search *search, struct lead lead)
{
	struct function *fn = search->tracer->fn;
	const struct address *sum = &fn->nodes[lead.node].insn.address;

	if (sum->index != GPR_NONE || sum->base == GPR_NONE ||
	    holds_cpu_offset(fn, lead.node, sum->base) ||
	    is_frame(accessed(fn, lead.node).base)) {
		/* If it is open, this is p += n, and n has been allowed for. */
		if (!is_open(search->tracer, lead.node))
			conclude(search, trace_address(search->tracer, lead.node, lead.reach));
		return;
	}
	lead.reach.offset += sum->disp;
	follow_register(search, lead, sum->base);
}

/*
 * Unoptimised code describes an argument or a result only at its home in the
 * frame, and may go on using the register, or another copy.  So look along the
 * straight line from @lead for where the register is stored.
 */
static struct finding view_ahead(struct function *fn, struct lead lead)
{
	u32 end = min_u64(lead.node + MAX_AHEAD, fn->nr_nodes - 1);
	u32 holders = lead.in_slot ? 0 : BIT(lead.holder.base);
	struct finding found = {};

	lead.in_slot = true;
	while (holders && !found.type && lead.node < end && fn->nodes[lead.node + 1].follows) {
		u32 node = lead.node++;
		const struct insn *insn = &fn->nodes[node].insn;
		bool is_source = holders & BIT(insn->source);

		if (insn->op == OP_CALL || insn->op == OP_BRANCH)
			break;
		holders &= ~insn->written;
		if (is_source && insn->op == OP_COPY)
			holders |= BIT(insn->dest);
		if (!is_source || insn->op != OP_STORE || insn->address.index != GPR_NONE)
			continue;
		lead.holder = accessed(fn, node);
		if (is_frame(lead.holder.base))
			found = view_lead(fn, &lead);
	}
	return found;
}

/* A result of two words comes in two registers. */
static void cross_call(struct search *search, struct lead lead)
{
	struct function *fn = search->tracer->fn;
	u8 second = fn->abi == ABI_GO ? GPR_BX : GPR_DX;
	struct finding returned = {}, found;

	if (lead.holder.base == GPR_AX || lead.holder.base == second)
		returned.type = function_call_result(fn, lead.node);
	if (returned.type && returned.type->size > 2 * sizeof(u64))
		returned.type = NULL;
	returned.reach.offset = lead.holder.base == second ? sizeof(u64) : 0;
	found = fit_pointee(&returned, lead.reach);
	lead.node++;
	conclude(search, found.type ? found : view_ahead(fn, lead));
}

static void cross_for_slot(struct search *search, struct lead lead)
{
	struct function *fn = search->tracer->fn;
	const struct insn *insn = &fn->nodes[lead.node].insn;
	struct position at = { GPR_NONE };
	s64 distance;

	/* A slot whose address is taken may be written by anything. */
	if (insn->stores || insn->op == OP_SUM)
		at = accessed(fn, lead.node);
	distance = lead.holder.offset - at.offset;
	if (at.base == lead.holder.base && distance > -8 && distance < (insn->size ?: 1)) {
		if (insn->op == OP_STORE && !distance && insn->address.index == GPR_NONE)
			follow_register(search, lead, insn->source);
		else
			search->failed = true;
	} else if (insn->op == OP_CALL ? fn->abi == ABI_GO :
		   lead.holder.base == GPR_SP && insn->written & BIT(GPR_SP)) {
		/* Go passes results in the caller's frame too. */
		search->failed = true;
	} else {
		add_lead(search, lead);
	}
}

/* The way on which the pointer is NULL, or in the kernel an error, does not get here. */
static void cross_constant(struct search *search, struct lead lead, s64 value)
{
	struct function *fn = search->tracer->fn;

	if (!value || (dso_is_in_kernel(fn->info->dso) && value < 0 && value >= -MAX_ERRNO))
		return;
	lead.reach.offset += value;
	conclude(search, (u64)value >> 47 && !is_kernel_address(value) ? (struct finding){} :
			 fit_global(fn, lead.reach));
}

static void cross_add_loaded(struct search *search, struct lead lead)
{
	struct function *fn = search->tracer->fn;

	if (loads_cpu_offset(fn, lead.node)) {
		lead.reach.is_per_cpu = true;
		add_lead(search, lead);
		return;
	}
	/* The register held an index, and the pointer is what was added to it. */
	if (!holds_cpu_offset(fn, lead.node, lead.holder.base))
		lead.reach = with_index(fn, lead.node, lead.holder.base, 1, lead.reach);
	cross_load(search, lead);
}

/* Take @lead from after the instruction at @node to before it. */
static void cross(struct search *search, struct lead lead, u32 node)
{
	struct function *fn = search->tracer->fn;
	const struct insn *insn = &fn->nodes[node].insn;
	u8 reg = lead.holder.base;

	lead.node = node;
	if (lead.in_slot) {
		cross_for_slot(search, lead);
	} else if (!(function_written(fn, node) & BIT(reg))) {
		add_lead(search, lead);
	} else if (insn->op == OP_CALL) {
		cross_call(search, lead);
	} else if (insn->op == OP_CONSTANT) {
		cross_constant(search, lead, insn->imm);
	} else if (insn->op == OP_COPY || insn->op == OP_SELECT) {
		if (insn->op == OP_SELECT)
			add_lead(search, lead);
		follow_register(search, lead, insn->source);
	} else if (insn->op == OP_LOAD) {
		cross_load(search, lead);
	} else if (insn->op == OP_ADD_LOADED) {
		cross_add_loaded(search, lead);
	} else if (insn->op == OP_SUM && !insn->is_narrow) {
		cross_sum(search, lead);
	} else {
		search->failed = true;
	}
}

/*
 * An inlined method sees only its own object, as in s->count.fetch_add().  Go
 * back along the straight line for the one that contains it.
 */
static struct finding refine(struct tracer *tracer, struct lead lead, struct finding best)
{
	struct function *fn = tracer->fn;

	for (int i = 0; i < MAX_REFINING && !lead.in_slot; i++) {
		const struct node *node = &fn->nodes[lead.node];
		struct finding found;

		if (!node->follows || node->first_jump != NO_NODE)
			break;
		node--;
		lead.node--;
		if (node->insn.op == OP_CALL)
			break;
		if (node->insn.written & BIT(lead.holder.base)) {
			if (node->insn.op == OP_COPY) {
				lead.holder.base = node->insn.source;
			} else if (node->insn.op == OP_SUM &&
				   node->insn.address.index == GPR_NONE) {
				lead.holder.base = node->insn.address.base;
				lead.reach.offset += node->insn.address.disp;
			} else {
				break;
			}
		}
		found = view_lead(fn, &lead);
		if (found.type && finding_encloses(&found, &best))
			best = found;
	}
	return best;
}

static bool is_new(struct search *search, const struct lead *lead)
{
	u64 holder = (u64)lead->holder.offset << 8 | lead->holder.base << 1 | lead->in_slot;
	struct visit *visit = hash_find(&search->visits, holder, lead->node);

	if (visit) {
		search->loop_stride = gcd(search->loop_stride,
					  llabs(visit->offset - lead->reach.offset));
		return false;
	}
	visit = hash_insert(&search->visits, holder, lead->node);
	visit->offset = lead->reach.offset;
	return true;
}

/*
 * With no way in, it is padding or else the target of an indirect jump.  The kernel
 * has no jump tables.  There it is a static branch that is not taken, or the
 * handler of a fault, and the usual ways decide.
 */
static bool has_hidden_way_in(const struct function *fn, const struct node *node)
{
	return !node->follows && node->first_jump == NO_NODE && node->insn.op != OP_NOP &&
	       !dso_is_in_kernel(fn->info->dso);
}

static bool is_scalar(const struct type *type)
{
	return type->kind == TYPE_SCALAR || type->kind == TYPE_POINTER;
}

static void pursue(struct search *search, struct lead lead)
{
	struct function *fn = search->tracer->fn;
	const struct node *node = &fn->nodes[lead.node];
	struct finding found = view_lead(fn, &lead);

	if (found.type && !(search->tracer->wants_holder && is_scalar(found.type))) {
		conclude(search, refine(search->tracer, lead, found));
		return;
	}
	if (node->is_entry && !found.is_vague) {
		/* A way that never sets the slot is none: it passed a call that does not return. */
		if (!lead.in_slot || !function_is_private(fn, lead.holder))
			conclude(search, view_ahead(fn, lead));
		return;
	}
	if (found.is_vague || ++search->tracer->steps > MAX_STEPS || has_hidden_way_in(fn, node)) {
		search->failed = true;
		return;
	}
	if (node->follows)
		cross(search, lead, lead.node - 1);
	for (u32 jump = node->first_jump; jump != NO_NODE; jump = fn->nodes[jump].next_jump)
		cross(search, lead, jump);
}

/* A loop that moves the pointer shows only on the way round, so we go again. */
static struct finding trace_register(struct tracer *tracer, u32 node, u8 reg,
				     struct reach reach)
{
	for (int round = 0; round < MAX_ROUNDS; round++) {
		struct search search = { .tracer = tracer, .loop_stride = reach.stride };

		hash_init(&search.visits, sizeof(struct visit));
		add_lead(&search, (struct lead){ node, false, { reg }, reach });
		for (size_t i = 0; i < search.nr_leads; i++)
			if (is_new(&search, &search.leads[i]))
				pursue(&search, search.leads[i]);
		hash_free(&search.visits);
		free(search.leads);
		if (search.loop_stride == reach.stride)
			return search.failed ? (struct finding){} : search.result;
		reach.stride = search.loop_stride;
	}
	return (struct finding){};
}

/* The address at @node, less any register that only selects one CPU's copy of the data. */
static struct address without_cpu(const struct function *fn, u32 node, struct reach *reach)
{
	const struct insn *insn = &fn->nodes[node].insn;
	struct address address = insn->address;

	if (holds_cpu_offset(fn, node, address.base))
		address.base = GPR_NONE;
	else if (address.scale == 1 && holds_cpu_offset(fn, node, address.index))
		address.index = GPR_NONE;
	else if (!insn->is_per_cpu)
		return address;
	if (address.base == GPR_NONE && address.scale == 1)
		address = (struct address){ address.index, GPR_NONE, 0, address.disp };
	reach->is_per_cpu = true;
	return address;
}

static struct finding trace_operands(struct tracer *tracer, u32 node, struct reach reach)
{
	struct function *fn = tracer->fn;
	struct address address = without_cpu(fn, node, &reach);
	struct position at = function_locate(fn, node, address.base, address.disp);
	struct finding found;
	struct reach indexed;

	reach.offset += at.offset;
	indexed = with_index(fn, node, address.index, address.scale, reach);
	if (is_frame(at.base))
		return view(fn, node, at.base, indexed);
	if (at.base == GPR_NONE)
		return fit_global(fn, indexed);
	found = trace_register(tracer, node, at.base, indexed);
	/* Unless the index is scaled, it can as well be the pointer. */
	if (!found.type && address.index != GPR_NONE && address.scale == 1)
		found = trace_register(tracer, node, address.index,
				       with_index(fn, node, at.base, 1, reach));
	if (!found.type && (at.offset >= MIN_ABSOLUTE || is_kernel_address(at.offset)))
		found = fit_global(fn, with_index(fn, node, at.base, 1, indexed));
	return found;
}

/* What is at @reach from the address that the instruction at @node forms? */
static struct finding trace_address(struct tracer *tracer, u32 node, struct reach reach)
{
	struct finding found;

	if (tracer->nesting == MAX_NESTING || ++tracer->steps > MAX_STEPS)
		return (struct finding){};
	tracer->open[tracer->nesting++] = node;
	found = trace_operands(tracer, node, reach);
	tracer->nesting--;
	return found;
}

struct finding trace_access(struct function *fn, u32 node)
{
	struct reach reach = { 0, 0, fn->nodes[node].insn.size };
	struct tracer tracer = { .fn = fn };
	struct finding found = trace_address(&tracer, node, reach), holder;

	/* The kernel's accessors, such as READ_ONCE(), take the address of the member. */
	if (found.type && is_scalar(found.type) && dso_is_in_kernel(fn->info->dso)) {
		tracer = (struct tracer){ .fn = fn, .wants_holder = true };
		holder = trace_address(&tracer, node, reach);
		if (holder.type && finding_encloses(&holder, &found))
			found = holder;
	}
	return found.type && path_may_be_next(found.type, found.reach) ? (struct finding){} : found;
}
