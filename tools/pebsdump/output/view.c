// SPDX-License-Identifier: GPL-2.0
#include "output/page.h"
#include "output/view.h"

static u64 rate_of(const struct window *window)
{
	return rounded_mean(window->nr * NSEC_PER_SEC, window->end - window->start);
}

static void print_summary(struct out *out, const struct window *window)
{
	out_printf(out, "%.1f to %.1f s: %zu record%s, %llu a second, ", window->start / 1e9,
		   window->end / 1e9, window->nr, window->nr == 1 ? "" : "s", rate_of(window));
	if (window->lost)
		out_printf(out, "%s%llu lost (%.1f%%)\n", window->gaps ? "over " : "", window->lost,
			   100.0 * window->lost / (window->lost + window->nr));
	else
		out_puts(out, window->gaps ? "an unknown number lost\n" : "none lost\n");
}

static const char *why_empty(const struct profile *profile, enum table_id table)
{
	if (!profile->nr_events)
		return "There were no samples.";
	switch (table) {
	case TABLE_members:
		return "No sample has a member: that takes data addresses, and debug information.";
	case TABLE_lines:
		return "No sample has a source line: that takes debug information.";
	case TABLE_shared_lines:
		return "No cache line was seen to be shared. The mode \"sharing\" finds the most.";
	default:
		return "No sample has a data address.";
	}
}

enum table_id view_print_text(struct out *out, const struct monitor *m, const struct view *view)
{
	struct page page = { &text_page, out, .is_started = true, .width = view->width };
	enum table_id table = view->table;
	struct profile profile;

	profile_init(&profile);
	monitor_profile(m, &profile, view->top, view->by_events, view->pid);
	if (table == TABLE_ANY)
		table = profile.tables[TABLE_members].nr ? TABLE_members : TABLE_functions;
	print_summary(out, m->shown);
	if (profile.tables[table].nr)
		page_profile_table(&page, &profile, table);
	else
		page.ops->conclude(&page, NULL, why_empty(&profile, table));
	profile_free(&profile);
	return table;
}

void view_print_json(struct out *out, const struct monitor *m, const struct view *view)
{
	const struct window *window = m->shown;
	struct page page = { &json_page, out };
	struct profile profile;

	profile_init(&profile);
	monitor_profile(m, &profile, view->top, view->by_events, view->pid);
	page.ops->begin(&page, NULL);
	tree_number(&page.tree, "start_ms", KIND_DEC, window->start / 1000000);
	tree_number(&page.tree, "end_ms", KIND_DEC, window->end / 1000000);
	tree_number(&page.tree, "records", KIND_DEC, window->nr);
	tree_number(&page.tree, "records_per_second", KIND_DEC, rate_of(window));
	tree_number(&page.tree, "lost", KIND_DEC, window->lost);
	tree_number(&page.tree, "gaps", KIND_DEC, window->gaps);
	page_profile_table(&page, &profile, TABLE_totals);
	for (size_t i = 0; i < NR_MONITOR_TABLES; i++)
		if (view->table == TABLE_ANY || view->table == monitor_tables[i])
			page_profile_table(&page, &profile, monitor_tables[i]);
	page.ops->end(&page);
	profile_free(&profile);
}
