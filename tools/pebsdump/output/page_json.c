// SPDX-License-Identifier: GPL-2.0
/* A summary as one JSON object, in which each table is a list of objects. */
#include "output/page.h"

static void put_string(struct tree *tree, const char *key, const char *s)
{
	struct name name = name_of(s);

	tree_name(tree, key, &name);
}

static void json_begin(struct page *page, const char *subject)
{
	page->tree = (struct tree){ .out = page->out, .style = TREE_JSON };
	tree_open_object(&page->tree, NULL);
	if (subject)
		put_string(&page->tree, "input", subject);
}

static void json_begin_findings(struct page *page)
{
	tree_open_list(&page->tree, "problems");
}

static void json_finding(struct page *page, const struct finding *finding)
{
	struct tree *tree = &page->tree;

	tree_open_object(tree, NULL);
	tree_number(tree, "offset", KIND_DEC, finding->offset);
	put_string(tree, "kind", finding->kind);
	put_string(tree, "reason", finding->reason);
	if (finding->event)
		tree_name(tree, "event", finding->event);
	if (finding->nr_bytes)
		tree_bytes(tree, "bytes", finding->bytes, finding->nr_bytes);
	tree_close(tree);
}

static void json_end_findings(struct page *page)
{
	tree_close(&page->tree);
}

static void put_table(struct tree *tree, const char *key, const struct table *table)
{
	const struct cell *cell = table->cells;

	tree_open_list(tree, key);
	for (size_t row = 0; row < table_height(table); row++) {
		tree_open_object(tree, NULL);
		for (const struct column *column = table->columns; column->key;
		     column++, cell++)
			if (cell->parts)
				put_table(tree, column->key, cell->parts);
			else if (cell->present)
				tree_value(tree, column->key, column->kind,
					   cell->value);
		tree_close(tree);
	}
	tree_close(tree);
}

static void json_table(struct page *page, const struct table *table)
{
	put_table(&page->tree, table->key, table);
}

static void json_flag(struct page *page, const char *key, bool value)
{
	tree_number(&page->tree, key, KIND_BOOL, value);
}

static void json_conclude(struct page *page, const char *key, const char *text)
{
	put_string(&page->tree, key, text);
}

static void json_end(struct page *page)
{
	while (page->tree.depth)
		tree_close(&page->tree);
	out_puts(page->out, "\n");
}

const struct page_ops json_page = {
	.begin = json_begin,
	.begin_findings = json_begin_findings,
	.finding = json_finding,
	.end_findings = json_end_findings,
	.table = json_table,
	.flag = json_flag,
	.conclude = json_conclude,
	.end = json_end,
};
