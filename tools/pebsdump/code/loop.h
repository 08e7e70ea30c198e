/* SPDX-License-Identifier: GPL-2.0 */
/* The loops of a function, and how an address moves from one iteration to the next. */
#ifndef PEBSDUMP_LOOP_H
#define PEBSDUMP_LOOP_H

#include "code/function.h"

/**
 * struct loop - instructions that can all reach each other
 * @fn:		that it is in
 * @header:	where each iteration starts; NO_NODE if there are several ways in
 * @has:	by node: is it in the loop, or in a loop inside it?
 * @nodes:	those that are, by address
 * @nr_nodes:	their number
 * @written:	a mask of the registers that it changes
 * @outer:	the loop around it, or NULL
 */
struct loop {
	struct function *fn;
	u32 header;
	bool *has;
	u32 *nodes;
	size_t nr_nodes;
	u32 written;
	struct loop *outer;
};

#define for_each_loop_node(node, loop) \
	for (const u32 *at_ = (loop)->nodes; \
	     at_ < (loop)->nodes + (loop)->nr_nodes && (node = *at_, true); at_++)

/* loop.c.  The innermost loop that has @node, or NULL.  It owns those around it. */
struct loop *loop_around(struct function *fn, u32 node);
void loop_free(struct loop *loop);

/* These need a loop that has a header. */
bool loop_has_inner_loop(const struct loop *loop);
u32 loop_length(const struct loop *loop, u32 call_length);

bool node_is_padding(const struct function *fn, u32 node);
u32 node_next_source(const struct function *fn, u32 node, u32 previous);

/* Each node that can run just before @node. */
#define for_each_source(source, fn, node) \
	for (u32 source = NO_NODE; (source = node_next_source(fn, node, source)) != NO_NODE;)

#define MAX_WRITERS	8

/**
 * struct writers - what can have set a register
 * @nodes:	the instructions
 * @nr:		their number
 * @is_inherited: or it can still be as the iteration found it
 * @is_unknown:	there are too many, or the loop is too large or tangled to tell
 */
struct writers {
	u32 nodes[MAX_WRITERS];
	unsigned int nr;
	bool is_inherited, is_unknown;
};

struct writers loop_writers(const struct loop *loop, u32 node, u8 reg);
struct writers loop_writers_at_end(const struct loop *loop, u8 reg);
struct writers loop_writers_on_entry(const struct loop *inner, u8 reg);
bool loop_result_is_fixed(const struct loop *loop, u32 node);

#define MAX_TERMS	4

/*
 * A constant, plus multiples of what registers held when the iteration began and
 * of the results of instructions that are not linear.  Sums that are equal have the
 * same terms in the same order.  The source of a term is a register, or NR_GPRS plus
 * a node.
 */
struct sum {
	bool is_known;
	s64 constant;
	unsigned int nr_terms;
	struct term {
		u32 source;
		s64 factor;
	} terms[MAX_TERMS];
};

static inline bool sum_is_constant(const struct sum *sum)
{
	return sum->is_known && !sum->nr_terms;
}

static inline struct sum sum_of_source(u32 source)
{
	return (struct sum){ true, 0, 1, { { source, 1 } } };
}

/* step.c.  A step's terms do not change in the loop. */
struct sum sum_add(struct sum sum, const struct sum *more, s64 factor);
struct sum loop_address(const struct loop *loop, u32 node);
struct sum loop_step_of(const struct loop *loop, const struct sum *value);
struct sum loop_step(const struct loop *loop, u32 node);
struct sum loop_outer_step(const struct loop *loop, u32 node);

/* A loop ends when @distance, which is in terms of the registers, has stepped to 0. */
struct countdown {
	struct sum distance, step;
};

/* trips.c */
struct countdown loop_countdown(const struct loop *loop);
bool sum_evaluate(const struct sum *sum, const struct registers *regs, s64 *value);
bool countdown_left(const struct countdown *countdown, const struct registers *regs, u64 *left);

/* Where an address comes from, if it does not simply step. */
enum address_origin {
	ORIGIN_UNKNOWN,
	ORIGIN_COMPUTED,	/* from counters alone, as by a hash */
	ORIGIN_INDEXED,		/* from what a load that steps has read */
	ORIGIN_CHASED,		/* from the object before it */
};

/* origin.c.  @feeder gets the load that it comes from, if there is one. */
enum address_origin loop_origin(const struct loop *loop, u32 node, u32 *feeder);

#endif /* PEBSDUMP_LOOP_H */
