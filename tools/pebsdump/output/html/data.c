// SPDX-License-Identifier: GPL-2.0
/* Tables and names as JSON inside the page, for assets/model.js. */
#include "output/html/html.h"

/* If the names would take more of the page than this, the longest lose their middles. */
#define NAMES_BUDGET	(1500 * SZ_1K)
#define SHORTEST_CUT	32

/* Keyed by the name's address in the pool. */
struct numbered {
	struct hash_key key;
	size_t number;	/* from 1 */
};

void data_names_init(struct html_names *names)
{
	*names = (struct html_names){};
	names_init(&names->pool);
	hash_init(&names->numbers, sizeof(struct numbered));
}

void data_names_free(struct html_names *names)
{
	names_free(&names->pool);
	hash_free(&names->numbers);
	free(names->list);
}

/* Write the number of @name, which is 0 for NULL. */
void data_name(struct page *page, const struct name *name)
{
	struct html_names *names = &page->html->names;
	struct numbered *entry;

	name = names_keep(&names->pool, name);
	entry = hash_get(&names->numbers, (unsigned long)name, 0);
	if (name && !entry->number) {
		names->list = egrow(names->list, names->nr, &names->room, sizeof(*names->list));
		names->list[names->nr++] = name;
		entry->number = names->nr;
	}
	out_printf(page->out, "%zu", entry->number);
}

/* Any of the tables that a column's cells have.  They all have the same columns. */
static const struct table *parts_of(const struct table *table, size_t column)
{
	for (size_t row = 0; row < table_height(table); row++)
		if (table_cell(table, row, column)->parts)
			return table_cell(table, row, column)->parts;
	return NULL;
}

/* A column is its key, and either whether it has names or the columns of its parts. */
static void put_columns(struct out *out, const struct table *table, bool is_nested)
{
	out_puts(out, "[");
	for (size_t i = 0; table->columns[i].key; i++) {
		const struct table *parts = is_nested ? NULL : parts_of(table, i);

		out_printf(out, "%s[\"%s\",", i ? "," : "", table->columns[i].key);
		if (parts)
			put_columns(out, parts, true);
		else
			out_puts(out, table->columns[i].kind == KIND_NAME ? "true" : "false");
		out_puts(out, "]");
	}
	out_puts(out, "]");
}

/* The parts of parts are left out, for their summaries. */
static void put_rows(struct page *page, const struct table *table, bool is_nested)
{
	const struct cell *cell = table->cells;
	struct out *out = page->out;

	out_puts(out, "[");
	for (size_t row = 0; row < table_height(table); row++) {
		out_puts(out, !row ? "[" : is_nested ? ",[" : ",\n[");
		for (const struct column *column = table->columns; column->key; column++, cell++) {
			if (column != table->columns)
				out_puts(out, ",");
			if (cell->parts && !is_nested)
				put_rows(page, cell->parts, true);
			else if (column->kind == KIND_NAME)
				data_name(page, cell->present ? cell->value.name : NULL);
			else if (cell->present)
				out_end(out, put_json_value(out_begin(out), column->kind,
							    cell->value));
			else
				out_puts(out, "null");
		}
		out_puts(out, "]");
	}
	out_puts(out, "]");
}

/* These are our own strings, and need no escapes. */
static void put_patterns(struct out *out, const char *key, const char *const patterns[MAX_PATTERNS])
{
	out_printf(out, ",\"%s\":[", key);
	for (size_t i = 0; i < MAX_PATTERNS && patterns[i]; i++)
		out_printf(out, "%s\"%s\"", i ? "," : "", patterns[i]);
	out_puts(out, "]");
}

static void put_description(struct out *out, const struct table_type *type)
{
	const struct table_page *how = &type->page;

	out_printf(out, ",\n\"description\":{\"title\":\"%s\",\"noun\":\"%s\"", type->title,
		   how->noun);
	out_printf(out, ",\"byAddress\":%d,\"isTask\":%d", how->by_address, how->is_task);
	put_patterns(out, "label", how->label);
	put_patterns(out, "detail", how->detail);
	put_patterns(out, "filter", how->filter);
	out_puts(out, "}");
}

void data_table(struct page *page, const struct table *table)
{
	struct out *out = page->out;

	out_printf(out, "<script type=\"application/json\" data-table=\"%s\">{\"columns\":",
		   table->key);
	put_columns(out, table, false);
	if (table->type && table->type->page.noun)
		put_description(out, table->type);
	out_puts(out, ",\n\"rows\":");
	put_rows(page, table, false);
	out_puts(out, "}</script>\n");
}

/* Only a "<" can end a script element, or change how the rest of it is parsed. */
static char *put_string(char *p, const struct name *name, size_t limit)
{
	char visible[SPELLING_SIZE];
	const char *end = html_spell(visible, name, limit);

	*p++ = '"';
	for (const char *c = visible; c < end; c++) {
		if (*c == '"' || *c == '\\')
			*p++ = '\\';
		if (*c == '<')
			p = stpcpy(p, "\\u003c");
		else
			*p++ = *c;
	}
	*p++ = '"';
	return p;
}

/* Names are measured by spelling them past the end of the output. */
static size_t names_size(struct out *out, const struct html_names *names, size_t limit)
{
	size_t size = 0;

	for (size_t i = 0; i < names->nr; i++)
		size += put_string(out_begin(out), names->list[i], limit) - out_begin(out);
	return size;
}

void data_end(struct page *page)
{
	const struct html_names *names = &page->html->names;
	struct out *out = page->out;
	size_t limit = NAME_LIMIT;

	while (page->top != TOP_ALL && limit > SHORTEST_CUT &&
	       names_size(out, names, limit) > NAMES_BUDGET)
		limit /= 2;
	if (limit < NAME_LIMIT)
		out_printf(out,
			   "<p class=\"note\">To keep this page small, names of over %zu bytes have lost their middles.</p>\n",
			   limit);
	out_printf(out,
		   "<script type=\"application/json\" id=\"common\">{\"top\":%zu,\"byEvents\":%s,\"names\":[null",
		   page->top, page->by_events ? "true" : "false");
	for (size_t i = 0; i < names->nr; i++)
		out_end(out, put_string(stpcpy(out_begin(out), ",\n"), names->list[i], limit));
	out_puts(out, "]}</script>\n");
}
