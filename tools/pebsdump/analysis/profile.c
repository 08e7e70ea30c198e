// SPDX-License-Identifier: GPL-2.0
#include "analysis/profile.h"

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

void profile_free(struct profile *profile)
{
	free(profile->functions.list);
	free(profile->lines.list);
	free(profile->objects.list);
	free(profile->pages.list);
	free(profile->cache_lines.list);
	free(profile->shared_lines);
	free(profile->latencies);
	for (size_t i = 0; i < profile->nr_stacks; i++)
		free(profile->stacks[i].frames);
	free(profile->stacks);
	free(profile->heat_map);
	free(profile->histograms);
	free(profile->notes);
	free(profile->events);
	names_free(&profile->names);
}
