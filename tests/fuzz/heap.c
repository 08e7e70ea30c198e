// SPDX-License-Identifier: GPL-2.0
/*
 * The heap log.  Most of a real one is zeros, so the input's first 56 bytes are
 * the header, and each 256 bytes after those are the start of a page.
 */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"
#include "heap/heap.h"

#define PIECE	256

static int spread(const u8 *data, size_t size)
{
	size_t piece = sizeof(struct heap_header);
	int fd = memfd_create("log", 0);

	for (off_t offset = 0; size; offset += HEAP_PAGE, piece = PIECE) {
		piece = min_u64(piece, size);
		if (pwrite(fd, data, piece, offset) < 0)
			abort();
		data += piece;
		size -= piece;
	}
	return fd;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct heap *heap = heap_read(spread(data, size), "log");
	struct heap_gap gap;

	/* Every fourth question is about the past. */
	for (u64 i = 0; heap && i < 512; i++) {
		u64 time = i % 4 ? i / 4 : i / 8, addr = i % 32 * 1024;
		const struct heap_block *block = heap_find(heap, 1 + i / 2 % 2, addr, time);

		if (block && (addr < block->start || addr >= block->end || block->born > time))
			abort();
		if (heap_find_gap(heap, 1 + i % 2, time, &gap) && gap.start > gap.end)
			abort();
	}
	heap_forget(heap, 1, U64_MAX);
	if (heap)
		heap_warn(heap);
	heap_close(heap);
	return 0;
}
