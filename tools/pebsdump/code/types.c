// SPDX-License-Identifier: GPL-2.0
/*
 * The code of each sampled instruction is studied once, which gives a plan.
 * Each sample's address and registers then check the plan's answer, and can
 * find one where the code alone gave none.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "code/kernel.h"
#include "code/object.h"
#include "code/together.h"
#include "code/types.h"

/* Past these, what was worked out is dropped, and worked out again if need be. */
#define FUNCTION_BYTES	(128 * SZ_1M)
#define MAX_PLANS	65536

#define MAX_OBJECTS	32

/* Allocators do not always honour more. */
#define SURE_ALIGN	8

#define MAX_WINDOWS	3

/* The bytes that the objects of one register cover, counted from the address in it. */
struct window {
	s64 start;
	u32 size;
	u8 reg;
};

/**
 * struct plan - what the code says of one instruction; two cache lines
 * @insn:	the instruction; its length is 0 if it could not be found
 * @member:	the answer, or NULL
 * @phase:	what is to be taken from the data address before checking...
 * @align:	...that it is a multiple of this
 * @is_studied:	all but @insn has been worked out
 * @is_described: it is in a function that has debug information
 * @in_frame:	it addresses the stack frame
 * @has_windows: @windows cover all the objects
 * @has_written_back: the next has been worked out
 * @is_written_back: it loads what a later instruction stores to
 * @is_biased:	loading has moved the address in the instruction as it has moved the code
 * @is_unplaced: nothing tells where that address was in the capture
 * @nr_objects:	the number of @objects
 * @objects:	those that the registers lead to, to be tried by address
 * @windows:	the unused ones are empty
 */
struct plan {
	struct insn insn;
	const struct member *member;
	u32 phase, align;
	bool is_studied, is_described, in_frame, has_windows, has_written_back, is_written_back;
	bool is_biased, is_unplaced;
	u32 nr_objects;
	struct object *objects;
	struct window windows[MAX_WINDOWS];
};

struct known_plan {
	struct hash_key key;
	struct plan *plan;
};

struct known_function {
	struct hash_key key;
	struct function *fn;
};

#define GLOBAL_CACHE_BITS	11
#define SEEN_CACHE_BITS		13

/* No variable is at address 0, so a zeroed entry is right. */
struct known_global {
	u64 vaddr;
	const struct member *member;
	u32 size;
};

/* What find_by_address() gave. */
struct seen {
	u64 signature;
	const struct member *member;
};

struct types {
	struct dso *dso;
	struct debuginfo *info;		/* NULL if the file has none */
	bool has_code;			/* that we can decode */
	struct hash members, plans, functions;
	struct known_global *globals;	/* a cache; NULL until it is needed */
	struct seen *seen;		/* likewise */
	size_t function_bytes;
	size_t next_victim;		/* a slot of @plans */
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

static void free_plans(struct types *types)
{
	struct known_plan *known;

	hash_for_each(&types->plans, known) {
		free(known->plan->objects);
		free(known->plan);
	}
	hash_free(&types->plans);
}

static void release(void *state)
{
	struct types *types = state;

	drop_functions(types);
	free_plans(types);
	hash_free(&types->functions);
	member_table_free(&types->members);
	free(types->globals);
	free(types->seen);
	free(types);
}

/* Where the kernel has no symbols either, that has been said. */
static void explain_kernel(struct dso *dso)
{
	if (dso->kind == DSO_KERNEL && dso->image->code.nr && !dso_has_image(dso))
		dsos_warn(dso->dsos,
			  "the kernel's types need its code; read this as root on the recorded boot, or pass its vmlinux or vmlinuz as --vmlinux");
}

struct types *types_attach(struct dso *dso)
{
	bool may_have_types = dso->kind == DSO_FILE || dso_is_in_kernel(dso);
	const struct elffile *code;
	struct types *types;

	dso->types.is_known = dso->image || !may_have_types;
	explain_kernel(dso);
	if (!may_have_types || !dso_has_image(dso))
		return NULL;
	code = dso->image->boot ? &dso->image->boot->file : &dso->image->file;
	types = emalloc(sizeof(*types));
	*types = (struct types){ dso, dso_debuginfo(dso), elffile_is_x86_64(code->elf) };
	member_table_init(&types->members);
	hash_init(&types->plans, sizeof(struct known_plan));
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

	/* A module's variables are not where its file has them. */
	if (types->dso->kind != DSO_MODULE)
		found.type = dso_global(types->dso, vaddr, &offset);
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

const struct member *types_member_at(struct types *types, struct function *fn, u32 node)
{
	const struct insn *insn = &fn->nodes[node].insn;
	struct finding found;

	if (fn->is_merged || !insn->size)
		return NULL;
	found = trace_access(fn, node);
	found.reach.size = insn->is_masked ? 0 : insn->size;
	return member_of(types, &found);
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

/* Returns false if there are too few windows, or they are too narrow. */
static bool add_to_window(struct plan *plan, const struct object *object)
{
	s64 start = object->start.offset, end = start + (u32)object->type->size;
	struct window *window = plan->windows;

	while (window->size && window->reg != object->start.base)
		if (++window == plan->windows + MAX_WINDOWS)
			return false;
	if (window->size) {
		start = MIN(start, window->start);
		end = MAX(end, window->start + window->size);
	}
	*window = (struct window){ start, end - start, object->start.base };
	return object->type->size <= U32_MAX && end - start <= U32_MAX;
}

static noinline void study(struct types *types, struct plan *plan)
{
	u64 pc = plan->insn.pc;
	struct function *fn = function_at(types, pc);
	u32 node = fn ? function_node_at(fn, pc) : NO_NODE;
	struct finding found = {};
	u8 base;

	/* The kernel's assembly has no description, but there is no doubt about its stack. */
	plan->is_described = node != NO_NODE || (!fn && dso_is_in_kernel(types->dso));
	plan->in_frame = plan->insn.size && plan->insn.address.base == GPR_SP;
	if (node == NO_NODE)
		return;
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
	plan->has_windows = true;
	for (size_t i = 0; i < plan->nr_objects; i++)
		plan->has_windows &= add_to_window(plan, &plan->objects[i]);
}

/* Hints point to plans, so one is never freed, but given to another instruction. */
static struct plan *empty_plan(struct types *types)
{
	struct known_plan *victim;
	struct plan *plan;

	if (types->plans.nr < MAX_PLANS)
		return ezalloc_lines(sizeof(*plan));
	do
		victim = (void *)hash_slot(&types->plans, types->next_victim++ & types->plans.mask);
	while (!victim->plan);
	plan = victim->plan;
	hash_remove(&types->plans, victim);
	free(plan->objects);
	return memset(plan, 0, sizeof(*plan));
}

static void place_operand(struct plan *plan, const struct dso *dso)
{
	const struct insn *insn = &plan->insn;

	plan->is_biased = insn->is_relative || is_kernel_address(insn->address.disp);
	plan->is_unplaced = insn->is_per_cpu || (plan->is_biased && dso->image->text);
}

static noinline struct plan *find_plan(struct types *types, u64 pc)
{
	struct known_plan *known = hash_find(&types->plans, pc, 0);
	struct plan *plan;

	if (known)
		return known->plan;
	plan = empty_plan(types);
	known = hash_insert(&types->plans, pc, 0);
	known->plan = plan;
	plan->insn.pc = pc;
	plan->is_studied = !types->has_code || !insn_read(&plan->insn, types->dso, pc) ||
			   !types->info;
	place_operand(plan, types->dso);
	return plan;
}

struct plan *types_plan(struct types *types, u64 pc, void **hint)
{
	struct plan *plan = *hint;

	if (unlikely(!plan || plan->insn.pc != pc)) {
		plan = find_plan(types, pc);
		*hint = plan;
	}
	return plan;
}

bool types_is_write(struct types *types, u64 pc)
{
	struct plan *plan = find_plan(types, pc);
	struct function *fn;
	u32 node;

	if (plan->insn.stores || plan->has_written_back)
		return plan->insn.stores || plan->is_written_back;
	fn = types_function(types, pc);
	node = fn ? function_node_at(fn, pc) : NO_NODE;
	plan->has_written_back = true;
	plan->is_written_back = node != NO_NODE && is_written_back(fn, node);
	return plan->is_written_back;
}

/*
 * What follows runs for every sample, and one sample's instruction says nothing
 * of the next one's.  So it uses arithmetic where a branch would be mispredicted.
 */
u32 plan_access_size(const struct plan *plan)
{
	const struct insn *insn = &plan->insn;

	return (insn->size ?: insn->uses_stack * sizeof(u64)) * !insn->is_masked;
}

static u64 value_or_zero(const struct registers *regs, u8 reg)
{
	return regs->value[reg % NR_GPRS] * (reg != GPR_NONE);
}

/* Is it certain that the instruction's operand does not come to the sample's address? */
static bool misses_operand(const struct plan *plan, const struct sampled_access *access)
{
	const struct insn *insn = &plan->insn;
	const struct address *address = &insn->address;
	u32 needed = (BIT(address->base) | BIT(address->index)) & ~BIT(GPR_NONE);
	u64 addr = address->disp + plan->is_biased * access->bias +
		   value_or_zero(&access->regs, address->base) +
		   value_or_zero(&access->regs, address->index) * address->scale;
	bool can_tell = !(needed & (insn->written | ~access->regs.known)) && !plan->is_unplaced;

	/* With a size of 0, the last byte is U64_MAX, and nothing is past it. */
	return access->addr - addr > (u64)(insn->size * can_tell) - 1;
}

/* The object that a variable puts at the sample's address. */
static noinline const struct member *find_by_address(struct types *types, const struct plan *plan,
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

/* Where in @window the sample's address is, or U64_MAX. */
static u64 offset_in(const struct window *window, const struct sampled_access *access)
{
	u64 offset = access->addr - access->regs.value[window->reg] - window->start;
	u64 is_in = (access->regs.known >> window->reg) & (offset < window->size);

	return offset | (is_in - 1);
}

/* The answer depends only on the instruction, and on where in each window the address is. */
static const struct member *recall_by_address(struct types *types, const struct plan *plan,
					      const struct sampled_access *access)
{
	u64 signature = plan->insn.pc;
	struct seen *seen;

	if (unlikely(!plan->has_windows))
		return find_by_address(types, plan, access);
#pragma GCC unroll 4
	for (size_t i = 0; i < MAX_WINDOWS; i++)
		signature = hash_mix(signature, offset_in(&plan->windows[i], access));
	if (unlikely(!types->seen))
		types->seen = ezalloc(sizeof(*seen) << SEEN_CACHE_BITS);
	seen = &types->seen[signature >> (64 - SEEN_CACHE_BITS)];
	if (unlikely(seen->signature != signature))
		*seen = (struct seen){ signature, find_by_address(types, plan, access) };
	return seen->member;
}

static bool is_at_stack_pointer(const struct sampled_access *access)
{
	return access->regs.known & BIT(GPR_SP) &&
	       access->regs.value[GPR_SP] - access->addr <= sizeof(u64);
}

/*
 * PUSH and CALL with a memory operand make two accesses.  The kernel swaps calls and
 * other instructions for each other when it boots, so there the sample decides.
 */
static bool is_push(const struct types *types, const struct plan *plan,
		    const struct sampled_access *access)
{
	const struct insn *insn = &plan->insn;

	if (unlikely(dso_is_in_kernel(types->dso)) && access->regs.known & BIT(GPR_SP) &&
	    (!insn->size || !plan->is_described))
		return is_at_stack_pointer(access);
	return plan->is_described && insn->uses_stack &&
	       (!insn->size || is_at_stack_pointer(access));
}

const struct member *types_find_access(struct types *types, struct plan *plan,
				       const struct sampled_access *access)
{
	const struct member *member, *seen = NULL;

	if (unlikely(!plan->is_studied)) {
		plan->is_studied = true;
		study(types, plan);
		check_file(types);
	}
	member = plan->member;
	if (unlikely(types->has_changed))
		return NULL;
	if (is_push(types, plan, access))
		return &stack_slot;
	if (!plan->is_described)
		return NULL;
	if (plan->insn.is_canary)
		return &canary;
	if (misses_operand(plan, access) ||
	    (plan->insn.uses_stack && !(access->regs.known & BIT(GPR_SP))))
		return NULL;
	if ((access->addr - plan->phase) & (plan->align - 1))
		member = NULL;
	if (plan->nr_objects && access->regs.known)
		seen = recall_by_address(types, plan, access);
	if (seen && (!member || !member->path.len || seen->type->id == member->type->id))
		return seen;
	return member ?: plan->in_frame ? &stack_slot : NULL;
}
