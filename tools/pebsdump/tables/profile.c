// SPDX-License-Identifier: GPL-2.0
#include "tables/profile.h"

void profile_init(struct profile *profile)
{
	*profile = (struct profile){};
	names_init(&profile->names);
}

/* The result is valid until the next row is added. */
struct row *profile_add_row(struct rows *rows, u32 event, const struct tally *tally)
{
	rows->list = egrow(rows->list, rows->nr, &rows->room, sizeof(*rows->list));
	rows->list[rows->nr] = (struct row){ .event = event, .tally = *tally };
	return &rows->list[rows->nr++];
}

void profile_add_note(struct profile *profile, const char *key, const char *text)
{
	profile->notes = ereallocarray(profile->notes, profile->nr_notes + 1, sizeof(struct note));
	profile->notes[profile->nr_notes++] = (struct note){ key, text };
}

const struct rows *profile_facet(const struct profile *profile, enum facet facet)
{
	const struct rows *const tables[NR_FACETS] = {
		[FACET_FUNCTION] = &profile->functions,
		[FACET_LINE] = &profile->lines,
		[FACET_MEMBER] = &profile->members,
		[FACET_SITE] = &profile->allocations,
		[FACET_OBJECT] = &profile->objects,
		[FACET_PROCESS] = &profile->processes,
		[FACET_THREAD] = &profile->threads,
		[FACET_PAGE] = &profile->pages,
		[FACET_CACHE_LINE] = &profile->cache_lines,
	};

	return tables[facet];
}

/*
 * The row of @wanted that has most of the cycles, or else events, of @row of
 * @facet: the line that reads a member, say.  NULL unless one has over half.
 */
const struct row *profile_companion(const struct profile *profile, enum facet facet,
				    const struct row *row, enum facet wanted)
{
	const struct facts *facts = profile->exact.nr ? &profile->exact : &profile->chosen;
	const struct rows *rows = profile_facet(profile, wanted);
	double *sums = ezalloc((FACT_FIRST_ROW + rows->nr) * sizeof(*sums)), total = 0;
	const struct row *found = NULL;

	for (size_t i = 0; i < facts->nr; i++) {
		const struct fact *fact = &facts->list[i];
		u64 amount = row->tally.cycles ? fact->tally.cycles : fact->tally.period;

		if (fact->event != row->event || fact->rows[facet] != FACT_FIRST_ROW + row->twin)
			continue;
		sums[fact->rows[wanted]] += amount;
		total += amount;
	}
	for (size_t i = 0; i < rows->nr; i++)
		if (2 * sums[FACT_FIRST_ROW + i] > total)
			found = &rows->list[i];
	free(sums);
	return found;
}

static void free_rows(struct rows *rows)
{
	for (size_t i = 0; i < rows->nr; i++)
		free(rows->list[i].levels);
	free(rows->list);
}

static void free_accesses(struct shared_line *line)
{
	for (size_t i = 0; i < line->nr_accesses; i++)
		free(line->accesses[i].frames);
	free(line->accesses);
}

void profile_free(struct profile *profile)
{
	free_rows(&profile->functions);
	free_rows(&profile->lines);
	free_rows(&profile->objects);
	free_rows(&profile->pages);
	free_rows(&profile->cache_lines);
	free_rows(&profile->members);
	free_rows(&profile->allocations);
	free_rows(&profile->processes);
	free_rows(&profile->threads);
	free_rows(&profile->layout);
	for (size_t i = 0; i < profile->nr_shared_lines; i++)
		free_accesses(&profile->shared_lines[i]);
	free(profile->shared_lines);
	free(profile->latencies);
	for (size_t i = 0; i < profile->nr_stacks; i++)
		free(profile->stacks[i]);
	free(profile->stacks);
	for (size_t i = 0; i < profile->nr_locations; i++)
		free(profile->locations[i]);
	free(profile->locations);
	free(profile->heat_map);
	free(profile->histograms);
	free(profile->chosen.list);
	free(profile->exact.list);
	free(profile->holdings);
	free(profile->notes);
	free(profile->events);
	names_free(&profile->names);
}
