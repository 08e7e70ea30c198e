// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>

#include "code/member.h"
#include "heap/site.h"
#include "tables/contents.h"
#include "tables/vote.h"

/**
 * struct evidence - what samples say of some blocks
 * @key:	see struct contents
 * @site:	of the blocks
 * @whole:	a type that fills one
 * @is_mixed:	another does too
 * @votes:	of the samples that have a type
 * @nr_votes:	their number
 */
struct evidence {
	struct hash_key key;
	const struct alloc_site *site;
	const struct type *whole;
	bool is_mixed;
	struct majority votes;
	u64 nr_votes;
};

void contents_init(struct contents *contents)
{
	hash_init(&contents->uses, sizeof(struct evidence));
	hash_init(&contents->callers, sizeof(struct evidence));
	hash_init(&contents->sites, sizeof(struct evidence));
}

void contents_free(struct contents *contents)
{
	hash_free(&contents->uses);
	hash_free(&contents->callers);
	hash_free(&contents->sites);
}

static u64 caller_key(const struct alloc_site *site)
{
	return site->caller ? site->caller->id >> 1 : 0;
}

static bool fills_block(const struct subject *subject)
{
	const struct type *type = subject->member ? subject->member->type : NULL;

	return type && type->size == subject->site->size && type->size &&
	       (type->kind == TYPE_STRUCT || type->kind == TYPE_UNION);
}

static void add_whole(struct evidence *evidence, const struct type *type)
{
	evidence->whole = evidence->whole ?: type;
	evidence->is_mixed |= evidence->whole->id != type->id;
}

static void add_vote(struct evidence *evidence, const struct type *type)
{
	vote(&evidence->votes, type, type->id, 1);
	evidence->nr_votes++;
}

void contents_learn(struct contents *contents, const struct subject *subject)
{
	const struct alloc_site *site = subject->site;
	const struct type *type = subject->member->type;
	struct evidence *use = hash_get(&contents->uses, (uintptr_t)site, 0);

	contents->is_settled = false;
	use->site = site;
	add_vote(use, type);
	if (fills_block(subject))
		add_whole(use, type);
	else
		add_vote(hash_get(&contents->callers, site->id, caller_key(site)), type);
}

static const struct type *verdict(const struct evidence *evidence)
{
	if (!evidence || evidence->is_mixed)
		return NULL;
	return evidence->whole ?: vote_winner(&evidence->votes, evidence->nr_votes);
}

void contents_settle(struct contents *contents)
{
	const struct evidence *use;

	if (contents->is_settled)
		return;
	contents->is_settled = true;
	hash_free(&contents->sites);
	hash_for_each(&contents->uses, use) {
		struct evidence *site = hash_get(&contents->sites, use->site->id, 0);

		site->is_mixed |= use->is_mixed;
		if (verdict(use))
			add_whole(site, verdict(use));
	}
}

bool contents_differ(const struct contents *contents, const struct alloc_site *site)
{
	const struct evidence *evidence = hash_find(&contents->sites, site->id, 0);

	return evidence && evidence->is_mixed;
}

/* A size with no typed sample goes with its caller's others, as strings of many lengths do. */
const struct type *contents_type(const struct contents *contents, const struct subject *subject)
{
	const struct alloc_site *site = subject->site;

	if (fills_block(subject))
		return subject->member->type;
	return verdict(hash_find(&contents->uses, (uintptr_t)site, 0) ?:
		       hash_find(&contents->callers, site->id, caller_key(site)));
}
