// SPDX-License-Identifier: GPL-2.0
/* A summary as one HTML page, which has no scripts and fetches nothing. */
#include <math.h>

#include "output/page.h"

/* In pixels. */
#define HEAT_LEFT	130
#define HEAT_CELL	5
#define HEAT_HEIGHT	384
#define HEAT_ROW_MAX	24
#define LABEL_HEIGHT	14
#define BAR_WIDTH	12
#define BAR_HEIGHT	80

#define NR_SHADES	7

static const char head[] =
	"<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<style>\n"
	"body{font:14px/1.4 system-ui,sans-serif;color:#1c2430;background:#fff;max-width:1120px;margin:24px auto;padding:0 16px}\n"
	"h1{font-size:22px}h2{font-size:16px;margin:26px 0 6px}\n"
	"h1 span,h2 span,p,figcaption span{color:#5a6675;font-weight:400}p{margin:4px 0}\n"
	"table{border-collapse:collapse}th,td{padding:2px 10px;text-align:right}\n"
	"th{border-bottom:1px solid #c5ccd6;font-weight:600}\n"
	"td{font:13px/1.5 ui-monospace,monospace}tr:nth-child(odd) td{background-color:#f4f6f9}\n"
	".name{text-align:left;overflow-wrap:anywhere}\n"
	".share{min-width:90px;background:linear-gradient(#f9c98a,#f9c98a) no-repeat}\n"
	"svg{max-width:100%;height:auto}svg text{font:11px ui-monospace,monospace;fill:#44505f}\n"
	"figure{display:inline-block;margin:8px 16px 8px 0}\n"
	".back{fill:#f4f6f9}.bar{fill:#3b76b8}.rule{stroke:#c5ccd6}\n"
	".s0{fill:#fde3a7}.s1{fill:#fcc066}.s2{fill:#f8953c}.s3{fill:#ec6327}\n"
	".s4{fill:#cf3429}.s5{fill:#9c1638}.s6{fill:#560b3a}\n"
	"</style>\n";

static void put_text(struct out *out, const struct name *name)
{
	char visible[NAME_LIMIT * NAME_EXPANSION];
	const char *end = put_visible(visible, name);
	char *p = out_begin(out);

	for (const char *c = visible; c < end; c++) {
		if (strchr("&<>\"'", *c)) {
			p = put_dec(stpcpy(p, "&#"), *c);
			*p++ = ';';
		} else {
			*p++ = *c;
		}
	}
	out_end(out, p);
}

static void put_element(struct out *out, const char *open,
			const struct name *name, const char *close)
{
	out_puts(out, open);
	if (name)
		put_text(out, name);
	out_puts(out, close);
}

static void html_begin(struct page *page, const char *subject)
{
	struct name name = name_of(subject);

	out_puts(page->out, head);
	put_element(page->out, "<title>", &name,
		    " - pebsdump</title>\n</head>\n<body>\n");
	put_element(page->out, "<h1>pebsdump report <span>", &name,
		    "</span></h1>\n");
}

static void put_cell(struct out *out, const struct cell *cell, enum kind kind)
{
	if (!cell->present) {
		out_puts(out, "<td></td>");
	} else if (kind == KIND_NAME) {
		put_element(out, "<td class=\"name\">", cell->value.name, "</td>");
	} else {
		if (kind == KIND_PERCENT)
			out_printf(out,
				   "<td class=\"share\" style=\"background-size:%llu%% 100%%\">",
				   cell->value.n / 100);
		else
			out_puts(out, "<td>");
		out_end(out, put_text_value(out_begin(out), kind,
					    cell->value));
		out_puts(out, kind == KIND_PERCENT ? "%</td>" : "</td>");
	}
}

static void put_rows(struct out *out, const struct table *table, size_t first,
		     size_t end)
{
	u64 used = 0;

	out_puts(out, "<tr>");
	for (size_t i = 0; table->columns[i].key; i++) {
		if (!table_column_used(table, i, first, end))
			continue;
		used |= BIT_ULL(i);
		out_printf(out, "<th%s>%s</th>",
			   table->columns[i].kind == KIND_NAME ?
				   " class=\"name\"" :
				   "",
			   table->columns[i].heading);
	}
	for (size_t row = first; row < end; row++) {
		const struct table *below = table_below(table, row);

		out_puts(out, "</tr>\n<tr>");
		for (size_t i = 0; table->columns[i].key; i++)
			if (used & BIT_ULL(i))
				put_cell(out, table_cell(table, row, i),
					 table->columns[i].kind);
		if (!below)
			continue;
		out_printf(out, "</tr>\n<tr><td></td><td colspan=\"%d\"><table>\n",
			   __builtin_popcountll(used) - 1);
		put_rows(out, below, 0, table_height(below));
		out_puts(out, "</table></td>");
	}
	out_puts(out, "</tr>\n");
}

static void put_upright(struct out *out, const struct table *table, size_t row)
{
	for (size_t i = 0; table->columns[i].key; i++) {
		if (!table_column_used(table, i, row, row + 1))
			continue;
		out_printf(out,
			   "<tr><td class=\"name\" style=\"white-space:pre\">%s</td>",
			   table->columns[i].heading);
		put_cell(out, table_cell(table, row, i),
			 table->columns[i].kind);
		out_puts(out, "</tr>\n");
	}
}

static void html_table(struct page *page, const struct table *table)
{
	struct out *out = page->out;

	for (size_t row = 0, end; row < table_height(table); row = end) {
		const struct cell *first = table_cell(table, row, 0);

		end = table_group_end(table, row);
		out_printf(out, "<h2>%s ", table->title);
		put_element(out, "<span>",
			    table->grouped && first->present ? first->value.name :
							       NULL,
			    "</span></h2>\n<table>\n");
		if (table->upright)
			put_upright(out, table, row);
		else
			put_rows(out, table, row, end);
		out_puts(out, "</table>\n");
	}
}

static u32 hottest(const struct heat_map *map)
{
	u32 most = 1;

	for (size_t row = 0; row < map->nr_rows; row++)
		for (size_t i = 0; i < HEAT_COLUMNS; i++)
			most = max_u64(most, map->rows[row].counts[i]);
	return most;
}

static void put_heat_row(struct out *out, const struct heat_row *row, int y,
			 int height, u32 most)
{
	out_printf(out, "<g><title>0x%llx ", row->address);
	put_element(out, "", row->object, "</title>");
	for (int i = 0; i < HEAT_COLUMNS; i++)
		if (row->counts[i])
			out_printf(out,
				   "<rect class=\"s%d\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\"/>",
				   (int)((NR_SHADES - 1) * log(row->counts[i]) /
				   log(most + 1) +
				   0.5),
				HEAT_LEFT + i * HEAT_CELL, y, HEAT_CELL,
				height);
	out_puts(out, "</g>\n");
}

/* The address goes on the left, and what is there on the right. */
static void put_heat_label(struct out *out, const struct heat_row *row, int y)
{
	int right = HEAT_LEFT + HEAT_COLUMNS * HEAT_CELL;

	out_printf(out,
		   "<line class=\"rule\" x1=\"%d\" x2=\"%d\" y1=\"%d\" y2=\"%d\"/>",
		   HEAT_LEFT - 4, right + 4, y, y);
	out_printf(out,
		   "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">0x%llx</text>",
		   HEAT_LEFT - 6, y + 10, row->address);
	out_printf(out, "<text x=\"%d\" y=\"%d\">", right + 6, y + 10);
	put_element(out, "", row->object, "</text>\n");
}

static void put_time_axis(struct out *out, const struct heat_map *map, int y)
{
	for (int quarter = 0; quarter <= 4; quarter++) {
		double span = (double)(map->end - map->start) * quarter / 4;

		out_printf(out,
			   "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">",
			   HEAT_LEFT + HEAT_COLUMNS * HEAT_CELL * quarter / 4,
			   y);
		out_printf(out,
			   map->timed ? "%.4g s</text>\n" :
					"record %.0f</text>\n",
			   map->timed ? span / NSEC_PER_SEC : span);
	}
}

static void html_heat_map(struct page *page, const struct heat_map *map)
{
	static const char *const units[] = {
		"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"
	};
	int row_height = min_u64(HEAT_HEIGHT / map->nr_rows, HEAT_ROW_MAX);
	int height = row_height * map->nr_rows, labelled = -LABEL_HEIGHT;
	const struct name *object = NULL;
	struct out *out = page->out;
	u32 most = hottest(map);

	out_printf(out,
		   "<h2>Data addresses over time</h2>\n<p>A row is %llu %s; untouched memory is left out. Darker is hotter, on a logarithmic scale.</p>\n",
		   BIT_ULL(map->shift % 10), units[map->shift / 10]);
	out_printf(out,
		   "<svg id=\"heat-map\" role=\"img\" width=\"1120\" height=\"%d\" viewBox=\"0 0 1120 %d\" shape-rendering=\"crispEdges\">\n",
		   height + 24, height + 24);
	out_printf(out,
		   "<rect class=\"back\" x=\"%d\" width=\"%d\" height=\"%d\"/>\n",
		   HEAT_LEFT, HEAT_COLUMNS * HEAT_CELL, height);
	for (size_t i = 0; i < map->nr_rows; i++) {
		const struct heat_row *row = &map->rows[i];
		int y = i * row_height;

		put_heat_row(out, row, y, row_height, most);
		if (y - labelled >=
		    (i && row->object == object ? 5 : 1) * LABEL_HEIGHT) {
			put_heat_label(out, row, y);
			labelled = y;
			object = row->object;
		}
	}
	put_time_axis(out, map, height + 18);
	out_puts(out, "</svg>\n");
}

static void put_histogram(struct out *out, const struct histogram *histogram,
			  int nr_bars)
{
	u64 most = 1, total = 0;

	for (int i = 0; i < nr_bars; i++) {
		most = max_u64(most, histogram->counts[i]);
		total += histogram->counts[i];
	}
	put_element(out, "<figure><figcaption>", histogram->level, " ");
	out_printf(out, "<span>%llu samples</span></figcaption>\n", total);
	out_printf(out,
		   "<svg class=\"histogram\" role=\"img\" width=\"%d\" height=\"%d\"><rect class=\"back\" width=\"100%%\" height=\"%d\"/>\n",
		   nr_bars * BAR_WIDTH, BAR_HEIGHT + 16, BAR_HEIGHT);
	for (int i = 0; i < nr_bars; i++) {
		int height =
			ceil((double)histogram->counts[i] * BAR_HEIGHT / most);

		if (height)
			out_printf(out,
				   "<rect class=\"bar\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\"><title>from %llu cycles: %llu</title></rect>\n",
				   i * BAR_WIDTH, BAR_HEIGHT - height,
				   BAR_WIDTH - 1, height, histogram_edge(i),
				histogram->counts[i]);
		if (!(i % 4))
			out_printf(out, "<text x=\"%d\" y=\"%d\">%llu</text>",
				   i * BAR_WIDTH, BAR_HEIGHT + 13,
				   histogram_edge(i));
	}
	out_puts(out, "</svg></figure>\n");
}

/* All get the same axis, so that they can be compared at a glance. */
static void html_histograms(struct page *page, const struct histogram *list,
			    size_t nr)
{
	int nr_bars = 16;

	for (size_t i = 0; i < nr; i++)
		for (int bar = nr_bars; bar < HISTOGRAM_BARS; bar++)
			if (list[i].counts[bar])
				nr_bars = (bar | 3) + 1;
	for (size_t i = 0; i < nr; i++) {
		if (!i || list[i].event != list[i - 1].event)
			put_element(page->out,
				    "<h2>Latency histograms, in cycles <span>",
				    list[i].event, "</span></h2>\n");
		put_histogram(page->out, &list[i], nr_bars);
	}
}

static void html_conclude(struct page *page, const char *key __maybe_unused,
			  const char *text)
{
	struct name name = name_of(text);

	put_element(page->out, "<p>", &name, "</p>\n");
}

static void html_end(struct page *page)
{
	out_puts(page->out, "</body>\n</html>\n");
}

const struct page_ops html_page = {
	.begin = html_begin,
	.table = html_table,
	.heat_map = html_heat_map,
	.histograms = html_histograms,
	.conclude = html_conclude,
	.end = html_end,
};
