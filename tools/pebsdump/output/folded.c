// SPDX-License-Identifier: GPL-2.0
/* Call stacks in the "folded" form that flame graph tools read. */
#include "output/stacks.h"
#include "util/diag.h"

static const struct name unknown = NAME("[unknown]");

/* The format has no way to escape its separator. */
static void put_frame(struct out *out, const struct name *name, char after)
{
	char *p = out_begin(out), *end = put_visible(p, name ?: &unknown);

	while ((p = memchr(p, ';', end - p)))
		*p = ':';
	*end = after;
	out_end(out, end + 1);
}

static void warn_of_missing_latencies(const struct profile *profile)
{
	for (size_t i = 0; i < profile->nr_events; i++) {
		const struct profile_event *event = &profile->events[i];

		if (event->total.samples && !event->total.cycles)
			pr_notice("warning: %s has no latencies, so its stacks count events",
				  event->name ? event->name->str : "the buffer");
	}
}

/* Counts of different events must not be added, so each gets its own root. */
void folded_print(struct out *out, const struct profile *profile, bool by_latency)
{
	struct stack *const *stacks = profile->stacks;
	size_t nr = profile->nr_stacks;

	for (size_t i = 0; i < nr; i++) {
		const struct stack *stack = stacks[i];
		const struct profile_event *event = &profile->events[stack->event];
		u64 value = by_latency && event->total.cycles ? stack->tally.cycles :
								stack->tally.period;

		if (!value)
			continue;
		if (stacks[0]->event != stacks[nr - 1]->event)
			put_frame(out, event->name, ';');
		put_frame(out, stack->labels[LABEL_COMM], ';');
		for (u32 j = stack->nr_frames; j--;)
			put_frame(out, stack->frames[j]->name, j ? ';' : ' ');
		out_printf(out, "%llu\n", value);
	}
	if (by_latency)
		warn_of_missing_latencies(profile);
	/* Nor has it any place for a note. */
	for (size_t i = 0; i < profile->nr_notes; i++)
		pr_notice("warning: %s", profile->notes[i].text);
}
