// SPDX-License-Identifier: GPL-2.0
/* The cube, and all else that ties the tables together, as JSON for assets/model.js. */
#include "output/html/html.h"
#include "tables/cube.h"

/* What a row of the cube has besides its dimensions. */
enum {
	EVENT = NR_TABLES, LEVEL, COLUMN, BAND, SAMPLES, PERIOD, LATENCY, CYCLES, BASIS, NR_TRAITS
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

static u64 trait_of(const struct cube_row *row, unsigned int trait)
{
	switch (trait) {
	case EVENT:
		return row->event;
	case LEVEL:
		return row->level;
	case COLUMN:
		return row->column;
	case BAND:
		return row->band;
	case SAMPLES:
		return row->tally.samples;
	case PERIOD:
		return row->tally.period;
	case LATENCY:
		return row->tally.latency;
	case CYCLES:
		return row->tally.cycles;
	case BASIS:
		return row->basis;
	default:
		return row->rows[trait];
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

/* A packed string with a number for each row, or one plain number if they all agree. */
static void put_trait(struct out *out, const struct cube *cube, unsigned int trait)
{
	u64 first = cube->nr ? trait_of(cube->list, trait) : 0;
	size_t nr_alike = 0;

	out_printf(out, ",\n\"%s\":", trait < NR_TABLES ? table_types[trait]->key :
							   trait_keys[trait]);
	while (nr_alike < cube->nr && trait_of(&cube->list[nr_alike], trait) == first)
		nr_alike++;
	if (nr_alike == cube->nr) {
		out_printf(out, "%llu", first);
		return;
	}
	out_puts(out, "\"");
	for (size_t i = 0; i < cube->nr; i++)
		out_end(out, put_packed(out_begin(out), trait_of(&cube->list[i], trait)));
	out_puts(out, "\"");
}

static void put_cube(struct out *out, const char *key, const struct cube *cube,
		     unsigned int nr_traits)
{
	out_printf(out, ",\n\"%s\":{\"length\":%zu", key, cube->nr);
	for (unsigned int trait = 0; trait < nr_traits; trait++)
		if (trait >= NR_TABLES || is_dimension(trait))
			put_trait(out, cube, trait);
	out_puts(out, "}");
}

static void put_same_keys(struct out *out, const struct profile *profile)
{
	const char *comma = "";

	out_puts(out, ",\n\"sameKeys\":{");
	for (enum table_id table = 0; table < NR_TABLES; table++) {
		const struct rows *rows = &profile->tables[table];

		if (!is_dimension(table))
			continue;
		out_printf(out, "%s\"%s\":\"", comma, table_types[table]->key);
		for (size_t i = 0; i < rows->nr; i++)
			out_end(out, put_packed(out_begin(out), rows->list[i].same_key));
		out_puts(out, "\"");
		comma = ",\n";
	}
	out_puts(out, "}");
}

static void put_contents(struct out *out, const struct profile *profile)
{
	out_puts(out, ",\n\"contents\":[");
	for (size_t i = 0; i < profile->nr_contents; i++)
		out_printf(out, "%s[%u,%u]", i ? "," : "", profile->contents[i].member,
			   profile->contents[i].slot);
	out_puts(out, "]");
}

/* Times and addresses are strings, as a JSON number has only 53 bits. */
static void put_heat_map(struct page *page, const struct heat_map *map)
{
	struct out *out = page->out;

	out_printf(out,
		   ",\n\"heat\":{\"timed\":%s,\"start\":\"%llu\",\"delay\":%llu,\"step\":\"%llu\",\"shift\":%u,\"columns\":%zu,\"bands\":[",
		   map->timed ? "true" : "false", map->start, map->delay, map->step,
		   map->shift, map->nr_columns);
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

void data_cube(struct page *page, const struct profile *profile)
{
	struct out *out = page->out;

	out_puts(out, "<script type=\"application/json\" id=\"cube\">{\"events\":[");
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
	put_same_keys(out, profile);
	put_contents(out, profile);
	put_histograms(page, profile);
	if (profile->heat_map)
		put_heat_map(page, profile->heat_map);
	/* The cycles of a single sample follow from its period and latency. */
	put_cube(out, "chosen", &profile->chosen, CYCLES);
	put_cube(out, "exact", &profile->exact, NR_TRAITS);
	out_puts(out, "}</script>\n");
}
