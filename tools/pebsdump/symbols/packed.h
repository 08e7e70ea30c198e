/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where an archive keeps programs and debug files.  A path may have held several
 * files, and a file may have no build ID, so each is kept under all that the
 * capture says of it.  Old archives rely on these names.
 */
#ifndef PEBSDUMP_PACKED_H
#define PEBSDUMP_PACKED_H

#include "symbols/dso.h"

/* These two return the name of a member, for free(). */
char *packed_name(const struct dso *dso);
char *packed_debug_name(const struct dso *dso, const struct build_id *id);

/* Takes ownership of @name.  NULL unless the capture came in an archive. */
char *packed_path(const struct dsos *dsos, char *name);

#endif /* PEBSDUMP_PACKED_H */
