/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Address spaces that remember their recent past.
 *
 * Mappings are applied in time order, but a batched PEBS record reaches the
 * file only when its buffer is drained.  By then its library may be gone, so
 * every lookup says what time it is asking about.
 */
#ifndef PEBSDUMP_SPACE_H
#define PEBSDUMP_SPACE_H

#include "symbols/dso.h"
#include "util/ranges.h"

struct map {
	u64 start, end;
	u64 pgoff;
	u64 born;
	struct dso *dso;
	u32 pid;	/* that made it, which may be an ancestor */
	bool exec;
};

/* The mappings that were replaced last, in all spaces: a ring of fixed size. */
struct history {
	struct forest forest;
	struct retired *ring;
	u64 nr_retired, nr_forgotten;
	size_t weight;		/* of the ring, in mappings */
	u64 last_version;
	bool has_warned;
};

struct space {
	struct ranges *maps;
	u64 version;		/* names this set of mappings, in all spaces */
	u64 changed;		/* the time of the last change */
	u64 last_retired;	/* its place in the history, counting from 1 */
};

/* Says whether @map can explain @addr, even if it does not contain it. */
typedef bool map_test_fn(const struct map *map, u64 addr, void *arg);

void history_init(struct history *history);
void history_free(struct history *history);
void space_map(struct space *space, struct history *history,
	       const struct map *map);
void space_unmap(struct space *space, struct history *history, u64 start, u64 end, u64 time);
void space_copy(struct space *space, const struct space *parent);
void space_free(struct space *space, struct history *history);
size_t space_weight(const struct space *space);
const struct map *space_find(const struct space *space,
			     const struct history *history, u64 addr, u64 time);
const struct map *space_find_near(const struct space *space,
				  const struct history *history, u64 addr,
				  u64 time, map_test_fn *test, void *arg);

#endif /* PEBSDUMP_SPACE_H */
