// SPDX-License-Identifier: GPL-2.0
/* A card for each piece of advice. */
#include "output/advice.h"
#include "output/html/lead.h"

static void put_text(struct out *out, const char *text)
{
	struct name name = name_of(text);

	html_long_text(out, &name);
}

/* It frees @words, which may be NULL. */
static void put_fact(struct out *out, const char *label, char *words)
{
	if (!words)
		return;
	lead_detail(out);
	out_printf(out, "%s: ", label);
	put_text(out, words);
	free(words);
}

static void put_listing(struct out *out, const char *rest)
{
	struct name line;

	out_puts(out, "<pre tabindex=\"0\">");
	while (listing_next(&rest, &line)) {
		out_printf(out, "%*s", 8 * (int)listing_take_tabs(&line), "");
		html_long_text(out, &line);
		out_puts(out, "\n");
	}
	out_puts(out, "</pre>");
}

static void put_advice(struct out *out, const struct profile *profile, const struct advice *advice,
		       size_t number)
{
	char *share = advice_share_words(profile, advice);
	char *topic = easprintf("Advice %zu (%s): %s", number, advice->kind, share);

	lead_begin(out, "advice", topic);
	put_text(out, advice->change);
	put_fact(out, "Data", advice_data_words(advice));
	put_fact(out, "Code", advice_code_words(advice));
	put_fact(out, "Why", estrdup(advice->evidence));
	out_puts(out, "</p>");
	if (advice->listing)
		put_listing(out, advice->listing);
	out_puts(out, "</article>\n");
	free(topic);
	free(share);
}

void lead_advice(struct out *out, const struct profile *profile, const struct advice_list *list)
{
	for (size_t i = 0; i < list->nr; i++)
		put_advice(out, profile, &list->list[i], i + 1);
	if (!list->doubts.text)
		return;
	lead_begin(out, "plain", "Open question");
	out_puts(out, "Another recording would say more.");
	lead_detail(out);
	put_text(out, list->doubts.text);
	lead_end(out);
}
