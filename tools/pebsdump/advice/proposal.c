// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "advice/proposal.h"

#define MAX_LISTED	8	/* names in a sentence */
#define MAX_DECLARED	32	/* members in a listing, except with --type */
#define COMMENT_COLUMN	32

static const struct column detail_columns[] = {
	{ "type_file", NULL, KIND_NAME },
	{ "type_line", NULL, KIND_DEC },
	{ "size", NULL, KIND_DEC },
	{ "new_size", NULL, KIND_DEC },
	{ "order", NULL, KIND_NAME },
	{ "loops", NULL, KIND_NAME },
	{ "command", NULL, KIND_NAME },
	{ "hot", NULL, KIND_NAME },
	{ "cold", NULL, KIND_NAME },
	{ "bytes_per_line", NULL, KIND_DEC },
	{}
};

static const struct column member_columns[] = {
	{ "member", NULL, KIND_NAME },
	{ "align", NULL, KIND_DEC },
	{ "offset", NULL, KIND_DEC },
	{}
};

static const struct column comparison_columns[] = {
	{ "type", "Type", KIND_NAME },
	{ "cache_line", "Now: line", KIND_DEC },
	{ "member_offset", "Offset", KIND_DEC },
	{ "size", "Size", KIND_DEC },
	{ "member", "Member", KIND_NAME },
	{ "hot", "Use", KIND_BOOL, "hot" },
	{ "new_cache_line", "Proposed: line", KIND_DEC },
	{ "new_member_offset", "Offset", KIND_DEC },
	{ "new_size", "Size", KIND_DEC },
	{ "new_member", "Member", KIND_NAME },
	{ "new_hot", "Use", KIND_BOOL, "hot" },
	{ "type_size", NULL, KIND_DEC },
	{ "new_type_size", NULL, KIND_DEC },
	{}
};

void prose_list(struct prose *p, const struct words *words)
{
	size_t nr = words->nr > MAX_LISTED + 1 ? MAX_LISTED : words->nr;

	for (size_t i = 0; i < nr; i++)
		prose_add(p, "%s%s", !i ? "" : i + 1 == words->nr ? " and " : ", ", words->list[i]);
	if (nr < words->nr)
		prose_add(p, " and %zu more", words->nr - nr);
}

void prose_function(struct prose *p, const struct symbol *symbol)
{
	const char *name = symbol ? symbol->name.str : "(unknown)";
	/* The brackets of C++'s operator< and of Rust's <T as Trait>::f hold no arguments. */
	bool is_kept_whole = strstr(name, "operator") || *name == '<';
	int depth = 0;

	for (; *name; name++) {
		depth += *name == '<' && !is_kept_whole;
		if (!depth)
			prose_add(p, "%c", *name);
		depth -= *name == '>' && depth;
	}
}

void prose_visit(struct prose *p, const struct visit *visit)
{
	const struct spot *spot = visit->spot;
	u32 line = 0;
	const struct name *file = spot->dso ? dso_user_line(spot->dso, spot->vaddr, &line) : NULL;

	prose_add(p, visit->is_loop ? "A loop in " : "The function ");
	prose_function(p, spot->symbol);
	if (file)
		prose_add(p, " (%s:%u)", basename(file->str), line);
}

void prose_footprint(struct prose *p, const struct declaration *declaration,
		     const struct footprint *footprint)
{
	struct words names = {};

	for (size_t i = 0; i < footprint->nr_pieces; i++) {
		size_t member = footprint->pieces[i].member;

		if (!i || member != footprint->pieces[i - 1].member)
			words_add(&names, estrdup(member == declaration->nr_members ? "the base" :
						  declaration->members[member].names.list[0]));
	}
	prose_list(p, &names);
	words_free(&names);
}

/* Only the attribute can align a bit-field. */
static char *spell_member(const struct declaration *declaration, const struct member_place *place)
{
	const struct data_member *member = place->member;

	if (!place->asked_align)
		return easprintf("%s;", member->text);
	if (member->width)
		return easprintf("%s __attribute__((aligned(%u)));", member->text,
				 place->asked_align);
	return easprintf("%s(%u) %s;", declaration->is_cxx ? "alignas" : "_Alignas",
			 place->asked_align, member->text);
}

static void declare_head(struct prose *p, const struct declaration *declaration, const char *suffix)
{
	const char *head = declaration->head, *name = strchrnul(head, ' ');
	const char *bases = strstr(name, " : ") ?: strchr(name, 0);

	prose_add(p, "%s%.*s", declaration->is_typedef ? "typedef " : "", (int)(name - head), head);
	if (declaration->asks_align)
		prose_add(p, " __attribute__((aligned(%u)))", declaration->align);
	prose_add(p, "%.*s%s%s {", (int)(bases - name), name, declaration->is_typedef ? "" : suffix,
		  bases);
}

void proposal_declare(struct prose *p, const struct adviser *a, const struct arrangement *proposed,
		      const char *suffix)
{
	const struct declaration *declaration = proposed->declaration;
	const char *access = starts_with(declaration->head, "class") ? "private" : "public";
	size_t nr = a->builders->options->type ? proposed->nr : min_u64(proposed->nr, MAX_DECLARED);

	declare_head(p, declaration, suffix);
	prose_add(p, "\n");
	for (const struct member_place *place = proposed->places; place < proposed->places + nr;
	     place++) {
		char *text = spell_member(declaration, place);

		if (strcmp(access, place->member->access))
			prose_add(p, "%s:\n", place->member->access);
		access = place->member->access;
		prose_add(p, "\t%-*s /* at %llu */\n", COMMENT_COLUMN, text, place->first_bit / 8);
		free(text);
	}
	if (nr < proposed->nr)
		prose_add(p, "\t/* and %zu more, which report --type shows */\n",
			  proposed->nr - nr);
	prose_add(p, "}");
	if (declaration->is_typedef)
		prose_add(p, " %s%s", declaration->type->name.str, suffix);
	prose_add(p, "; /* %llu bytes */\n", proposed->size);
}

void proposal_list(struct advice *advice, const char *key, const struct arrangement *arrangement)
{
	struct table list = { .columns = member_columns };

	for (size_t i = 0; i < arrangement->nr; i++) {
		const struct member_place *place = &arrangement->places[i];

		for (size_t j = 0; j < place->member->names.nr; j++) {
			table_add_row(&list);
			table_set_string(&list, "member", place->member->names.list[j]);
			table_set_nonzero(&list, "align", j ? 0 : place->asked_align);
			table_set_if(&list, "offset", !j, place->first_bit / 8);
		}
	}
	table_set_parts(&advice->details, key, &list, NULL);
}

void proposal_begin(struct adviser *a, struct advice *advice, const struct declaration *declaration)
{
	struct names *names = &a->profile->names;

	advice->type = names_keep(names, &declaration->type->name);
	advice->member = NULL;
	advice->details = (struct table){ .columns = detail_columns };
	table_add_row(&advice->details);
	table_set_name(&advice->details, "type_file", names_keep(names, declaration->file));
	table_set(&advice->details, "type_line", declaration->line);
	table_set(&advice->details, "size", declaration->type->size);
}

/*
 * clang-reorder-fields swaps the text of members that have names and the same
 * access.  It adds no alignment, and leaves an attribute behind.
 */
static bool is_for_clang(const struct arrangement *proposed)
{
	const struct declaration *declaration = proposed->declaration;

	for (size_t i = 0; i < proposed->nr; i++) {
		const struct member_place *place = &proposed->places[i];

		if (place->asked_align || place->member->is_anonymous ||
		    strcmp(place->member->access, declaration->members[i].access))
			return false;
	}
	return !declaration->is_typedef && !strchr(declaration->type->name.str, '<');
}

static void add_word(struct prose *p, const char *before, const char *word)
{
	char *quoted = shell_quoted(word);

	prose_add(p, " %s%s", before, quoted);
	free(quoted);
}

/* It rewrites the initialisers in the files that it is given. */
static char *clang_command(const struct arrangement *proposed)
{
	struct words sources = declaration_users(proposed->declaration);
	struct prose p = {}, order = {};

	for (size_t i = 0; i < proposed->nr; i++)
		prose_add(&order, "%s%s", i ? "," : "", proposed->places[i].member->names.list[0]);
	prose_add(&p, "clang-reorder-fields");
	add_word(&p, "-record-name=", proposed->declaration->type->name.str);
	add_word(&p, "-fields-order=", order.text);
	prose_add(&p, " -i");
	for (size_t i = 0; i < sources.nr; i++)
		add_word(&p, "", sources.list[i]);
	words_free(&sources);
	free(order.text);
	return p.text;
}

/* DWARF does not tell "int a, b;" from "int a; int b;". */
static bool has_crowded_line(const struct declaration *declaration)
{
	for (size_t i = 1; i < declaration->nr_members; i++)
		if (declaration->members[i].line == declaration->members[i - 1].line)
			return true;
	return false;
}

static void add_command(struct prose *p, struct advice *advice, const struct arrangement *proposed)
{
	char *command;

	if (!is_for_clang(proposed)) {
		prose_add(p,
			  "\nclang-reorder-fields cannot make this change, so edit the source.\n");
		return;
	}
	command = clang_command(proposed);
	table_set_string(&advice->details, "command", command);
	prose_add(p, "\nThis makes the change, in initialisers too%s:\n\t%s\n",
		  has_crowded_line(proposed->declaration) ?
		  ", once each member has a declaration of its own" : "", command);
	free(command);
}

static void compare_place(struct table *table, const struct survey *survey,
			  const struct member_place *place, bool is_new)
{
	const struct data_member *member = place->member;
	struct prose name = {};

	for (size_t i = 0; i < member->names.nr; i++)
		prose_add(&name, "%s%s", i ? "|" : "", member->names.list[i]);
	table_set(table, is_new ? "new_cache_line" : "cache_line",
		  place->first_bit / 8 / CACHE_LINE);
	table_set(table, is_new ? "new_member_offset" : "member_offset", place->first_bit / 8);
	table_set(table, is_new ? "new_size" : "size", data_member_size(member, place->first_bit));
	table_set_string(table, is_new ? "new_member" : "member", name.text);
	table_set_if(table, is_new ? "new_hot" : "hot",
		     survey->uses[member - survey->declaration->members].is_hot, true);
	free(name.text);
}

static void compare(struct table *table, const struct advice *advice, const struct survey *survey,
		    const struct arrangement *proposed)
{
	struct arrangement present = arrange_as_declared(survey->declaration);

	if (!table->columns)
		*table = (struct table){
			"proposal", "Present and proposed layout", comparison_columns,
			.grouped = true
		};
	for (size_t i = 0; i < proposed->nr; i++) {
		table_add_row(table);
		table_set_name(table, "type", advice->type);
		table_set(table, "type_size", present.size);
		table_set(table, "new_type_size", proposed->size);
		compare_place(table, survey, &present.places[i], false);
		compare_place(table, survey, &proposed->places[i], true);
	}
	arrangement_free(&present);
}

void propose(struct adviser *a, struct advice *advice, const struct survey *survey,
	     const struct arrangement *proposed)
{
	const struct declaration *declaration = survey->declaration;
	struct prose p = {};

	proposal_begin(a, advice, declaration);
	table_set(&advice->details, "new_size", proposed->size);
	proposal_list(advice, "order", proposed);
	prose_add(&p, "/* %s:%u%s */\n", declaration->file->str, declaration->line,
		  declaration->is_cxx ? ", data members only" : "");
	proposal_declare(&p, a, proposed, "");
	if (a->builders->options->type)
		add_command(&p, advice, proposed);
	advice->listing = p.text;
	/* There is room for one proposal beside each layout. */
	if (!survey->is_padded)
		compare(&a->list->proposals, advice, survey, proposed);
}
