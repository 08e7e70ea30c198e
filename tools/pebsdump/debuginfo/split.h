/* SPDX-License-Identifier: GPL-2.0 */
/* The .dwo files of a program that was built with -gsplit-dwarf. */
#ifndef PEBSDUMP_SPLIT_H
#define PEBSDUMP_SPLIT_H

#include "symbols/dso.h"

/* @name is as the program has it.  Files that cannot be found are passed over. */
typedef void split_file_fn(const char *name, const void *data, size_t size, void *arg);

void dso_visit_split_files(struct dso *dso, split_file_fn *visit, void *arg);

#endif /* PEBSDUMP_SPLIT_H */
