/* SPDX-License-Identifier: GPL-2.0 */
/* Huge pages, for memory that is read at random.  All of this is only advice. */
#ifndef PEBSDUMP_HEAP_H
#define PEBSDUMP_HEAP_H

#include "util/base.h"

void prefer_huge_pages(void *start, size_t size);
void prepare_heap(void);

#endif /* PEBSDUMP_HEAP_H */
