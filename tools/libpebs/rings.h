/* SPDX-License-Identifier: GPL-2.0 */
/* The rings of live events: one on each CPU, shared by all events there. */
#ifndef LIBPEBS_RINGS_H
#define LIBPEBS_RINGS_H

#include "splitter.h"

struct rings;

struct rings *rings_new(const struct events *events, size_t ring_size);
int rings_add(struct rings *rings, int fd, int cpu);
int rings_hold(struct rings *rings, int fd);
void rings_start(struct rings *rings);
enum step rings_next(struct rings *rings, struct perf_record *rec, int timeout_ms);
void rings_stop(struct rings *rings);
u64 rings_lost(const struct rings *rings);
void rings_close(struct rings *rings);

#endif /* LIBPEBS_RINGS_H */
