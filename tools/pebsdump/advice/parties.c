// SPDX-License-Identifier: GPL-2.0
/* Which members of a struct may share their lines, given the threads that use them. */
#include "advice/survey.h"
#include "tables/sharing.h"

/* With this many samples for each thread, one that has none does not use the member. */
#define SAMPLES_PER_THREAD	8

/* Writes that are this many times rarer than the reads set an object up, and disturb nobody. */
#define RARE_WRITES		32

static void keep_apart(struct survey *survey, size_t first, size_t second)
{
	size_t nr = survey->declaration->nr_members;

	if (first == second || first == nr || second == nr)
		return;
	survey->apart[first * nr + second] = true;
	survey->apart[second * nr + first] = true;
}

void survey_keep_apart(struct survey *survey, u64 offset, u64 other_offset)
{
	keep_apart(survey, declaration_member_at(survey->declaration, offset),
		   declaration_member_at(survey->declaration, other_offset));
}

/* Does some thread use @other, and clearly not @member? */
static bool has_stranger(const struct member_use *member, const struct member_use *other)
{
	u64 nr_threads = __builtin_popcountll(member->users);

	return nr_threads && other->users & ~member->users &&
	       member->tally.samples >= SAMPLES_PER_THREAD * nr_threads;
}

/* Has a thread that uses the member at one offset clearly no use for that at the other? */
bool survey_users_differ(const struct survey *survey, u64 offset, u64 other_offset)
{
	const struct declaration *declaration = survey->declaration;
	const struct member_use *a, *b;

	a = &survey->uses[declaration_member_at(declaration, offset)];
	b = &survey->uses[declaration_member_at(declaration, other_offset)];
	return has_stranger(a, b) || has_stranger(b, a);
}

/* Would the writes to @written take the line from a thread that wants only @other? */
static bool disturbs(const struct member_use *written, const struct member_use *other)
{
	u64 nr_threads = __builtin_popcountll(written->users | other->users);

	if (!(written->writers & ~other->writers) || !other->users || nr_threads < 2)
		return false;
	if (other->writers ? !(written->writers & other->writers) : written->is_shared)
		return true;
	if (written->tally.period * RARE_WRITES < other->tally.period)
		return false;
	/* Threads that all use both may each have objects of their own. */
	return has_stranger(written, other);
}

static void note_line(struct survey *survey, const struct shared_line *line)
{
	const struct declaration *declaration = survey->declaration;

	for (size_t i = 0; i < line->nr_uses; i++) {
		const struct use *use = &line->uses[i].entry->use;
		const struct holder *holder = holder_in(use->member, declaration->type);
		struct member_use *member;

		if (!holder || !use->writes)
			continue;
		member = &survey->uses[declaration_member_at(declaration, holder->offset)];
		member->is_shared = true;
		member->users |= thread_bit(use->tid);
		member->writers |= thread_bit(use->tid);
	}
}

void survey_note_sharing(struct survey *survey, const struct adviser *a)
{
	const struct sharing *sharing = a->builders[TABLE_shared_lines].state;
	size_t nr = survey->declaration->nr_members;

	for (size_t i = 0; i < sharing->nr_lines; i++)
		note_line(survey, &sharing->lines[i]);
	for (size_t i = 0; i < nr; i++)
		for (size_t j = 0; survey->uses[i].writers && j < nr; j++)
			if (disturbs(&survey->uses[i], &survey->uses[j]))
				keep_apart(survey, i, j);
}

static bool fits_in(const struct survey *survey, const u32 *parties, size_t member, u32 party)
{
	const bool *apart = &survey->apart[member * survey->declaration->nr_members];

	for (size_t i = 0; i < member; i++)
		if (apart[i] && parties[i] == party)
			return false;
	return true;
}

static bool is_involved(const struct survey *survey, size_t member)
{
	size_t nr = survey->declaration->nr_members;

	return survey->uses[member].users || memchr(&survey->apart[member * nr], true, nr);
}

/*
 * The party of each member, for free(), and their number; NULL if members that
 * cannot move would have to.  One that nobody uses stays with the one before it.
 */
u32 *survey_parties(const struct survey *survey, u32 *nr)
{
	const struct declaration *declaration = survey->declaration;
	u32 *parties = ezalloc(declaration->nr_members * sizeof(*parties));

	*nr = 1;
	for (size_t i = 1; i < declaration->nr_members; i++) {
		if (!is_involved(survey, i))
			parties[i] = parties[i - 1];
		while (!fits_in(survey, parties, i, parties[i]))
			parties[i]++;
		*nr = max_u64(*nr, parties[i] + 1);
		if (parties[i] && i < declaration->nr_leading) {
			free(parties);
			return NULL;
		}
	}
	return parties;
}
