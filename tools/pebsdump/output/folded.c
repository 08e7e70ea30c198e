// SPDX-License-Identifier: GPL-2.0
/* Call stacks in the "folded" form that flame graph tools read. */
#include "output/page.h"
#include "util/diag.h"

/* The format has no way to escape its separator. */
static void put_frame(struct out *out, const struct name *name, char after)
{
	char *p = out_begin(out), *end = put_visible(p, name);

	while ((p = memchr(p, ';', end - p)))
		*p = ':';
	*end = after;
	out_end(out, end + 1);
}

/* Counts of different events must not be added, so each gets its own root. */
void folded_print(struct out *out, const struct profile *profile)
{
	const struct stack *stacks = profile->stacks;
	size_t nr = profile->nr_stacks;

	for (size_t i = 0; i < nr; i++) {
		const struct stack *stack = &stacks[i];

		if (stacks[0].event != stacks[nr - 1].event)
			put_frame(out, profile->events[stack->event].name, ';');
		for (u32 j = 0; j < stack->nr_frames; j++)
			put_frame(out, stack->frames[j], j + 1 < stack->nr_frames ? ';' : ' ');
		out_printf(out, "%llu\n", stack->tally.period);
	}
	/* Nor has it any place for a note. */
	for (size_t i = 0; i < profile->nr_notes; i++)
		pr_notice("warning: %s", profile->notes[i].text);
}
