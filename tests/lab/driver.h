/* SPDX-License-Identifier: GPL-2.0 */
/* Events of Linux's own driver. A failure ends the program. */
#ifndef DRIVER_H
#define DRIVER_H

#include <linux/perf_event.h>

#define RING_BYTES	(32 * 4096)

void move_to(int cpu);

/* Stay on @cpu, and open all further events on @pmu. */
void enter(const char *pmu, int cpu);

/* For this thread. It starts disabled, unless it has a @leader. */
int open_on_pmu(struct perf_event_attr attr, int leader);

struct perf_event_mmap_page *map_ring(int fd);
void run_counted(int fd, void (*loop)(unsigned long), unsigned long rounds);

#endif /* DRIVER_H */
