/* SPDX-License-Identifier: GPL-2.0 */
/* The things that get mapped: programs, libraries, the kernel, plain memory. */
#ifndef PEBSDUMP_DSO_H
#define PEBSDUMP_DSO_H

#include <time.h>

#include "symbols/elffile.h"
#include "util/hash.h"

enum dso_kind {
	DSO_MEMORY,	/* anonymous, [heap], a file of data: it has only a name */
	DSO_FILE,
	DSO_JIT,
	DSO_KERNEL,
	DSO_MODULE,
	DSO_KSYMBOL,	/* code that the kernel made and announced, such as a BPF program */
};

/* Which file a mapping was of.  It has either of these, or neither. */
struct identity {
	struct build_id id;
	u64 device, inode, generation;	/* 0 if unknown */
};

/* A process that maps a file.  If it still runs, the file can be had through it. */
struct mapper {
	u32 pid;
	u64 start, end;
};

/* What is read from the files, on first use: most of what is mapped is never sampled. */
struct dso_image {
	struct elffile file;	/* for want of the program itself, this may be its debug file */
	struct elffile debug, supplement;
	char *root;		/* under which @file was found */
	struct segment *segments;
	size_t nr_segments;
	u64 vaddr_start, vaddr_end;
	bool lacks_offsets;	/* the segments are those of a debug file */
	bool has_symbols;
	struct symtab code, data;
	u8 *text;		/* of a module: its file's code, linked at @vaddr_start */
	u64 text_size;
	const struct boot *boot;	/* or else this has the code, if there is no file */
	const struct kallsyms_module *listed;	/* if the kernel's boot has this module */
	struct hash got;
	struct Dwarf_CFI_s *cfi;
	bool has_cfi;
	bool has_changed;
};

/* What a higher layer has worked out about a file, and how to free it. */
struct attachment {
	void *state;		/* NULL if there is nothing to know */
	void (*release)(void *state);
	bool is_known;		/* that layer has looked */
};

static inline void attachment_release(struct attachment *attachment)
{
	if (attachment->state)
		attachment->release(attachment->state);
}

struct dso {
	enum dso_kind kind;
	u32 number;		/* from 1, in order of appearance */
	struct name path;
	struct name basename;
	struct identity identity;
	struct dsos *dsos;
	struct dso_image *image;
	struct attachment debuginfo, types;
	char *complaint;	/* why it lacks names, until the user has been told */
	struct dso *next;
};

/* Where to look for symbols.  Any member may be NULL. */
struct symbol_paths {
	const char *sysroot;
	const char *kallsyms;
	const char *vmlinux;
	const char *archive;	/* where the capture's was unpacked; see packed.h */
};

/* What the capture's table of build IDs says of one path. */
struct listed_id {
	struct hash_key key;
	struct build_id id;
	u64 inode;		/* of the first file that was mapped from it */
	bool is_repeated;	/* several files had the path */
	bool is_ambiguous;	/* and their IDs differ */
};

struct dsos {
	struct hash by_identity, listed_ids;
	struct dso *list;
	u32 nr;
	size_t bytes[2];	/* of plain memory, and of the rest */
	struct symbol_paths paths;
	/* Was it recorded under the running kernel?  Neither, if it does not say. */
	bool from_here, from_elsewhere;
	bool is_live;		/* there is no capture: the records come as they are made */
	struct timespec written;	/* when the capture last was; 0 for a pipe */
	unsigned int nr_warnings;
	struct debuginfod *debuginfod;
	struct kernel *kernel;		/* may be NULL */
};

/* dsos.c */
void dsos_init(struct dsos *dsos, const struct symbol_paths *paths);
void dsos_free(struct dsos *dsos);
struct dso *dsos_get(struct dsos *dsos, const char *path, enum dso_kind kind,
		     const struct identity *identity);
void dsos_set_build_id(struct dsos *dsos, const char *path, const struct build_id *id);
const struct listed_id *dsos_listed_id(const struct dsos *dsos, const char *path);
void dsos_warn(struct dsos *dsos, const char *fmt, ...) __printf(2, 3);

/* dso.c.  The others need an open one. */
struct dso_image *dso_open(struct dso *dso, const struct mapper *mapper);
void dso_read_segments(struct dso *dso);
void dso_load_symbols(struct dso *dso);
bool dso_vaddr(const struct dso *dso, u64 offset, u64 *vaddr);
bool dso_bias(const struct dso *dso, u64 start, u64 size, u64 pgoff, u64 *bias);
u8 *dso_read_code(const struct dso *dso, u64 vaddr, u64 *size);

/* got.c */
u64 dso_got_target(struct dso *dso, u64 vaddr);

/* dso.c.  These take any. */
bool dso_try_open(struct dso *dso);
bool dso_is_intact(struct dso *dso);
void dso_note_fault(struct dso *dso, const char *fmt, ...) __printf(2, 3);
void dso_complain(struct dso *dso);
void dso_free(struct dso *dso);

static inline bool dso_is_in_kernel(const struct dso *dso)
{
	return dso->kind == DSO_KERNEL || dso->kind == DSO_MODULE;
}

/* Is it open, with a file or the kernel's memory behind it? */
static inline bool dso_has_image(const struct dso *dso)
{
	return dso->image && (dso->image->file.elf || dso->image->boot);
}

/* The file that has the debug information of an open dso, if any does. */
static inline struct elffile *dso_debug_file(const struct dso *dso)
{
	return dso->image->debug.elf ? &dso->image->debug : &dso->image->file;
}

#endif /* PEBSDUMP_DSO_H */
