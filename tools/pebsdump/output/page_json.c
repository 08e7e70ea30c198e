// SPDX-License-Identifier: GPL-2.0
/* A summary as one JSON object, in which each table is a list of objects. */
#include "output/advice.h"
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

static void put_table(struct tree *tree, const char *key, const struct table *table);

static void put_cells(struct tree *tree, const struct table *table, size_t row)
{
	const struct cell *cell = table_cell(table, row, 0);

	for (const struct column *column = table->columns; column->key; column++, cell++)
		if (cell->parts)
			put_table(tree, column->key, cell->parts);
		else if (cell->present)
			tree_value(tree, column->key, column->kind, cell->value);
}

static void put_table(struct tree *tree, const char *key, const struct table *table)
{
	tree_open_list(tree, key);
	for (size_t row = 0; row < table_height(table); row++) {
		tree_open_object(tree, NULL);
		put_cells(tree, table, row);
		tree_close(tree);
	}
	tree_close(tree);
}

static void put_known(struct tree *tree, const char *key, const struct name *name)
{
	if (name)
		tree_name(tree, key, name);
}

static void put_nonzero(struct tree *tree, const char *key, u64 n)
{
	if (n)
		tree_number(tree, key, KIND_DEC, n);
}

static void put_advice(struct tree *tree, const struct profile *profile,
		       const struct advice *advice)
{
	char *text = easprintf("%s %s", advice->change, advice->evidence);
	struct name line;

	put_string(tree, "kind", advice->kind);
	tree_number(tree, "percent", KIND_PERCENT, 10000 * advice_share(profile, advice) + 0.5);
	put_string(tree, "text", text);
	put_known(tree, "event", profile->events[advice->event].name);
	put_known(tree, "type", advice->type);
	put_known(tree, "member", advice->member);
	put_known(tree, "data_symbol", advice->data_symbol);
	put_known(tree, "mapping", advice->mapping);
	put_known(tree, "alloc_symbol", advice->alloc_symbol);
	put_known(tree, "alloc_file", advice->alloc_file);
	put_nonzero(tree, "alloc_line", advice->alloc_file ? advice->alloc_line : 0);
	put_nonzero(tree, "alloc_size", advice->alloc_size);
	put_known(tree, "symbol", advice->symbol);
	put_known(tree, "file", advice->file);
	put_nonzero(tree, "line", advice->file ? advice->line : 0);
	if (advice->details.nr_cells)
		put_cells(tree, &advice->details, 0);
	if (advice->listing) {
		tree_open_list(tree, "listing");
		for (const char *rest = advice->listing; listing_next(&rest, &line);)
			tree_name(tree, NULL, &line);
		tree_close(tree);
	}
	free(text);
}

static void json_advice(struct page *page, const struct profile *profile,
			const struct advice_list *list)
{
	tree_open_list(&page->tree, "advice");
	for (size_t i = 0; i < list->nr; i++) {
		tree_open_object(&page->tree, NULL);
		put_advice(&page->tree, profile, &list->list[i]);
		tree_close(&page->tree);
	}
	tree_close(&page->tree);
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
	.advice = json_advice,
	.table = json_table,
	.flag = json_flag,
	.conclude = json_conclude,
	.end = json_end,
};
