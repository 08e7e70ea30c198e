// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the files behind a mapping.  A file is used only if its build ID is
 * the one in the capture, or if the capture has none for it.
 */
#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "symbols/dso.h"
#include "util/diag.h"
#include "util/file.h"

#define DEBUG_DIR	"/usr/lib/debug"

/* One path may have held several builds while perf was recording. */
struct path_entry {
	struct hash_key key;
	struct build_id id;	/* from the capture's table of build IDs */
	struct dso *dsos;
};

void dsos_init(struct dsos *dsos, const struct symbol_paths *paths)
{
	*dsos = (struct dsos){ .paths = *paths };
	if (!paths->sysroot)
		dsos->paths.sysroot = "";
	hash_init(&dsos->by_path, sizeof(struct path_entry));
}

static void dso_free(struct dso *dso)
{
	srclines_close(dso->lines);
	elf_end(dso->debug_elf);
	elf_end(dso->elf);
	symtab_free(&dso->code);
	symtab_free(&dso->data);
	free(dso->segments);
	free((char *)dso->path.str);
	free(dso);
}

void dsos_free(struct dsos *dsos)
{
	struct path_entry *entry;

	hash_for_each(&dsos->by_path, entry) {
		while (entry->dsos) {
			struct dso *dso = entry->dsos;

			entry->dsos = dso->next;
			dso_free(dso);
		}
	}
	hash_free(&dsos->by_path);
}

static struct path_entry *path_entry(struct dsos *dsos, const char *path)
{
	return hash_get(&dsos->by_path, hash_string(path), strlen(path));
}

/* @id is NULL unless the mapping came with a build ID of its own. */
struct dso *dsos_get(struct dsos *dsos, const char *path, enum dso_kind kind,
		     const struct build_id *id)
{
	struct path_entry *entry = path_entry(dsos, path);
	const char *slash;
	struct dso *dso;

	id = id ?: &entry->id;
	for (dso = entry->dsos; dso; dso = dso->next)
		if (dso->kind == kind && build_id_equal(&dso->id, id))
			return dso;

	dso = ezalloc(sizeof(*dso));
	dso->kind = kind;
	dso->number = ++dsos->nr;
	dso->id = *id;
	dso->path = name_of(estrdup(path));
	slash = strrchr(dso->path.str, '/');
	dso->basename = slash && slash[1] && *path == '/' ? name_of(slash + 1) :
							    dso->path;
	dso->next = entry->dsos;
	entry->dsos = dso;
	return dso;
}

void dsos_set_build_id(struct dsos *dsos, const char *path,
		       const struct build_id *id)
{
	struct path_entry *entry = path_entry(dsos, path);

	entry->id = *id;
	for (struct dso *dso = entry->dsos; dso; dso = dso->next)
		if (!dso->id.size && !dso->loaded)
			dso->id = *id;
}

/* Where perf record keeps its copy of everything that it sampled. */
char *dsos_cache_path(const struct build_id *id, const char *leaf)
{
	const char *dir = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");
	char text[BUILD_ID_TEXT];

	if (!id->size || (!dir && !home))
		return NULL;
	build_id_text(id, text);
	return easprintf("%s%s/.build-id/%.2s/%s/%s", dir ?: home,
			 dir ? "" : "/.debug", text, text + 2, leaf);
}

static char *debug_path(const char *root, const struct build_id *id)
{
	char text[BUILD_ID_TEXT];

	if (!id->size)
		return NULL;
	build_id_text(id, text);
	return easprintf("%s" DEBUG_DIR "/.build-id/%.2s/%s.debug", root, text,
			 text + 2);
}

/* Takes ownership of @path, which may be NULL. */
static Elf *open_matching(char *path, const struct build_id *wanted,
			  bool complain)
{
	char have_text[BUILD_ID_TEXT], wanted_text[BUILD_ID_TEXT];
	Elf *elf = path ? elffile_open(path) : NULL;
	struct build_id have;

	if (elf && wanted->size) {
		elffile_build_id(elf, &have);
		if (!build_id_equal(&have, wanted)) {
			if (complain)
				pr_notice("warning: %s has build ID %s, but %s was recorded; not using its symbols (try --sysroot)",
					  path,
					  have.size ? build_id_text(&have,
					  have_text) :
					  "none",
					  build_id_text(wanted, wanted_text));
			elf_end(elf);
			elf = NULL;
		}
	}
	free(path);
	return elf;
}

/* Open and free @path; warn if it is another build than @dso. */
Elf *dso_open_if_same(const struct dso *dso, char *path)
{
	return open_matching(path, &dso->id, true);
}

static bool has_crc(Elf *elf, u32 crc)
{
	size_t size;
	const char *image = elf_rawfile(elf, &size);

	return image && crc32_z(0, (const u8 *)image, size) == crc;
}

/* Follow .gnu_debuglink, whose checksum stands in for a missing build ID. */
static Elf *open_linked(const char *root, const struct dso *dso,
			const struct build_id *id)
{
	static const char *const places[][2] = {
		{ "", "" }, { "", ".debug/" }, { DEBUG_DIR, "" },
	};
	int dir_len = dso->basename.str - dso->path.str;
	GElf_Word crc;
	const char *link = dwelf_elf_gnu_debuglink(dso->elf, &crc);

	for (size_t i = 0; link && i < ARRAY_SIZE(places); i++) {
		char *path = easprintf("%s%s%.*s%s%s", root, places[i][0],
				       dir_len, dso->path.str, places[i][1],
				       link);
		Elf *elf = open_matching(path, id, false);

		if (elf && (id->size || has_crc(elf, crc)) &&
		    elffile_has_section(elf, ".symtab"))
			return elf;
		elf_end(elf);
	}
	return NULL;
}

static Elf *open_debug_file(const char *root, const struct dso *dso)
{
	struct build_id id;

	if (elffile_has_section(dso->elf, ".debug_info"))
		return NULL;
	elffile_build_id(dso->elf, &id);
	return open_matching(debug_path(root, &id), &id, false) ?:
	       open_matching(debug_path("", &id), &id, false) ?:
	       open_matching(dsos_cache_path(&id, "debug"), &id, false) ?:
	       open_linked(root, dso, &id);
}

static Elf *open_cached(const struct dso *dso, const char *leaf)
{
	return open_matching(dsos_cache_path(&dso->id, leaf), &dso->id, false);
}

static bool is_vdso(const struct dso *dso)
{
	return !strcmp(dso->path.str, "[vdso]");
}

/* A piped capture has no build IDs, and then the kernel's release has to do. */
static Elf *open_own_vdso(const struct dsos *dsos, const struct dso *dso)
{
	Elf *elf = is_vdso(dso) ? elffile_open_vdso() : NULL;
	struct build_id id;

	if (!elf)
		return NULL;
	elffile_build_id(elf, &id);
	if (dso->id.size ? build_id_equal(&id, &dso->id) : dsos->from_here)
		return elf;
	elf_end(elf);
	return NULL;
}

static Elf *open_image(const struct dsos *dsos, const struct dso *dso)
{
	char *path;

	if (dso->path.str[0] != '/')
		return open_cached(dso, "vdso") ?: open_own_vdso(dsos, dso);
	path = easprintf("%s%s", dsos->paths.sysroot, dso->path.str);
	return dso_open_if_same(dso, path) ?: open_cached(dso, "elf");
}

static void load_file(const struct dsos *dsos, struct dso *dso)
{
	dso->elf = open_image(dsos, dso);
	if (!dso->elf)
		return;

	dso->segments = elffile_segments(dso->elf, &dso->nr_segments);
	dso->vaddr_start = U64_MAX;
	for (size_t i = 0; i < dso->nr_segments; i++) {
		const struct segment *seg = &dso->segments[i];

		dso->vaddr_start = min_u64(dso->vaddr_start, seg->vaddr);
		dso->vaddr_end =
			max_u64(dso->vaddr_end, seg->vaddr + seg->memsz);
	}

	dso->debug_elf = open_debug_file(dsos->paths.sysroot, dso);
	if (dso->debug_elf)
		elffile_symbols(dso->debug_elf, &dso->code, &dso->data, NULL);
	elffile_symbols(dso->elf, &dso->code, &dso->data, NULL);
	elffile_plt_symbols(dso->elf, &dso->code);
	symtab_sort(&dso->code);
	symtab_sort(&dso->data);
}

static void load_jit_map(const char *root, struct dso *dso)
{
	char *path = easprintf("%s%s", root, dso->path.str);
	int fd = open_regular(path);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");

	if (file) {
		jit_map_read(file, &dso->code);
		fclose(file);
	}
	free(path);
}

/* perf records a build ID for each file that it sampled code in, if it can. */
void dso_warn_if_unverified(struct dsos *dsos, const struct dso *dso)
{
	struct build_id id;

	if (!dso->elf || dso->id.size || !dsos->from_elsewhere ||
	    *dsos->paths.sysroot || dsos->has_warned)
		return;
	elffile_build_id(dso->elf, &id);
	dsos->has_warned = id.size;
	if (id.size)
		pr_notice("warning: recorded on another system, with no build ID for %s; names from this machine's files may be wrong (try --sysroot, or perf record --buildid-mmap)",
			  dso->path.str);
}

/* Called on first use: most of what a program maps is never sampled. */
void dso_load(struct dsos *dsos, struct dso *dso)
{
	if (dso->loaded)
		return;
	dso->loaded = true;
	if (dso->kind == DSO_FILE)
		load_file(dsos, dso);
	else if (dso->kind == DSO_JIT)
		load_jit_map(dsos->paths.sysroot, dso);
}

/*
 * Work out, from an executable mapping, what the loader added to the file's
 * addresses.  Segments may share a page of the file, but only one executes.
 */
bool dso_bias(const struct dso *dso, u64 start, u64 size, u64 pgoff, u64 *bias)
{
	/* A 32-bit process has another vDSO under the same name. */
	if (start <= U32_MAX && is_vdso(dso) &&
	    gelf_getclass(dso->elf) == ELFCLASS64)
		return false;

	for (size_t i = 0; i < dso->nr_segments; i++) {
		const struct segment *seg = &dso->segments[i];

		if (seg->exec && pgoff < seg->offset + seg->filesz &&
		    seg->offset < pgoff + size) {
			*bias = start - pgoff + seg->offset - seg->vaddr;
			return true;
		}
	}
	return false;
}

const struct name *dso_srcline(struct dso *dso, u64 vaddr, u32 *line)
{
	if (!dso->elf)
		return NULL;
	if (!dso->lines)
		dso->lines = srclines_open(dso->debug_elf ?: dso->elf);
	return srclines_find(dso->lines, vaddr, line);
}
