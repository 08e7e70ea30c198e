/* SPDX-License-Identifier: GPL-2.0 */
/* perf's data source word, in words. */
#ifndef PEBSDUMP_ACCESS_H
#define PEBSDUMP_ACCESS_H

#include "records/record.h"

void access_describe(struct record *record, u64 data_src, fields_t wanted);
const struct name *access_level(u64 data_src);
unsigned int access_level_rank(u64 word);

#endif /* PEBSDUMP_ACCESS_H */
