// SPDX-License-Identifier: GPL-2.0
/* Where copies of programs, and their separate debug files, are kept. */
#include <elfutils/libdwelf.h>

#include "symbols/debuginfod.h"
#include "symbols/locate.h"
#include "symbols/packed.h"

#define DEBUG_DIR	"/usr/lib/debug"

/* Where perf record keeps its copy of everything that it sampled. */
char *cache_path(const struct build_id *id, const char *leaf)
{
	const char *dir = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");
	char text[BUILD_ID_TEXT];

	if (!id->size || (!dir && !home))
		return NULL;
	build_id_text(id, text);
	return easprintf("%s%s/.build-id/%.2s/%s%s", dir ?: home, dir ? "" : "/.debug", text,
			 text + 2, leaf);
}

static char *debug_path(const char *root, const struct build_id *id, const char *suffix)
{
	char text[BUILD_ID_TEXT];

	build_id_text(id, text);
	return easprintf("%s" DEBUG_DIR "/.build-id/%.2s/%s%s", root, text, text + 2, suffix);
}

/* Any file will do if @id has size 0. */
bool open_with_id(struct elffile *file, char *path, const struct build_id *id)
{
	if (path && !elffile_open(file, path) && id->size && !build_id_equal(&file->id, id))
		elffile_close(file);
	free(path);
	return file->elf;
}

/* Before 4.8, perf's cache had the file in the place of its directory. */
bool locate_by_id(struct dsos *dsos, struct elffile *file, const struct build_id *id)
{
	return id->size &&
	       (open_with_id(file, cache_path(id, "/elf"), id) ||
		open_with_id(file, cache_path(id, ""), id) ||
		open_with_id(file, debug_path(dsos->paths.sysroot, id, ""), id) ||
		open_with_id(file, debuginfod_fetch(&dsos->debuginfod, FETCH_PROGRAM, id), id));
}

bool locate_local_debug(struct dsos *dsos, struct elffile *file, const char *root,
			const struct build_id *id)
{
	return id->size &&
	       (open_with_id(file, packed_path(dsos, packed_debug_name(NULL, id)), id) ||
		open_with_id(file, debug_path(root, id, ".debug"), id) ||
		open_with_id(file, debug_path(dsos->paths.sysroot, id, ".debug"), id) ||
		open_with_id(file, debug_path("", id, ".debug"), id) ||
		open_with_id(file, cache_path(id, "/debug"), id));
}

static bool try_server(struct dsos *dsos, struct elffile *file, const struct build_id *id)
{
	return open_with_id(file, debuginfod_fetch(&dsos->debuginfod, FETCH_DEBUG, id), id);
}

bool locate_debug_by_id(struct dsos *dsos, struct elffile *file, const char *root,
			const struct build_id *id)
{
	return locate_local_debug(dsos, file, root, id) || try_server(dsos, file, id);
}

/* Follow .gnu_debuglink, whose checksum stands in for a missing build ID. */
static bool try_link(struct dso *dso, const char *root)
{
	static const char *const places[][2] = { { "", "" }, { "", ".debug/" }, { DEBUG_DIR, "" } };
	const struct build_id *id = &dso->image->file.id;
	struct elffile *debug = &dso->image->debug;
	int dir_len = dso->basename.str - dso->path.str;
	GElf_Word crc;
	const char *link = dwelf_elf_gnu_debuglink(dso->image->file.elf, &crc);

	for (size_t i = 0; link && i < ARRAY_SIZE(places); i++) {
		char *path = easprintf("%s%s%.*s%s%s", root, places[i][0], dir_len, dso->path.str,
				       places[i][1], link);

		if (open_with_id(debug, path, id) && (id->size || elffile_has_crc(debug, crc)) &&
		    elffile_has_section(debug->elf, ".symtab"))
			return true;
		elffile_close(debug);
	}
	return false;
}

/* Keep a copy of the program only if it has more than the program. */
static bool try_copy(struct dso_image *image, char *path)
{
	struct elffile *debug = &image->debug;

	if (open_with_id(debug, path, &image->file.id) && !elffile_has_dwarf(debug->elf) &&
	    (!elffile_has_section(debug->elf, ".symtab") ||
	     elffile_has_section(image->file.elf, ".symtab")))
		elffile_close(debug);
	return debug->elf;
}

/* Red Hat and Ubuntu mirror the path; perf may have cached a copy that was not stripped. */
static bool try_copies(struct dso *dso, const char *root)
{
	struct dso_image *image = dso->image;
	const char *path = dso->path.str, *packed = strstr(dso->basename.str, ".ko.");
	int len = packed ? packed + strlen(".ko") - path : (int)dso->path.len;

	return image->file.id.size &&
	       (try_copy(image, easprintf("%s" DEBUG_DIR "%.*s.debug", root, len, path)) ||
		try_copy(image, easprintf("%s" DEBUG_DIR "%.*s", root, len, path)) ||
		try_copy(image, cache_path(&image->file.id, "/elf")));
}

/* For an open program that has no DWARF of its own. */
bool locate_debug(struct dso *dso)
{
	struct dso_image *image = dso->image;
	const char *root = image->root ?: dso->dsos->paths.sysroot;
	const struct build_id *id = &image->file.id;
	char *packed = packed_path(dso->dsos, packed_debug_name(dso, id));

	return open_with_id(&image->debug, packed, id) ||
	       locate_local_debug(dso->dsos, &image->debug, root, id) ||
	       try_link(dso, root) || try_copies(dso, root) ||
	       try_server(dso->dsos, &image->debug, id);
}
