// SPDX-License-Identifier: GPL-2.0
#include "output/fit.h"

/* A spare column goes before names get shorter than the first, and any before the second. */
#define READABLE_NAME	22
#define SHORTEST_NAME	8

#define DOTS		".."
#define NR_DOTS		2

/* The least missed first. */
static const char *const spare_keys[] = {
	"period", "folded_accesses", "samples", "dso", "pid", "callers", "data_offset",
	"mean_latency", "size", "min_size", "max_size", "alloc_size", "member_offset",
	"writer_byte", "other_byte", "to_address", "to_file", "to_line", "taken", "mean_cycles",
	"kind", "percent",
};

static const char *const path_keys[] = { "dso", "file", "to_file", "alloc_file", "mapping" };

static int capped(const struct column *column, int width, int cap)
{
	if (!width || column->kind != KIND_NAME || column->word)
		return width;
	return min_u64(width, max_u64(cap, strlen(column->heading)));
}

static int total(const struct column *columns, const int *widths, int cap)
{
	int sum = 0;

	for (size_t i = 0; columns[i].key; i++)
		sum += widths[i] ? COLUMN_GAP + capped(&columns[i], widths[i], cap) : 0;
	return sum;
}

/* An event without latencies has no share of the cycles to go by. */
static bool is_only_share(const struct column *columns, const int *widths,
			  const struct column *column)
{
	const struct column *cycles = columns_find(columns, "latency_percent");

	return !strcmp(column->key, "percent") && !(cycles && widths[cycles - columns]);
}

bool fit_columns(const struct column *columns, int *widths, int room)
{
	int cap = SHORTEST_NAME;
	size_t nr = 0;

	if (total(columns, widths, room) <= room)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(spare_keys); i++) {
		const struct column *spare = columns_find(columns, spare_keys[i]);

		if (spare && !is_only_share(columns, widths, spare) &&
		    total(columns, widths, READABLE_NAME) > room)
			widths[spare - columns] = 0;
	}
	while (columns[nr].key)
		nr++;
	for (size_t i = nr; total(columns, widths, cap) > room;)
		widths[--i] = 0;
	while (cap < room && total(columns, widths, cap + 1) <= room)
		cap++;
	for (size_t i = 0; i < nr; i++)
		widths[i] = capped(&columns[i], widths[i], cap);
	return true;
}

char *fit_path(const struct column *column, char *start, char *end)
{
	char *slash = memrchr(start, '/', end - start);
	size_t len = slash ? end - slash - 1 : 0;

	for (size_t i = 0; len && i < ARRAY_SIZE(path_keys); i++)
		if (!strcmp(column->key, path_keys[i]))
			return (char *)memmove(start, slash + 1, len) + len;
	return end;
}

/* "map<K, V>::find" becomes "map<>::find".  The brackets of operator< do not pair, and stay. */
char *fit_templates(char *start, char *end)
{
	char *to = start;
	int depth = 0;

	for (const char *p = start; p < end && depth >= 0; p++)
		depth += (*p == '<') - (*p == '>');
	if (depth || *start == '<')
		return end;
	for (const char *p = start; p < end; p++) {
		depth -= *p == '>';
		if (!depth)
			*to++ = *p;
		depth += *p == '<';
	}
	return to;
}

/* A name loses its middle.  A list of levels loses its start, as the farthest matter most. */
char *fit_cell(const struct column *column, char *start, char *end, int width)
{
	bool is_list = !strcmp(column->key, "levels");
	char *head_end, *tail, *comma;

	if (end - start > width)
		end = fit_templates(start, end);
	if (end - start <= width)
		return end;
	head_end = start + (is_list ? 0 : (width - NR_DOTS) / 2);
	tail = end - (width - NR_DOTS - (head_end - start));
	while (head_end > start && continues_character(*head_end))
		head_end--;
	comma = is_list ? memchr(tail - 2, ',', end - tail) : NULL;
	if (comma)
		tail = comma + 2;
	while (tail < end && continues_character(*tail))
		tail++;
	memmove(head_end + NR_DOTS, tail, end - tail);
	return (char *)mempcpy(head_end, DOTS, NR_DOTS) + (end - tail);
}
