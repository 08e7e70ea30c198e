/* SPDX-License-Identifier: GPL-2.0 */
/* How the hot code uses one struct: which members go together, and which threads have them. */
#ifndef PEBSDUMP_SURVEY_H
#define PEBSDUMP_SURVEY_H

#include "advice/kind.h"
#include "advice/packer.h"
#include "code/member.h"

/**
 * struct visit - what one loop or function reaches through one pointer
 * @spot:	its costliest
 * @tally:	of its samples of the adviser's event
 * @waited:	those of them that missed L1
 * @footprint:	what it touches, but for large arrays
 * @is_loop:	or else it is a function
 */
struct visit {
	const struct spot *spot;
	struct tally tally, waited;
	struct footprint footprint;
	bool is_loop;
};

/**
 * struct member_use - who uses a member
 * @users:	a set of threads; see thread_bit()
 * @writers:	those of @users that write it
 * @tally:	of the samples that show this, in any event
 * @is_hot:	a visit that matters touches it
 * @is_shared:	one thread wrote a line of it that another used
 */
struct member_use {
	u64 users, writers;
	struct tally tally;
	bool is_hot, is_shared;
};

/**
 * struct survey - one struct
 * @declaration: which the packer understands
 * @visits:	those that matter, the costliest first
 * @footprints:	theirs
 * @nr_visits:	their number
 * @uses:	by member
 * @apart:	for each two members: they must not be in one pair of lines
 * @is_padded:	advice has been given to part its members or its objects
 */
struct survey {
	struct declaration *declaration;
	struct visit *visits;
	struct footprint *footprints;
	size_t nr_visits;
	struct member_use *uses;
	bool *apart;
	bool is_padded;
};

/* survey.c.  It lasts as long as the review.  NULL if the user cannot rearrange @type. */
struct survey *survey_of(struct adviser *a, const struct type *type);
void surveys_free(struct adviser *a);
void survey_costly_types(struct adviser *a,
			 bool (*may_apply)(const struct adviser *a, const struct type *type),
			 void (*judge)(struct adviser *a, struct survey *survey));

/* Is @spot in the struct, or in its costliest variable or site under no type, as for memcpy()? */
bool survey_covers(const struct survey *survey, const struct spot *spot);
void survey_settle(struct adviser *a, const struct survey *survey);

/* Where in @type an access to @member is; NULL if it is not in one. */
const struct holder *holder_in(const struct member *member, const struct type *type);

/* parties.c */
void survey_note_sharing(struct survey *survey, const struct adviser *a);
void survey_keep_apart(struct survey *survey, u64 offset, u64 other_offset);
bool survey_users_differ(const struct survey *survey, u64 offset, u64 other_offset);
u32 *survey_parties(const struct survey *survey, u32 *nr);

#endif /* PEBSDUMP_SURVEY_H */
