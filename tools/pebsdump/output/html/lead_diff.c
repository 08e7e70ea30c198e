// SPDX-License-Identifier: GPL-2.0
/* The findings of a diff: the total, the largest gain and the largest loss. */
#include <math.h>

#include "output/html/lead.h"
#include "tables/diff.h"

/* A change of less than one part in this of the total is no finding. */
#define TRIFLE	200

struct lead {
	struct out *out;
	const struct change *total;	/* of the event that is spoken of */
	bool by_cycles;
};

/* The event with the most cycles, or else samples.  The page opens on the same one. */
static const struct change *main_event(const struct changes *events)
{
	const struct change *best = events->list;

	for (const struct change *c = best + 1; c < events->list + events->nr; c++)
		if ((cmp_u64(c->has_cycles * c->tallies[1].cycles,
			     best->has_cycles * best->tallies[1].cycles) ?:
		     cmp_u64(c->tallies[1].samples, best->tallies[1].samples)) > 0)
			best = c;
	return best;
}

static u64 amount(const struct lead *lead, const struct change *change, int side)
{
	return lead->by_cycles ? change->tallies[side].cycles : change->tallies[side].period;
}

static void put_verb(const struct lead *lead, const struct change *change)
{
	if (!amount(lead, change, 0)) {
		out_puts(lead->out, " appeared.");
	} else if (!change->difference) {
		out_puts(lead->out, " did not change.");
	} else {
		out_puts(lead->out, change->difference < 0 ? " fell by " : " rose by ");
		lead_percent(lead->out, fabs(change->difference), amount(lead, change, 0));
		out_puts(lead->out, ".");
	}
}

static void put_figures(const struct lead *lead, const struct change *change)
{
	out_puts(lead->out, "From ");
	html_count(lead->out, amount(lead, change, 0));
	out_puts(lead->out, " to ");
	html_count(lead->out, amount(lead, change, 1));
	out_puts(lead->out, lead->by_cycles ? " cycles." : " events.");
}

static const char *tone_of(const struct change *change)
{
	return change->verdict == VERDICT_BETTER ? "good" :
	       change->verdict == VERDICT_WORSE ? "bad" : "plain";
}

static void put_elapsed(struct out *out, const struct diff *diff)
{
	double old = diff_elapsed(diff, 0), new = diff_elapsed(diff, 1);

	if (old && new)
		out_printf(out, " The elapsed time went from %.4g s to %.4g s (%+.1f%%).",
			   old / NSEC_PER_SEC, new / NSEC_PER_SEC, 100 * (new - old) / old);
}

static void say_total(const struct lead *lead, const struct diff *diff)
{
	struct out *out = lead->out;

	lead_begin(out, tone_of(lead->total), "In all");
	out_puts(out, lead->by_cycles ? "The sampled cycles" : "The sampled events");
	put_verb(lead, lead->total);
	lead_detail(out);
	put_figures(lead, lead->total);
	out_printf(out, " That is %s the noise of sampling.",
		   lead->total->verdict == VERDICT_NOISE ? "within" : "more than");
	put_elapsed(out, diff);
	lead_end(out);
}

static void say_largest(const struct lead *lead, const struct diff *diff, const char *topic,
			enum table_id table, enum verdict verdict)
{
	const struct changes *changes = &diff->tables[table];
	bool are_members = table == TABLE_members;
	u64 least = max_u64(amount(lead, lead->total, 0), amount(lead, lead->total, 1)) / TRIFLE;
	struct out *out = lead->out;

	for (size_t i = 0; i < changes->nr; i++) {
		const struct change *change = &changes->list[i];

		if (change->event != lead->total->event || change->verdict != verdict ||
		    fabs(change->difference) <= least || !change->names[are_members])
			continue;
		lead_begin(out, tone_of(change), topic);
		lead_link(out, table_types[table]->key, i);
		lead_member(out, change->names[0], are_members ? change->names[1] : NULL);
		out_puts(out, "</a>");
		put_verb(lead, change);
		lead_detail(out);
		put_figures(lead, change);
		lead_end(out);
		return;
	}
}

static void say_losses(struct out *out, const struct diff *diff)
{
	char *text = diff_describe_losses(diff);

	if (!diff->is_comparable)
		lead_losses(out, "bad",
			    "The captures cannot be compared: missing samples could make or hide a change.",
			    text);
	else if (text)
		lead_losses(out, "plain", "Too little is missing to explain the total.", text);
	free(text);
}

static void say_unpaired(struct out *out, const struct diff *diff)
{
	if (!diff->nr_unpaired)
		return;
	lead_begin(out, "hot", "Not compared");
	out_printf(out, "Only the %s capture has samples of ",
		   diff->unpaired->side ? "new" : "old");
	html_element(out, "<code>", diff->unpaired->event->name, "</code>.");
	lead_detail(out);
	out_puts(out, "<a href=\"#unpaired_events\">A table</a> has every such event.");
	lead_end(out);
}

void html_lead_diff(struct page *page, const struct diff *diff)
{
	struct lead lead = { page->out, main_event(&diff->tables[TABLE_totals]) };

	lead.by_cycles = lead.total->by_cycles;
	if (diff->is_comparable) {
		say_total(&lead, diff);
		say_largest(&lead, diff, "Most improved member", TABLE_members, VERDICT_BETTER);
		say_largest(&lead, diff, "Most improved function", TABLE_functions, VERDICT_BETTER);
		say_largest(&lead, diff, "Most worsened member", TABLE_members, VERDICT_WORSE);
		say_largest(&lead, diff, "Most worsened function", TABLE_functions, VERDICT_WORSE);
	}
	say_losses(lead.out, diff);
	say_unpaired(lead.out, diff);
}
