// SPDX-License-Identifier: GPL-2.0
/* The heat map and the histograms as SVG, for a browser that runs no scripts. */
#include <math.h>

#include "output/html/html.h"

/* In pixels. */
#define HEAT_LEFT	130
#define HEAT_WIDTH	800
#define HEAT_HEIGHT	384
#define HEAT_BAND_MAX	24
#define LABEL_HEIGHT	14
#define BAR_WIDTH	12
#define BAR_HEIGHT	80

#define NR_SHADES	7

static u32 hottest(const struct heat_map *map)
{
	u32 most = 1;

	for (size_t band = 0; band < map->nr_bands; band++)
		for (size_t i = 0; i < map->nr_columns; i++)
			most = max_u64(most, map->bands[band].counts[i]);
	return most;
}

/* One path has all the cells of a shade.  Its unit is a cell. */
static void put_shade(struct out *out, const struct heat_map *map, int shade, u32 most)
{
	out_printf(out, "<path class=\"s%d\" d=\"", shade);
	for (size_t band = 0; band < map->nr_bands; band++) {
		for (size_t i = 0; i < map->nr_columns; i++) {
			u32 count = map->bands[band].counts[i];

			if (count && lround((NR_SHADES - 1) * log(count) / log(most + 1)) == shade)
				out_printf(out, "M%zu %zuh1v1h-1z", i, band);
		}
	}
	out_puts(out, "\"/>\n");
}

/* The address goes on the left, and what is there on the right. */
static void put_band_label(struct out *out, const struct heat_band *band, int y)
{
	int right = HEAT_LEFT + HEAT_WIDTH;

	out_printf(out, "<line class=\"rule\" x1=\"%d\" x2=\"%d\" y1=\"%d\" y2=\"%d\"/>",
		   HEAT_LEFT - 4, right + 4, y, y);
	out_printf(out, "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">", HEAT_LEFT - 6, y + 10);
	if (band->first)
		out_printf(out, "0x%llx", band->first);
	else
		out_puts(out, "no address");
	out_printf(out, "</text><text x=\"%d\" y=\"%d\">", right + 6, y + 10);
	html_element(out, "", band->object, "</text>\n");
}

static void put_band_labels(struct out *out, const struct heat_map *map, int band_height)
{
	const struct name *object = NULL;
	int labelled = -LABEL_HEIGHT;

	for (size_t i = 0; i < map->nr_bands; i++) {
		const struct heat_band *band = &map->bands[i];
		int y = i * band_height;

		if (y - labelled >= (i && band->object == object ? 5 : 1) * LABEL_HEIGHT) {
			put_band_label(out, band, y);
			labelled = y;
			object = band->object;
		}
	}
}

static void put_time_axis(struct out *out, const struct heat_map *map, int y)
{
	for (int quarter = 0; quarter <= 4; quarter++) {
		double span = (double)map->step * map->nr_columns * quarter / 4;

		out_printf(out, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">",
			   HEAT_LEFT + HEAT_WIDTH * quarter / 4, y);
		out_printf(out, map->timed ? "%.4g s</text>\n" : "sample %.0f</text>\n",
			   map->timed ? (map->delay + span) / NSEC_PER_SEC : span);
	}
}

static void put_heat_map(struct out *out, const struct heat_map *map)
{
	static const char *const units[] = { "bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
	int band_height = min_u64(HEAT_HEIGHT / map->nr_bands, HEAT_BAND_MAX);
	int height = band_height * map->nr_bands;
	u32 most = hottest(map);

	out_puts(out, "<section data-key=\"heat\">\n<h2>Data addresses over time</h2>\n");
	out_printf(out, "<p>A row is %llu %s, and untouched memory is left out. ",
		   BIT_ULL(map->shift % 10), units[map->shift / 10]);
	out_puts(out, "The stronger the colour, the more samples, on a logarithmic scale.</p>\n");
	out_printf(out,
		   "<svg id=\"heat-map\" role=\"img\" aria-label=\"Heat map\" width=\"1120\" viewBox=\"0 0 1120 %d\">\n",
		   height + 24);
	out_printf(out, "<rect class=\"back\" x=\"%d\" width=\"%d\" height=\"%d\"/>\n", HEAT_LEFT,
		   HEAT_WIDTH, height);
	out_printf(out, "<g transform=\"translate(%d) scale(%g %d)\">\n", HEAT_LEFT,
		   (double)HEAT_WIDTH / map->nr_columns, band_height);
	for (int shade = 0; shade < NR_SHADES; shade++)
		put_shade(out, map, shade, most);
	out_puts(out, "</g>\n");
	put_band_labels(out, map, band_height);
	put_time_axis(out, map, height + 18);
	out_puts(out, "</svg>\n</section>\n");
}

static void put_histogram(struct out *out, const struct histogram *histogram, int nr_bars)
{
	u64 most = 1, total = 0;

	for (int i = 0; i < nr_bars; i++) {
		most = max_u64(most, histogram->counts[i]);
		total += histogram->counts[i];
	}
	html_element(out, "<figure><figcaption>", histogram->level, " ");
	out_printf(out, "<span>%llu samples</span></figcaption>\n", total);
	out_printf(out, "<svg role=\"img\" aria-label=\"Histogram\" width=\"%d\" height=\"%d\">",
		   nr_bars * BAR_WIDTH, BAR_HEIGHT + 16);
	out_printf(out, "<rect class=\"back\" width=\"100%%\" height=\"%d\"/>\n", BAR_HEIGHT);
	for (int i = 0; i < nr_bars; i++) {
		int height = ceil((double)histogram->counts[i] * BAR_HEIGHT / most);

		if (height)
			out_printf(out,
				   "<rect class=\"bar\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\"><title>from %llu cycles: %llu</title></rect>\n",
				   i * BAR_WIDTH, BAR_HEIGHT - height, BAR_WIDTH - 1, height,
				   histogram_edge(i), histogram->counts[i]);
		if (!(i % 4))
			out_printf(out, "<text x=\"%d\" y=\"%d\">%llu</text>", i * BAR_WIDTH,
				   BAR_HEIGHT + 13, histogram_edge(i));
	}
	out_puts(out, "</svg></figure>\n");
}

/* All get the same axis, so that they can be compared at a glance. */
static void put_histograms(struct out *out, const struct histogram *list, size_t nr)
{
	int nr_bars = 16;

	for (size_t i = 0; i < nr; i++)
		for (int bar = nr_bars; bar < HISTOGRAM_BARS; bar++)
			if (list[i].counts[bar])
				nr_bars = (bar | 3) + 1;
	out_puts(out, "<section data-key=\"latency\">\n");
	for (size_t i = 0; i < nr; i++) {
		if (!i || list[i].event != list[i - 1].event) {
			out_puts(out, "<h2>Latency histograms, in cycles");
			if (list[i].event)
				html_element(out, " <span>", list[i].event, "</span>");
			out_puts(out, "</h2>\n");
		}
		put_histogram(out, &list[i], nr_bars);
	}
	out_puts(out, "</section>\n");
}

void still_pictures(struct out *out, const struct profile *profile)
{
	if (profile->heat_map)
		put_heat_map(out, profile->heat_map);
	if (profile->nr_histograms)
		put_histograms(out, profile->histograms, profile->nr_histograms);
}
