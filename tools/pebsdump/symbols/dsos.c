// SPDX-License-Identifier: GPL-2.0
/* One entry for each file, though a path may have held several. */
#include <stdarg.h>
#include <stdio.h>

#include "symbols/debuginfod.h"
#include "symbols/dso.h"
#include "util/diag.h"

#define WARNING_LIMIT	20

/* For the entries of plain memory, and again for the rest. */
#define BYTES_LIMIT	(24 * SZ_1M)
#define LISTED_LIMIT	300000

struct dso_entry {
	struct hash_key key;
	struct dso *dso;
};

void dsos_init(struct dsos *dsos, const struct symbol_paths *paths)
{
	*dsos = (struct dsos){ .paths = *paths };
	if (!paths->sysroot)
		dsos->paths.sysroot = "";
	hash_init(&dsos->by_identity, sizeof(struct dso_entry));
	hash_init(&dsos->listed_ids, sizeof(struct listed_id));
}

void dsos_free(struct dsos *dsos)
{
	while (dsos->list) {
		struct dso *dso = dsos->list;

		dsos->list = dso->next;
		dso_is_intact(dso);	/* for its warning */
		dso_free(dso);
	}
	hash_free(&dsos->by_identity);
	hash_free(&dsos->listed_ids);
	debuginfod_close(dsos->debuginfod);
}

/* A capture from another machine may lack hundreds of files. */
void dsos_warn(struct dsos *dsos, const char *fmt, ...)
{
	char text[2048];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	if (++dsos->nr_warnings <= WARNING_LIMIT)
		pr_notice("warning: %s", text);
	else if (dsos->nr_warnings == WARNING_LIMIT + 1)
		pr_notice("warning: more files lack names; only the first %d are listed",
			  WARNING_LIMIT);
}

static u64 identity_key(enum dso_kind kind, const struct identity *identity)
{
	u64 key = hash_bytes((const char *)identity->id.bytes, BUILD_ID_MAX) + kind;

	key = hash_mix(key, identity->device);
	key = hash_mix(key, identity->inode);
	return hash_mix(key, identity->generation) >> 1;
}

static void note_inode(struct dsos *dsos, const char *path, u64 inode)
{
	struct listed_id *listed = hash_find(&dsos->listed_ids, hash_string(path), 0);

	if (!listed || !inode)
		return;
	listed->inode = listed->inode ?: inode;
	listed->is_repeated |= listed->inode != inode;
}

static struct dso *new_dso(struct dsos *dsos, const char *path, enum dso_kind kind,
			   const struct identity *identity)
{
	struct dso *dso = emalloc(sizeof(*dso));
	const char *slash;

	*dso = (struct dso){
		.kind = kind,
		.number = ++dsos->nr,
		.path = name_of(estrndup(path, NAME_LIMIT)),
		.identity = *identity,
		.dsos = dsos,
		.next = dsos->list,
	};
	slash = strrchr(dso->path.str, '/');
	dso->basename = slash && slash[1] && *path == '/' ? name_of(slash + 1) : dso->path;
	dsos->list = dso;
	note_inode(dsos, path, identity->inode);
	dsos->bytes[kind != DSO_MEMORY] += sizeof(*dso) + dso->path.len;
	return dso;
}

/* What stands for everything that there is no more room for. */
static struct dso *get_overflow(struct dsos *dsos)
{
	static const struct identity none;
	struct dso_entry *entry = hash_get(&dsos->by_identity, 0, 0);

	if (!entry->dso) {
		entry->dso = new_dso(dsos, "[other]", DSO_MEMORY, &none);
		pr_notice("warning: the capture maps too many different files; the later ones are called [other]");
	}
	return entry->dso;
}

/* @identity may be NULL. */
struct dso *dsos_get(struct dsos *dsos, const char *path, enum dso_kind kind,
		     const struct identity *identity)
{
	struct identity own = identity ? *identity : (struct identity){};
	u64 a = hash_string(path), b;
	struct dso_entry *entry;

	/* /proc does not give it, and the processes found there share their files with others. */
	if (dsos->is_live)
		own.generation = 0;
	b = identity_key(kind, &own);
	entry = hash_find(&dsos->by_identity, a, b);

	/* While a pipe is read, a program may be written over and run again. */
	if (entry && (entry->dso->identity.id.size || dso_is_intact(entry->dso)))
		return entry->dso;
	if (kind != DSO_KERNEL && dsos->bytes[kind != DSO_MEMORY] > BYTES_LIMIT)
		return get_overflow(dsos);
	entry = entry ?: hash_insert(&dsos->by_identity, a, b);
	entry->dso = new_dso(dsos, path, kind, &own);
	return entry->dso;
}

void dsos_set_build_id(struct dsos *dsos, const char *path, const struct build_id *id)
{
	struct listed_id *listed = hash_find(&dsos->listed_ids, hash_string(path), 0);

	if (listed) {
		listed->is_repeated = true;
		listed->is_ambiguous |= !build_id_equal(&listed->id, id);
	} else if (id->size && dsos->listed_ids.nr < LISTED_LIMIT) {
		listed = hash_insert(&dsos->listed_ids, hash_string(path), 0);
		listed->id = *id;
	}
}

/* Never NULL; the ID's size is 0 if the path is not listed. */
const struct listed_id *dsos_listed_id(const struct dsos *dsos, const char *path)
{
	static const struct listed_id none;

	return hash_find(&dsos->listed_ids, hash_string(path), 0) ?: &none;
}
