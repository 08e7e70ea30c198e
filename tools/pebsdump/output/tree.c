// SPDX-License-Identifier: GPL-2.0
#include "output/tree.h"

#define INDENT		"\n        "
#define WRAP_COLUMN	64
#define BYTES_PER_LINE	16

static bool is_json(const struct tree *tree)
{
	return tree->style == TREE_JSON || tree->style == TREE_CSV;
}

static void finish(struct tree *tree, char *end)
{
	char *start = out_begin(tree->out);

	tree->column += end - start;
	out_end(tree->out,
		tree->style == TREE_CSV ? double_quotes(start, end) : end);
}

static void new_line(struct tree *tree)
{
	out_puts(tree->out, INDENT);
	tree->column = 0;
}

static char *put_key(struct tree *tree, const char *key)
{
	struct name name = name_of(key ?: "");
	char *p;

	if (tree->style == TREE_LINES && tree->depth == 1 &&
	    tree->column > WRAP_COLUMN)
		new_line(tree);
	p = out_begin(tree->out);
	if (!is_json(tree))
		*p++ = ' ';
	else if (tree->depth && !tree->is_empty)
		*p++ = ',';
	tree->is_empty = false;
	if (key) {
		p = is_json(tree) ? put_json_string(p, &name) :
				    put_visible(p, &name);
		*p++ = is_json(tree) ? ':' : '=';
	}
	return p;
}

static void open_branch(struct tree *tree, const char *key, bool is_list)
{
	if (is_json(tree)) {
		char *p = put_key(tree, key);

		*p++ = is_list ? '[' : '{';
		finish(tree, p);
	} else if (tree->depth && tree->style == TREE_LINES) {
		new_line(tree);
	}
	tree->is_list[tree->depth++] = is_list;
	tree->is_empty = true;
}

void tree_open_object(struct tree *tree, const char *key)
{
	open_branch(tree, key, false);
}

void tree_open_list(struct tree *tree, const char *key)
{
	open_branch(tree, key, true);
}

void tree_close(struct tree *tree)
{
	tree->depth--;
	tree->is_empty = false;
	if (is_json(tree))
		out_puts(tree->out, tree->is_list[tree->depth] ? "]" : "}");
}

void tree_value(struct tree *tree, const char *key, enum kind kind,
		union value value)
{
	char *p = put_key(tree, key);

	finish(tree, is_json(tree) ? put_json_value(p, kind, value) :
				     put_text_value(p, kind, value));
}

/* In the layout of "xxd -g 1", which --raw reads back. */
static void dump_lines(struct tree *tree, const u8 *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		char *p;

		if (!(i % BYTES_PER_LINE))
			out_printf(tree->out, INDENT " %08zx:", i);
		p = out_begin(tree->out);
		*p = ' ';
		out_end(tree->out, put_hex_byte(p + 1, bytes[i]));
	}
}

/* @size is at most that of a perf record. */
void tree_bytes(struct tree *tree, const char *key, const u8 *bytes,
		size_t size)
{
	char *p;

	if (tree->style == TREE_LINES && !tree->depth) {
		dump_lines(tree, bytes, size);
		return;
	}
	p = put_key(tree, key);
	if (is_json(tree))
		*p++ = '"';
	for (size_t i = 0; i < size; i++)
		p = put_hex_byte(p, bytes[i]);
	if (is_json(tree))
		*p++ = '"';
	finish(tree, p);
}
