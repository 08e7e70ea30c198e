/* SPDX-License-Identifier: GPL-2.0 */
/* A struct of C or C++ as its source has it: what it takes to write it in another order. */
#ifndef PEBSDUMP_DECLARATION_H
#define PEBSDUMP_DECLARATION_H

#include "debuginfo/type.h"
#include "util/words.h"

/**
 * struct data_member - one that the struct itself declares
 * @text:	such as "const char *names[4]", without its alignment and the semicolon
 * @names:	its own; or, if it is an anonymous struct or union, those of its members
 * @access:	"public", "protected" or "private"
 * @type:	its type
 * @first_bit:	from the start of the struct
 * @width:	of a bit-field; otherwise 0
 * @align:	of its type
 * @asked_align: what its declaration asks for beyond that, or 0
 * @line:	in the source
 * @is_anonymous: see @names
 */
struct data_member {
	char *text;
	struct words names;
	const char *access;
	const struct type *type;
	u64 first_bit;
	u32 width, align, asked_align, line;
	bool is_anonymous;
};

/**
 * struct declaration - a struct or a class
 * @type:	its layout
 * @head:	such as "class Circle : public Shape", or "struct" if only a typedef names it
 * @file:	of its definition; it lasts as long as @type
 * @line:	in @file
 * @members:	in the order of the source
 * @nr_members:	their number
 * @nr_leading:	this many of the first must stay where they are
 * @has_tail:	the last may be longer than it says, and so must stay last
 * @start:	the offset at which bases and the table pointer end
 * @align:	of the whole
 * @least_align: what it would have without its members
 * @asks_align:	that comes from an attribute of the struct
 * @is_cxx:	or else it is C
 * @is_typedef:	it has no tag
 */
struct declaration {
	const struct type *type;
	char *head;
	const struct name *file;
	u32 line;
	struct data_member *members;
	size_t nr_members, nr_leading;
	bool has_tail;
	u64 start;
	u32 align, least_align;
	bool asks_align, is_cxx, is_typedef;
};

/* Or else a library or an installed header has it. */
bool type_is_users_own(const struct type *type);

/* NULL unless it is a struct of the user's own that is described in full. */
struct declaration *declaration_of(const struct type *type);
void declaration_free(struct declaration *declaration);

/* The index of the member that has the byte at @offset; the number of members if none has. */
size_t declaration_member_at(const struct declaration *declaration, u64 offset);

/* The source files that were compiled with it, which may have initialisers. */
struct words declaration_users(const struct declaration *declaration);

static inline u64 data_member_offset(const struct data_member *member)
{
	return member->first_bit / 8;
}

/* Of a bit-field, the bytes that it touches if it starts at @first_bit. */
static inline u64 data_member_size(const struct data_member *member, u64 first_bit)
{
	return member->width ? (first_bit % 8 + member->width + 7) / 8 : member->type->size;
}

#endif /* PEBSDUMP_DECLARATION_H */
