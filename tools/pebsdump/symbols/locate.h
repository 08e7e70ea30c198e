/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the files behind a mapping, and making sure that they are the recorded ones. */
#ifndef PEBSDUMP_LOCATE_H
#define PEBSDUMP_LOCATE_H

#include "symbols/dso.h"

/* locate.c: the program.  If it fails, it leaves a complaint. */
bool locate_program(struct dso *dso, const struct mapper *mapper);

/* debugfile.c: files by build ID.  All of these take ownership of paths, which may be NULL. */
char *cache_path(const struct build_id *id, const char *leaf);
bool open_with_id(struct elffile *file, char *path, const struct build_id *id);
bool locate_by_id(struct dsos *dsos, struct elffile *file, const struct build_id *id);
bool locate_local_debug(struct dsos *dsos, struct elffile *file, const char *root,
			const struct build_id *id);
bool locate_debug_by_id(struct dsos *dsos, struct elffile *file, const char *root,
			const struct build_id *id);
bool locate_debug(struct dso *dso);

/* jit.c */
void jit_load(struct dso *dso, u32 pid);
bool recorded_since_boot(const struct dsos *dsos);

#endif /* PEBSDUMP_LOCATE_H */
