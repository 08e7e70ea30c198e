/* SPDX-License-Identifier: GPL-2.0 */
/* From a record to what the tables count. */
#ifndef PEBSDUMP_TABLES_ACCESS_H
#define PEBSDUMP_TABLES_ACCESS_H

#include "records/record.h"
#include "tables/subject.h"
#include "util/names.h"

#define COMM_CACHE_BITS	8

/* The names of threads, by a hash of the TID.  Set @names, which keeps them, and zero the rest. */
struct comm_cache {
	struct names *names;
	struct known_comm {
		char text[COMM_LEN];
		const struct name *name;
	} known[1 << COMM_CACHE_BITS];
};

void access_fill(struct access *access, const struct record *record, struct comm_cache *comms);

#endif /* PEBSDUMP_TABLES_ACCESS_H */
