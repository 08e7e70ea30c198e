// SPDX-License-Identifier: GPL-2.0
/* Which structs the user can change, and which of their members must not move. */
#include <stdlib.h>

#include "debuginfo/debuginfo.h"

static bool is_installed(const char *path)
{
	static const char *const directories[] = {
		"/usr/include/", "/usr/local/include/", "/usr/lib/", "/usr/lib64/", "/lib/",
		"/lib64/",
	};

	for (size_t i = 0; i < ARRAY_SIZE(directories); i++)
		if (starts_with(path, directories[i]))
			return true;
	return false;
}

bool type_is_users_own(const struct type *type)
{
	struct debuginfo *info = type->owner;
	struct source_frame frame = {};

	if (type->is_library || !type->definition)
		return false;
	if (dso_is_in_kernel(info->dso))
		return true;
	if (is_installed(info->dso->path.str))
		return false;
	frame.file = info->ops->find_definition(info, type, &frame.line);
	return !frame.file || (!is_installed(frame.file->str) && !source_is_library(&frame));
}

/* The hardware, assembly or user space knows these layouts too. */
static bool is_kernel_interface(const struct declaration *declaration)
{
	const char *file = declaration->file->str;

	return dso_is_in_kernel(declaration->type->owner->dso) &&
	       (strstr(file, "/uapi/") || strstr(file, "/arch/") || starts_with(file, "arch/"));
}

/* Members of no size in the middle mark out a range, as for memset(), so the order matters. */
static bool has_marks(const struct declaration *declaration)
{
	for (size_t i = 0; i + 1 < declaration->nr_members; i++)
		if (!declaration->members[i].type->size)
			return true;
	return false;
}

struct declaration *declaration_of(const struct type *type)
{
	struct debuginfo *info = type->owner;
	struct declaration *declaration;

	if (type->kind != TYPE_STRUCT || type->is_partial || type->nr_virtual_bases ||
	    !info->ops->read_declaration || !type_is_users_own(type))
		return NULL;
	declaration = ezalloc(sizeof(*declaration));
	declaration->type = type;
	declaration->file = info->ops->find_definition(info, type, &declaration->line);
	if (!declaration->file || is_kernel_interface(declaration) ||
	    !info->ops->read_declaration(info, declaration) || !dso_debuginfo(info->dso) ||
	    has_marks(declaration)) {
		declaration_free(declaration);
		return NULL;
	}
	declaration->has_tail =
		type_is_open_ended(declaration->members[declaration->nr_members - 1].type);
	/* C derives one struct from another by putting that first, and casts between them. */
	if (!declaration->is_cxx && type_is_compound(declaration->members->type))
		declaration->nr_leading = max_u64(declaration->nr_leading, 1);
	return declaration;
}

void declaration_free(struct declaration *declaration)
{
	if (!declaration)
		return;
	for (size_t i = 0; i < declaration->nr_members; i++) {
		free(declaration->members[i].text);
		words_free(&declaration->members[i].names);
	}
	free(declaration->members);
	free(declaration->head);
	free(declaration);
}

size_t declaration_member_at(const struct declaration *declaration, u64 offset)
{
	size_t i;

	for (i = 0; i < declaration->nr_members; i++) {
		const struct data_member *member = &declaration->members[i];

		if (offset - data_member_offset(member) <
		    (data_member_size(member, member->first_bit) ?: 1))
			break;
	}
	return i;
}

struct words declaration_users(const struct declaration *declaration)
{
	struct debuginfo *info = declaration->type->owner;

	return info->ops->list_includers(info, declaration->file);
}
