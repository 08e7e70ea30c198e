/* SPDX-License-Identifier: GPL-2.0 */
/* The things that get mapped: programs, libraries, the kernel, plain memory. */
#ifndef PEBSDUMP_DSO_H
#define PEBSDUMP_DSO_H

#include "symbols/elffile.h"
#include "symbols/srcline.h"
#include "util/hash.h"

enum dso_kind {
	DSO_MEMORY,	/* anonymous, [heap], [stack]: it has only a name */
	DSO_FILE,
	DSO_JIT,
	DSO_KERNEL,
	DSO_MODULE,
};

struct dso {
	enum dso_kind kind;
	u32 number;		/* from 1, in order of appearance */
	struct name path;
	struct name basename;
	struct build_id id;	/* as recorded in the capture */
	bool loaded;
	struct symtab code, data;
	struct segment *segments;
	size_t nr_segments;
	u64 vaddr_start, vaddr_end;
	Elf *elf, *debug_elf;
	struct srclines *lines;
	struct dso *next;
};

/* Where to look for symbols.  Any member may be NULL. */
struct symbol_paths {
	const char *sysroot;
	const char *kallsyms;
	const char *vmlinux;
};

struct dsos {
	struct hash by_path;
	struct symbol_paths paths;
	u32 nr;
	/* Was it recorded under the running kernel?  Neither, if it does not say. */
	bool from_here, from_elsewhere;
	bool has_warned;
};

void dsos_init(struct dsos *dsos, const struct symbol_paths *paths);
void dsos_free(struct dsos *dsos);
struct dso *dsos_get(struct dsos *dsos, const char *path, enum dso_kind kind,
		     const struct build_id *id);
void dsos_set_build_id(struct dsos *dsos, const char *path,
		       const struct build_id *id);

char *dsos_cache_path(const struct build_id *id, const char *leaf);
Elf *dso_open_if_same(const struct dso *dso, char *path);
void dso_load(struct dsos *dsos, struct dso *dso);
void dso_warn_if_unverified(struct dsos *dsos, const struct dso *dso);
bool dso_bias(const struct dso *dso, u64 start, u64 size, u64 pgoff, u64 *bias);
const struct name *dso_srcline(struct dso *dso, u64 vaddr, u32 *line);

#endif /* PEBSDUMP_DSO_H */
