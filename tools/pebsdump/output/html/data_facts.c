// SPDX-License-Identifier: GPL-2.0
/* The facts, and all else that ties the tables together, as JSON for assets/model.js. */
#include "output/html/html.h"

/* Those of the tables. */
const char *const facet_keys[NR_FACETS] = {
	[FACET_FUNCTION] = "functions",
	[FACET_LINE] = "lines",
	[FACET_MEMBER] = "members",
	[FACET_SITE] = "allocations",
	[FACET_OBJECT] = "objects",
	[FACET_PROCESS] = "processes",
	[FACET_THREAD] = "threads",
	[FACET_PAGE] = "pages",
	[FACET_CACHE_LINE] = "cache_lines",
};

/* What a fact has besides its rows. */
enum {
	EVENT = NR_FACETS, LEVEL, COLUMN, BAND, SAMPLES, PERIOD, LATENCY, CYCLES, BASIS, NR_TRAITS
};

static const char *const trait_keys[NR_TRAITS] = {
	[EVENT] = "event",
	[LEVEL] = "levels",
	[COLUMN] = "column",
	[BAND] = "band",
	[SAMPLES] = "samples",
	[PERIOD] = "period",
	[LATENCY] = "latency",
	[CYCLES] = "cycles",
	[BASIS] = "basis",
};

static u64 trait_of(const struct fact *fact, unsigned int trait)
{
	switch (trait) {
	case EVENT:
		return fact->event;
	case LEVEL:
		return fact->level;
	case COLUMN:
		return fact->column;
	case BAND:
		return fact->band;
	case SAMPLES:
		return fact->tally.samples;
	case PERIOD:
		return fact->tally.period;
	case LATENCY:
		return fact->tally.latency;
	case CYCLES:
		return fact->tally.cycles;
	case BASIS:
		return fact->basis;
	default:
		return fact->rows[trait];
	}
}

/* Five bits to a character, the lowest first.  The sixth bit says that more follow. */
static char *put_packed(char *p, u64 n)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (; n >= 32; n >>= 5)
		*p++ = digits[32 + n % 32];
	*p++ = digits[n];
	return p;
}

/* A packed string with a number for each fact, or one plain number if they all agree. */
static void put_trait(struct out *out, const struct facts *facts, unsigned int trait)
{
	u64 first = facts->nr ? trait_of(facts->list, trait) : 0;
	size_t nr_alike = 0;

	out_printf(out, ",\n\"%s\":", trait < NR_FACETS ? facet_keys[trait] : trait_keys[trait]);
	while (nr_alike < facts->nr && trait_of(&facts->list[nr_alike], trait) == first)
		nr_alike++;
	if (nr_alike == facts->nr) {
		out_printf(out, "%llu", first);
		return;
	}
	out_puts(out, "\"");
	for (size_t i = 0; i < facts->nr; i++)
		out_end(out, put_packed(out_begin(out), trait_of(&facts->list[i], trait)));
	out_puts(out, "\"");
}

static void put_facts(struct out *out, const char *key, const struct facts *facts,
		      unsigned int nr_traits)
{
	out_printf(out, ",\n\"%s\":{\"length\":%zu", key, facts->nr);
	for (unsigned int trait = 0; trait < nr_traits; trait++)
		put_trait(out, facts, trait);
	out_puts(out, "}");
}

static void put_twins(struct out *out, const struct profile *profile)
{
	out_puts(out, ",\n\"twins\":{");
	for (enum facet facet = 0; facet < NR_FACETS; facet++) {
		const struct rows *rows = profile_facet(profile, facet);

		out_printf(out, "%s\"%s\":\"", facet ? ",\n" : "", facet_keys[facet]);
		for (size_t i = 0; i < rows->nr; i++)
			out_end(out, put_packed(out_begin(out), rows->list[i].twin));
		out_puts(out, "\"");
	}
	out_puts(out, "}");
}

static void put_holdings(struct out *out, const struct profile *profile)
{
	out_puts(out, ",\n\"holdings\":[");
	for (size_t i = 0; i < profile->nr_holdings; i++)
		out_printf(out, "%s[%u,%u]", i ? "," : "", profile->holdings[i].member,
			   profile->holdings[i].slot);
	out_puts(out, "]");
}

/* Times and addresses are strings, as a JSON number has only 53 bits. */
static void put_heat_map(struct page *page, const struct heat_map *map)
{
	struct out *out = page->out;

	out_printf(out,
		   ",\n\"heat\":{\"timed\":%s,\"start\":\"%llu\",\"step\":\"%llu\",\"shift\":%u,\"columns\":%zu,\"bands\":[",
		   map->timed ? "true" : "false", map->start, map->step, map->shift,
		   map->nr_columns);
	for (size_t i = 0; i < map->nr_bands; i++) {
		const struct heat_band *band = &map->bands[i];

		out_printf(out, "%s[\"0x%llx\",\"0x%llx\",", i ? "," : "", band->first, band->last);
		data_name(page, band->object);
		out_puts(out, "]");
	}
	out_puts(out, "]}");
}

static void put_histograms(struct page *page, const struct profile *profile)
{
	struct out *out = page->out;

	out_puts(out, ",\n\"edges\":[");
	for (unsigned int bar = 0; bar < HISTOGRAM_BARS; bar++)
		out_printf(out, "%s%llu", bar ? "," : "", histogram_edge(bar));
	out_puts(out, "],\n\"histograms\":[");
	for (size_t i = 0; i < profile->nr_histograms; i++) {
		const struct histogram *histogram = &profile->histograms[i];

		out_puts(out, i ? ",[" : "[");
		data_name(page, histogram->event);
		out_puts(out, ",");
		data_name(page, histogram->level);
		for (unsigned int bar = 0; bar < HISTOGRAM_BARS; bar++)
			out_printf(out, ",%llu", histogram->counts[bar]);
		out_puts(out, "]");
	}
	out_puts(out, "]");
}

void data_facts(struct page *page, const struct profile *profile)
{
	struct out *out = page->out;

	out_puts(out, "<script type=\"application/json\" id=\"facts\">{\"events\":[");
	for (size_t i = 0; i < profile->nr_events; i++) {
		out_puts(out, i ? "," : "");
		data_name(page, profile->events[i].name);
	}
	out_puts(out, "],\n\"levels\":[");
	for (size_t i = 0; i < ARRAY_SIZE(profile->levels); i++) {
		out_puts(out, i ? "," : "");
		data_name(page, profile->levels[i]);
	}
	out_puts(out, "]");
	put_twins(out, profile);
	put_holdings(out, profile);
	put_histograms(page, profile);
	if (profile->heat_map)
		put_heat_map(page, profile->heat_map);
	/* The cycles of a single sample follow from its period and latency. */
	put_facts(out, "chosen", &profile->chosen, CYCLES);
	put_facts(out, "exact", &profile->exact, NR_TRAITS);
	out_puts(out, "}</script>\n");
}
