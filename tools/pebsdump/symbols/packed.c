// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <libdeflate.h>

#include "symbols/packed.h"

#define LEAF_LIMIT	200

/* A program, a module, or the map of a JIT.  The last part is for people, and for ".ko.xz". */
char *packed_name(const struct dso *dso)
{
	const struct identity *identity = &dso->identity;
	char text[BUILD_ID_TEXT], *leaf = estrndup(dso->basename.str, LEAF_LIMIT), *key, *name;

	for (char *c = leaf; *c; c++)
		if (!isalnum((u8)*c) && (c == leaf || !strchr(".+-", *c)))
			*c = '_';
	key = easprintf("%s %llx %llx %llx %s",
			identity->id.size ? build_id_text(&identity->id, text) : "-",
			identity->device, identity->inode, identity->generation, dso->path.str);
	name = easprintf("programs/%08x/%s", libdeflate_crc32(0, key, strlen(key)), leaf);
	free(key);
	free(leaf);
	return name;
}

/*
 * @dso is needed only if @id has size 0.  Each debug file has a directory to
 * itself, as libdw looks for split DWARF beside it.
 */
char *packed_debug_name(const struct dso *dso, const struct build_id *id)
{
	char text[BUILD_ID_TEXT], *program, *name;

	if (id->size)
		return easprintf("ids/%s/debug", build_id_text(id, text));
	program = packed_name(dso);
	name = easprintf("%s.debug", program);
	free(program);
	return name;
}

char *packed_path(const struct dsos *dsos, char *name)
{
	char *path = dsos->paths.archive ? easprintf("%s/%s", dsos->paths.archive, name) : NULL;

	free(name);
	return path;
}
