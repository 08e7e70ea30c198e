// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "code/together.h"

#define MAX_WALK	384	/* instructions between two that go together */
#define MAX_UPDATE	16	/* from the load of x++ to its store */
#define MAX_LEADS	1024
#define MAX_DEPTH	2	/* loads that are told apart by their own addresses */

/* As the place of a node in a walk: the way has left the function, or come round the loop. */
#define ESCAPED		MAX_WALK

/**
 * struct walk - the instructions near one, in the order of their distance from it
 * @scope:	that it stays in
 * @places:	by node: 1 more than its place in @stops, or 0
 * @stops:	the first is where it starts
 * @nr:		their number
 * @from:	the place of the node that is being left
 * @arrive:	is told the place of each node that follows it
 * @reached:	the farthest point of the way that has been got to
 * @stack:	the places that have still to be left
 * @depth:	their number
 */
struct walk {
	const struct scope *scope;
	u16 *places;
	struct stop {
		u32 node;
		u16 parent;
		u16 point;	/* on one way to escape, counting from 1; 0 if it is off that */
		bool is_seen;
	} stops[MAX_WALK + 1];
	u16 nr, from;
	void (*arrive)(struct walk *walk, u16 place);
	u16 reached;
	u16 stack[MAX_WALK + 1], depth;
};

/* A way that goes too far is taken to escape. */
static void walk_to(struct walk *walk, u32 node)
{
	if (node == NO_NODE ? !!walk->scope->loop : !scope_has(walk->scope, node))
		return;
	if (node == NO_NODE || node == walk->stops[0].node ||
	    (!walk->places[node] && walk->nr == MAX_WALK)) {
		walk->arrive(walk, ESCAPED);
		return;
	}
	if (!walk->places[node]) {
		walk->stops[walk->nr] = (struct stop){ node, walk->from };
		walk->places[node] = ++walk->nr;
	}
	walk->arrive(walk, walk->places[node] - 1);
}

static void step_ahead(struct walk *walk, u32 node)
{
	const struct function *fn = walk->scope->fn;
	const struct insn *insn = &fn->nodes[node].insn;

	if (insn->op == OP_JUMP || insn->op == OP_BRANCH)
		walk_to(walk, function_node_at(fn, insn->imm));
	if (insn->op != OP_JUMP)
		walk_to(walk, node + 1 < fn->nr_nodes && fn->nodes[node + 1].follows ?
			      node + 1 : NO_NODE);
}

static void step_back(struct walk *walk, u32 node)
{
	const struct node *at = &walk->scope->fn->nodes[node];

	if (at->is_entry || (!at->follows && at->first_jump == NO_NODE && at->insn.op != OP_NOP))
		walk_to(walk, NO_NODE);
	for_each_source(source, walk->scope->fn, node)
		walk_to(walk, source);
}

static void note_escape(struct walk *walk, u16 place)
{
	if (place == ESCAPED)
		walk->stops[ESCAPED] = (struct stop){ NO_NODE, walk->from, .is_seen = true };
}

static void note_detour(struct walk *walk, u16 place)
{
	struct stop *stop = &walk->stops[place];

	walk->reached = max_u64(walk->reached, stop->point);
	if (!stop->point && !stop->is_seen)
		walk->stack[walk->depth++] = place;
	stop->is_seen = true;
}

/*
 * What every way from @first passes lies on any one such way.  So find one, and go
 * along it: a node on it cannot be avoided unless a detour from before it leads past it.
 */
static void mark_unavoidable(const struct scope *scope, u32 first, bool *marks,
			     void (*step)(struct walk *walk, u32 node))
{
	struct walk walk = {
		scope, ezalloc(scope->fn->nr_nodes * sizeof(u16)), { { first } }, 1,
		.arrive = note_escape,
	};
	u16 way[MAX_WALK + 1], length = 0;

	for (; walk.from < walk.nr && !walk.stops[ESCAPED].is_seen; walk.from++)
		step(&walk, walk.stops[walk.from].node);
	for (u16 place = ESCAPED; place && walk.stops[ESCAPED].is_seen;
	     place = walk.stops[place].parent)
		way[length++] = place;
	for (u16 i = 0; i < length; i++)
		walk.stops[way[i]].point = length - i;
	walk.arrive = note_detour;
	for (u16 point = 0; point < length && walk.reached < length; point++) {
		u16 place = point ? way[length - point] : 0;

		marks[walk.stops[place].node] |= walk.reached == point;
		for (walk.stack[walk.depth++] = place; walk.depth;)
			step(&walk, walk.stops[walk.stack[--walk.depth]].node);
	}
	free(walk.places);
}

/* By node, for free(): does every iteration, or call, that runs @node run that one too? */
bool *scope_companions(const struct scope *scope, u32 node)
{
	bool *marks = ezalloc(scope->fn->nr_nodes);

	marks[node] = true;
	mark_unavoidable(scope, node, marks, step_ahead);
	if (!scope->loop)
		mark_unavoidable(scope, node, marks, step_back);
	return marks;
}

/* What @holder, a register or a slot of the frame, has before @node. */
struct lead {
	u32 node;
	struct position holder;
};

struct search {
	const struct scope *scope;
	unsigned int depth;
	struct hash seen;
	struct lead *leads;
	size_t nr_leads, room;
	struct roots roots;
	bool failed;
};

enum root_kind { ROOT_GIVEN, ROOT_RESULT, ROOT_LOADED, ROOT_ADDRESS };

static struct roots find_roots(const struct scope *scope, u32 node, unsigned int depth);

static u64 key_of(struct position holder)
{
	return (u64)holder.offset << 8 | holder.base;
}

static bool roots_have(const struct roots *roots, u64 root)
{
	for (unsigned int i = 0; i < roots->nr; i++)
		if (roots->list[i] == root)
			return true;
	return false;
}

static void add_root(struct search *search, enum root_kind kind, u64 value)
{
	u64 root = hash_mix(kind + 1, value);

	if (roots_have(&search->roots, root))
		return;
	if (search->roots.nr == MAX_ROOTS)
		search->failed = true;
	else
		search->roots.list[search->roots.nr++] = root;
}

static void follow(struct search *search, u32 node, struct position holder)
{
	if (holder.base == GPR_NONE || hash_find(&search->seen, key_of(holder), node))
		return;
	/* So far back, it is as good as given. */
	if (search->nr_leads == MAX_LEADS) {
		add_root(search, ROOT_GIVEN, key_of(holder));
		return;
	}
	hash_insert(&search->seen, key_of(holder), node);
	search->leads = egrow(search->leads, search->nr_leads, &search->room, sizeof(struct lead));
	search->leads[search->nr_leads++] = (struct lead){ node, holder };
}

static struct position operand_of(const struct search *search, u32 node)
{
	const struct address *address = &search->scope->fn->nodes[node].insn.address;

	return function_locate(search->scope->fn, node, address->base, address->disp);
}

/* A displacement picks a member, not an object, so it is no root. */
static void follow_address(struct search *search, u32 node)
{
	u8 index = search->scope->fn->nodes[node].insn.address.index;
	struct position at = operand_of(search, node);

	if (at.base == GPR_CFA || at.base == GPR_NONE)
		add_root(search, ROOT_ADDRESS, at.base);
	else
		follow(search, node, (struct position){ at.base });
	follow(search, node, (struct position){ index });
}

/* A pointer that is loaded twice from one place is taken to be the same. */
static void follow_load(struct search *search, u32 node)
{
	const struct address *address = &search->scope->fn->nodes[node].insn.address;
	struct position at = operand_of(search, node);
	struct roots roots = {};
	u64 sum = 0;

	if (at.base == GPR_CFA && address->index == GPR_NONE) {
		follow(search, node, at);
		return;
	}
	if (search->depth < MAX_DEPTH)
		roots = find_roots(search->scope, node, search->depth + 1);
	for (unsigned int i = 0; i < roots.nr; i++)
		sum += roots.list[i];
	add_root(search, ROOT_LOADED, hash_mix(roots.nr ? sum : node, at.offset));
}

static void cross_for_slot(struct search *search, u32 node, struct position slot)
{
	const struct insn *insn = &search->scope->fn->nodes[node].insn;

	if (insn->stores && insn->source != GPR_NONE &&
	    key_of(operand_of(search, node)) == key_of(slot))
		slot = (struct position){ insn->source };
	follow(search, node, slot);
}

/* Takes @holder from after the instruction at @node to before it. */
static void cross(struct search *search, u32 node, struct position holder)
{
	const struct insn *insn = &search->scope->fn->nodes[node].insn;

	if (holder.base == GPR_CFA) {
		cross_for_slot(search, node, holder);
	} else if (!(function_written(search->scope->fn, node) & BIT(holder.base))) {
		follow(search, node, holder);
	} else if (insn->op == OP_SUM) {
		follow_address(search, node);
	} else if (insn->size && insn->op != OP_CALL) {
		follow_load(search, node);
		if (insn->op == OP_ADD_LOADED)
			follow(search, node, holder);
	} else if (insn->op == OP_COPY || insn->op == OP_EXTEND || insn->op == OP_MULTIPLY ||
		   insn->op == OP_SELECT) {
		follow(search, node, (struct position){ insn->source });
		if (insn->op == OP_SELECT)
			follow(search, node, holder);
	} else {
		add_root(search, ROOT_RESULT, node);
	}
}

static void pursue(struct search *search, struct lead lead)
{
	const struct scope *scope = search->scope;
	const struct node *at = &scope->fn->nodes[lead.node];

	if (at->is_entry || (!at->follows && at->first_jump == NO_NODE && at->insn.op != OP_NOP))
		add_root(search, ROOT_GIVEN, key_of(lead.holder));
	for_each_source(source, scope->fn, lead.node) {
		if (scope_has(scope, source))
			cross(search, source, lead.holder);
		else
			add_root(search, ROOT_GIVEN, key_of(lead.holder));
	}
}

static struct roots find_roots(const struct scope *scope, u32 node, unsigned int depth)
{
	struct search search = { scope, depth };

	hash_init(&search.seen, sizeof(struct hash_key));
	follow_address(&search, node);
	for (size_t i = 0; i < search.nr_leads && !search.failed; i++)
		pursue(&search, search.leads[i]);
	hash_free(&search.seen);
	free(search.leads);
	return search.failed ? (struct roots){} : search.roots;
}

/* Of the address at @node: it is followed back through copies, sums and spills. */
struct roots scope_roots(const struct scope *scope, u32 node)
{
	return find_roots(scope, node, 0);
}

/*
 * Is it the same pointer?  After p = p->next it has one root, and at the top of
 * the loop it has two, so it is enough that one has all the roots of the other.
 */
bool roots_agree(const struct roots *a, const struct roots *b)
{
	unsigned int nr_shared = 0;

	for (unsigned int i = 0; i < a->nr; i++)
		nr_shared += roots_have(b, a->list[i]);
	return nr_shared && nr_shared == min_u64(a->nr, b->nr);
}

/* Is the load the first half of an update, as in p->count++? */
bool is_written_back(struct function *fn, u32 load)
{
	const struct insn *from = &fn->nodes[load].insn;
	struct scope scope = { fn };
	struct roots loaded, stored;

	for (u32 node = load + 1; node < min_u64(load + MAX_UPDATE, fn->nr_nodes); node++) {
		const struct insn *to = &fn->nodes[node].insn;

		/* A store that depends on a test may be rare. */
		if (!fn->nodes[node].follows || to->op == OP_BRANCH)
			break;
		if (!to->stores || to->size != from->size || to->address.disp != from->address.disp)
			continue;
		loaded = scope_roots(&scope, load);
		stored = scope_roots(&scope, node);
		if (loaded.nr == stored.nr && roots_agree(&loaded, &stored))
			return true;
	}
	return false;
}
