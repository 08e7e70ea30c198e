// SPDX-License-Identifier: GPL-2.0
#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>

#include "util/heap.h"

#define HUGE_PAGE	(2 * SZ_1M)
#define HUGE_HEAP	(16 * SZ_1M)

/* For those that lie wholly in the range. */
void prefer_huge_pages(void *start, size_t size)
{
	size_t skip = -(uintptr_t)start % HUGE_PAGE;

	if (size >= skip + HUGE_PAGE)
		madvise((u8 *)start + skip, (size - skip) & -HUGE_PAGE, MADV_HUGEPAGE);
}

/*
 * The queues and caches that every sample passes through take a few megabytes,
 * and in small pages their faults and TLB misses cost up to a tenth of the run.
 * So have glibc grow its heap in one step, and keep them there.  This must come
 * before any other allocation.
 */
void prepare_heap(void)
{
#ifdef M_TOP_PAD
	static void *held[2] __attribute((used));

	if (!mallopt(M_TOP_PAD, HUGE_HEAP) || !mallopt(M_MMAP_THRESHOLD, 2 * HUGE_PAGE))
		return;
	held[0] = emalloc(1);
	prefer_huge_pages(held[0], HUGE_HEAP);
	/* Skip to a huge page, so that peak memory is the same wherever the heap starts. */
	held[1] = emalloc(-(uintptr_t)held[0] % HUGE_PAGE);
#endif
}
