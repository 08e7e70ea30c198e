// SPDX-License-Identifier: GPL-2.0
/*
 * The code of each sampled instruction is studied once, which gives a plan.
 * Each sample's address and registers then check the plan's answer, and can
 * find one where the code alone gave none.
 */
#include <stdlib.h>

#include "code/object.h"
#include "code/types.h"

/* Past these, what was worked out is dropped, and worked out again if need be. */
#define FUNCTION_BYTES	(128 * SZ_1M)
#define MAX_PLANS	65536

#define MAX_OBJECTS	32

/* Allocators do not always honour more. */
#define SURE_ALIGN	8

/**
 * struct plan - what the code says of one instruction
 * @key:	its address
 * @insn:	the instruction; its length is 0 if it could not be found
 * @is_studied:	the rest has been worked out
 * @is_described: it is in a function that has debug information
 * @member:	the answer, or NULL
 * @phase:	what is to be taken from the data address before checking...
 * @align:	...that it is a multiple of this
 * @in_frame:	it addresses the stack frame
 * @objects:	those that the registers lead to, to be tried by address
 * @nr_objects:	their number
 */
struct plan {
	struct hash_key key;
	struct insn insn;
	bool is_studied, is_described;
	const struct member *member;
	u32 phase, align;
	bool in_frame;
	struct object *objects;
	size_t nr_objects;
};

struct known_function {
	struct hash_key key;
	struct function *fn;
};

#define GLOBAL_CACHE_BITS	11

/* No variable is at address 0, so a zeroed entry is right. */
struct known_global {
	u64 vaddr;
	const struct member *member;
	u32 size;
};

struct types {
	struct dso *dso;
	struct debuginfo *info;		/* NULL if the file has none */
	bool has_code;			/* that we can decode */
	struct hash members, plans, functions;
	struct known_global *globals;	/* a cache; NULL until it is needed */
	size_t function_bytes;
	bool has_changed;
};

static const struct type stack_type = { .name = NAME("(stack)") };
static const struct type canary_type = { .name = NAME("(stack canary)") };
static const struct member stack_slot = { &stack_type, NAME(""), .id = 1 };
static const struct member canary = { &canary_type, NAME(""), .id = 2 };

static void drop_functions(struct types *types)
{
	struct known_function *known;

	hash_for_each(&types->functions, known)
		function_free(known->fn);
	hash_free(&types->functions);
	hash_init(&types->functions, sizeof(*known));
	types->function_bytes = 0;
}

static void drop_plans(struct types *types)
{
	struct plan *plan;

	hash_for_each(&types->plans, plan)
		free(plan->objects);
	hash_free(&types->plans);
	hash_init(&types->plans, sizeof(*plan));
}

static void release(void *state)
{
	struct types *types = state;

	drop_functions(types);
	drop_plans(types);
	hash_free(&types->functions);
	hash_free(&types->plans);
	member_table_free(&types->members);
	free(types->globals);
	free(types);
}

/* The kernel's debug information is too large to index. */
struct types *types_attach(struct dso *dso)
{
	struct types *types;

	dso->types.is_known = dso->image || dso->kind != DSO_FILE;
	if (dso->kind != DSO_FILE || !dso->image || !dso->image->file.elf)
		return NULL;
	types = emalloc(sizeof(*types));
	*types = (struct types){
		dso, dso_debuginfo(dso), elffile_is_x86_64(dso->image->file.elf)
	};
	member_table_init(&types->members);
	hash_init(&types->plans, sizeof(struct plan));
	hash_init(&types->functions, sizeof(struct known_function));
	dso->types = (struct attachment){ types, release, true };
	return types;
}

/* Call this after reading debug information.  Once its file has changed, no answer is given. */
static void check_file(struct types *types)
{
	types->has_changed |= !dso_debuginfo(types->dso);
}

static const struct member *member_of(struct types *types, const struct finding *found)
{
	size_t nr = types->members.nr;
	const struct member *member;

	if (!found->type)
		return NULL;
	member = member_table_get(&types->members, found->type, found->reach);
	if (types->members.nr != nr)
		check_file(types);
	return types->has_changed ? NULL : member;
}

static const struct member *find_global(struct types *types, u64 vaddr, u32 size)
{
	struct finding found = { .reach = { .size = size, .is_complete = true } };
	const struct member *member;
	u64 offset = 0;

	found.type = types->info ? debuginfo_global(types->info, vaddr, &offset) : NULL;
	found.reach.offset = offset;
	member = member_of(types, &found);
	/* memcpy() and its like can start in the middle of one member and end in another. */
	found.reach.size = 0;
	return member ?: member_of(types, &found);
}

const struct member *types_find_global(struct types *types, u64 vaddr, u32 size)
{
	struct known_global *known;

	if (unlikely(!types->globals))
		types->globals = ezalloc(sizeof(*known) << GLOBAL_CACHE_BITS);
	known = &types->globals[hash_small(vaddr + ((u64)size << 32), GLOBAL_CACHE_BITS)];
	if (known->vaddr != vaddr || known->size != size)
		*known = (struct known_global){ vaddr, find_global(types, vaddr, size), size };
	return types->has_changed ? NULL : known->member;
}

static struct function *function_at(struct types *types, u64 pc)
{
	debug_ref ref = types->info->ops->find_function(types->info, pc);
	struct known_function *known;

	if (!ref)
		return NULL;
	known = hash_find(&types->functions, ref, 0);
	if (!known) {
		if (types->function_bytes > FUNCTION_BYTES)
			drop_functions(types);
		known = hash_insert(&types->functions, ref, 0);
		known->fn = function_load(types->info, ref);
		types->function_bytes += known->fn->bytes;
	}
	return known->fn;
}

struct function *types_function(struct types *types, u64 pc)
{
	struct function *fn = types->info && types->has_code ? function_at(types, pc) : NULL;

	check_file(types);
	return types->has_changed ? NULL : fn;
}

/* A sample has the registers after the instruction, so its own are no use. */
static void list_objects(struct plan *plan, struct function *fn, u32 node)
{
	u8 frame_reg = function_locate(fn, node, GPR_SP, 0).base == GPR_CFA ? GPR_SP : GPR_BP;
	struct position frame = function_locate(fn, node, frame_reg, 0);
	struct object objects[MAX_OBJECTS], *object = objects;
	const struct variable *variable;

	for_each_variable(variable, fn, node) {
		if (object == objects + MAX_OBJECTS ||
		    !object_of(fn, node, variable, object) ||
		    !(type_is_compound(object->type) || object->type->kind == TYPE_ARRAY))
			continue;
		if (object->start.base == GPR_CFA && frame.base == GPR_CFA) {
			object->start.base = frame_reg;
			object->start.offset -= frame.offset;
		}
		if (object->start.base < NR_GPRS && !(plan->insn.written & BIT(object->start.base)))
			object++;
	}
	plan->nr_objects = object - objects;
	if (plan->nr_objects)
		plan->objects = ememdup(objects, plan->nr_objects * sizeof(*object));
}

static void study(struct types *types, struct plan *plan)
{
	u64 pc = plan->insn.pc;
	struct function *fn = function_at(types, pc);
	u32 node = fn ? function_node_at(fn, pc) : NO_NODE;
	struct finding found = {};
	u8 base;

	if (node == NO_NODE)
		return;
	plan->is_described = true;
	base = function_locate(fn, node, plan->insn.address.base, 0).base;
	plan->in_frame = plan->insn.size && (base == GPR_CFA || base == GPR_SP);
	if (fn->is_merged)
		return;
	if (plan->insn.size)
		found = trace_access(fn, node);
	found.reach.size = plan_access_size(plan);
	plan->member = member_of(types, &found);
	if (plan->member) {
		plan->phase = found.reach.offset;
		plan->align = gcd(min_u64(found.type->align, SURE_ALIGN), found.reach.stride);
	}
	/* An index can take the access to another member than the first. */
	if (!plan->member || !plan->member->path.len || plan->insn.address.index != GPR_NONE)
		list_objects(plan, fn, node);
}

struct plan *types_plan(struct types *types, u64 pc)
{
	struct plan *plan = hash_find(&types->plans, pc, 0);

	if (likely(plan))
		return plan;
	if (types->plans.nr == MAX_PLANS)
		drop_plans(types);
	plan = hash_insert(&types->plans, pc, 0);
	plan->is_studied = !types->has_code || !insn_read(&plan->insn, types->dso, pc) ||
			   !types->info;
	return plan;
}

u32 plan_access_size(const struct plan *plan)
{
	if (plan->insn.is_masked)
		return 0;
	return plan->insn.size ?: plan->insn.uses_stack ? sizeof(u64) : 0;
}

enum match { MATCH_UNKNOWN, MATCH_YES, MATCH_NO };

/* Does the instruction's operand come to the sample's address? */
static enum match match_operand(const struct insn *insn, const struct sampled_access *access)
{
	const struct address *address = &insn->address;
	u32 needed = (BIT(address->base) | BIT(address->index)) & ~BIT(GPR_NONE);
	u64 addr = address->disp + (insn->is_relative ? access->bias : 0);

	if (needed & (insn->written | ~access->regs.known))
		return MATCH_UNKNOWN;
	if (address->base != GPR_NONE)
		addr += access->regs.value[address->base];
	if (address->index != GPR_NONE)
		addr += access->regs.value[address->index] * address->scale;
	return access->addr - addr < insn->size ? MATCH_YES : MATCH_NO;
}

/* The object that a variable puts at the sample's address. */
static const struct member *find_by_address(struct types *types, const struct plan *plan,
					    const struct sampled_access *access)
{
	struct finding best = {}, found;

	for (size_t i = 0; i < plan->nr_objects; i++) {
		const struct object *object = &plan->objects[i];
		u64 offset = access->addr - access->regs.value[object->start.base];

		if (!(access->regs.known & BIT(object->start.base)) ||
		    offset - object->start.offset >= object->type->size)
			continue;
		found = object_fit(object, (struct reach){ offset, 0, plan_access_size(plan) });
		finding_add_view(&best, &found);
	}
	return member_of(types, &best);
}

/* PUSH and CALL with a memory operand make two accesses. */
static bool is_push(const struct insn *insn, const struct sampled_access *access)
{
	return insn->uses_stack &&
	       (!insn->size || (access->regs.known & BIT(GPR_SP) &&
				access->regs.value[GPR_SP] - access->addr <= sizeof(u64)));
}

const struct member *types_find_access(struct types *types, struct plan *plan,
				       const struct sampled_access *access)
{
	const struct member *member, *seen = NULL;
	enum match match;

	if (unlikely(!plan->is_studied)) {
		plan->is_studied = true;
		study(types, plan);
		check_file(types);
	}
	member = plan->member;
	if (!plan->is_described || unlikely(types->has_changed))
		return NULL;
	if (plan->insn.is_canary)
		return &canary;
	if (is_push(&plan->insn, access))
		return &stack_slot;
	match = plan->insn.size ? match_operand(&plan->insn, access) : MATCH_UNKNOWN;
	if (match == MATCH_NO || (plan->insn.uses_stack && !(access->regs.known & BIT(GPR_SP))))
		return NULL;
	if (member && (access->addr - plan->phase) & (plan->align - 1))
		member = NULL;
	if (plan->nr_objects && access->regs.known)
		seen = find_by_address(types, plan, access);
	if (seen && (!member || !member->path.len || seen->type->id == member->type->id))
		return seen;
	return member ?: plan->in_frame ? &stack_slot : NULL;
}
