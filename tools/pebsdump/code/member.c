// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "code/member.h"

/* Of a union's members, no more are spelled out. */
#define MAX_SPELLED	4

struct known_member {
	struct hash_key key;	/* the type's ID, and a hash of the path */
	struct member *member;
};

/**
 * struct label - a name in the making
 * @text:	for free()
 * @offset:	of the last part that is in @text
 * @size:	of that part
 * @reached:	the offset of the last part that was passed
 * @nr_indexes:	the arrays passed since the end of @text
 */
struct label {
	char *text;
	u64 offset, size;
	u64 reached;
	unsigned int nr_indexes;
};

static bool is_shown(const struct part *part)
{
	return part && part->name && !part->is_internal;
}

static void append(char **text, const char *separator, const char *more)
{
	char *longer = easprintf("%.*s%s%s", NAME_LIMIT, *text, **text ? separator : "", more);

	free(*text);
	*text = longer;
}

static void add_name(struct label *label, const char *name, u64 offset, u64 size)
{
	for (; label->nr_indexes; label->nr_indexes--)
		append(&label->text, "", "[]");
	append(&label->text, ".", name);
	label->offset = label->reached + offset;
	label->size = size;
}

/* Bases, anonymous members and a library's internals add nothing: "count", not "count._M_i". */
static void pass(struct label *label, const struct part *part)
{
	label->nr_indexes += !part;
	label->reached += part ? part->offset : 0;
	if (is_shown(part))
		add_name(label, part->name, 0, part->size);
}

static void follow(struct label *label, const struct path *path, unsigned int from);

/* In a union, the rival that starts nearest to the access gives the offset. */
static struct label label_rivals(const struct path *path)
{
	bool is_union = path->steps[path->nr - 1].type->kind == TYPE_UNION;
	struct label all = { estrdup("") };
	const struct part *part;
	unsigned int nr = 0;
	struct path rest;

	for_each_rival(part, path) {
		struct label one = { estrdup(""), part->offset, part->size };

		pass(&one, part);
		if (path_find_in_rival(&rest, path, part))
			follow(&one, &rest, 0);
		if (!nr++ || (is_union && one.offset > all.offset)) {
			all.offset = one.offset;
			all.size = one.size;
		}
		if (!is_union || nr <= MAX_SPELLED)
			append(&all.text, "|", *one.text ? one.text : part->type->name.str);
		else if (nr == MAX_SPELLED + 1)
			append(&all.text, "|", "...");
		free(one.text);
	}
	return all;
}

static void follow(struct label *label, const struct path *path, unsigned int from)
{
	const struct path_step *last = &path->steps[path->nr - 1];
	struct label rivals;

	for (unsigned int i = from + 1; i < path->nr; i++)
		pass(label, path->steps[i].part);
	if (!path->rivals || last->type->is_library)
		return;
	rivals = label_rivals(path);
	/* At its start, a union with a name of its own needs no more. */
	if (rivals.offset || !*label->text || last->type->kind != TYPE_UNION ||
	    (last->part && !last->part->name))
		add_name(label, rivals.text, rivals.offset, rivals.size);
	free(rivals.text);
}

/* The step whose type is named: not an array, nor a library's wrapper around the user's type. */
static unsigned int outermost(const struct path *path)
{
	unsigned int first = 0, inner = 0, i;

	while (path->steps[first].type->kind == TYPE_ARRAY)
		first++;
	if (!path->steps[first].type->is_library)
		return first;
	for (i = first + 1; i < path->nr && !is_shown(path->steps[i].part); i++)
		if (!path->steps[i].part || path->steps[i].part->is_internal)
			inner = i;
	return i < path->nr ? max_u64(first, inner) : first;
}

static void list_holders(struct member *member, const struct path *path, unsigned int first)
{
	const struct path_step *step = &path->steps[path->nr - 1];
	u64 offset = 0, size = step->part ? step->part->size : 1;

	if (path->rivals) {
		offset = path->reach.offset;
		size = min_u64(path->left, path->reach.size ?: 1);
	}
	member->holders = ereallocarray(NULL, path->nr, sizeof(*member->holders));
	for (unsigned int i = path->nr; i-- > first;) {
		step = &path->steps[i];
		if (type_is_compound(step->type))
			member->holders[member->nr_holders++] =
				(struct holder){ step->type, offset, size };
		offset = step->part ? offset + step->part->offset : 0;
		size = step->part ? size : 1;
	}
}

static void set_path(struct member *member, char *text)
{
	member->path = name_of(text);
	member->id = hash_mix(hash_string(member->type->name.str) + member->offset,
			      hash_string(text));
}

static u64 hash_path(const struct path *path, unsigned int from)
{
	u64 hash = path->rivals;
	const struct part *part;
	struct path rest;

	for (unsigned int i = from + 1; i < path->nr; i++) {
		part = path->steps[i].part;
		hash = hash_mix(hash, part ? part - path->steps[i - 1].type->parts + 2 : 1);
	}
	for_each_rival(part, path) {
		hash = hash_mix(hash, part - path->steps[path->nr - 1].type->parts + 2);
		if (path_find_in_rival(&rest, path, part))
			hash = hash_mix(hash, hash_path(&rest, 0));
	}
	return hash;
}

static const struct member *get_single(struct hash *members, const struct path *path)
{
	unsigned int first = outermost(path);
	const struct type *type = path->steps[first].type;
	struct known_member *known = hash_get(members, type->id, hash_path(path, first) >> 1);
	struct label label = { .size = type->size };

	if (known->member)
		return known->member;
	label.text = estrdup("");
	follow(&label, path, first);
	known->member = ezalloc(sizeof(*known->member));
	*known->member = (struct member){ type, .offset = label.offset, .size = label.size };
	set_path(known->member, label.text);
	list_holders(known->member, path, first);
	return known->member;
}

/* A holder that the access was in already grows.  Any other goes before the outer ones. */
static void add_holder(struct member *member, const struct holder *holder)
{
	for (struct holder *old = member->holders; old < member->holders + member->nr_holders;
	     old++) {
		if (old->type->id == holder->type->id && old->offset <= holder->offset) {
			old->size = max_u64(old->size, holder->offset + holder->size - old->offset);
			return;
		}
	}
	member->holders = ereallocarray(member->holders, member->nr_holders + 1, sizeof(*holder));
	memmove(member->holders + 1, member->holders, member->nr_holders++ * sizeof(*holder));
	member->holders[0] = *holder;
}

static const struct member *get_joined(struct hash *members, const struct member **list, size_t nr)
{
	u64 hash = 0, end = 0;
	struct known_member *known;
	struct member *member;
	char *text;

	for (size_t i = 0; i < nr; i++)
		hash = hash_mix(hash, list[i]->id);
	known = hash_get(members, list[0]->type->id, hash >> 1);
	if (known->member)
		return known->member;
	member = ememdup(list[0], sizeof(*member));
	member->holders = ememdup(member->holders, member->nr_holders * sizeof(struct holder));
	text = estrdup("");
	for (size_t i = 0; i < nr; i++) {
		append(&text, "+", list[i]->path.str);
		end = max_u64(end, list[i]->offset + list[i]->size);
		for (size_t j = list[i]->nr_holders; j--;)
			add_holder(member, &list[i]->holders[j]);
	}
	member->size = end - member->offset;
	set_path(member, text);
	known->member = member;
	return member;
}

static bool adds_to(const struct member **list, size_t nr, const struct member *member)
{
	for (size_t i = 0; i < nr; i++)
		if (list[i]->id == member->id)
			return false;
	return member->path.len && member->type->id == list[0]->type->id;
}

/* NULL unless the access starts in a member.  It may go on over others, and over padding. */
const struct member *member_table_get(struct hash *members, const struct type *type,
				      struct reach reach)
{
	const struct member *list[CACHE_LINE];
	struct path path;
	size_t nr = 1;

	if (!path_find(&path, type, reach))
		return NULL;
	list[0] = get_single(members, &path);
	for (u64 step = path.left ?: 1;
	     step < reach.size && list[0]->path.len && nr < ARRAY_SIZE(list);) {
		reach.size -= step;
		reach.offset += step;
		if (reach.is_in_array && (u64)reach.offset == type->size)
			reach.offset = 0;
		step = 1;
		if (!path_find(&path, type, reach))
			continue;
		step = path.left ?: 1;
		list[nr] = get_single(members, &path);
		nr += adds_to(list, nr, list[nr]);
	}
	return nr > 1 ? get_joined(members, list, nr) : list[0];
}

void member_table_init(struct hash *members)
{
	hash_init(members, sizeof(struct known_member));
}

void member_table_free(struct hash *members)
{
	struct known_member *known;

	hash_for_each(members, known) {
		free((char *)known->member->path.str);
		free(known->member->holders);
		free(known->member);
	}
	hash_free(members);
}
