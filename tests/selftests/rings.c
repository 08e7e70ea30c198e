// SPDX-License-Identifier: GPL-2.0
/* Batches and bulk samples must suit the ring that they go into. */
#include <sys/mman.h>

#include "lib/event.h"
#include "lib/machine.h"
#include "lib/work.h"

#define PAGE	4096

/* The reader is as quick as can be: it empties the ring between any two records. */
TEST(default_batch_suits_a_small_ring)
{
	struct event event = event_of(LOADS, 211, S_IP | S_RAW);
	long records = 0;

	event.ring_size = 2 * PAGE;
	event_start(&event);
	for (int i = 0; i < 1000; i++) {
		work_loads(200);
		if (event.page->data_head - event.page->data_tail >= PAGE)
			records += event_drain(&event);
	}
	event_disable(&event);
	CHECK_GE(records, 900);
	CHECK_EQ(event_lost(&event), 0);
}

TEST(bulk_fits_itself_to_a_small_ring)
{
	struct event event = event_of(LOADS ",bulk=1", 101, S_RAW);
	long records = 0;

	event.ring_size = 2 * PAGE;
	books_mark();
	event_start(&event);
	for (int i = 0; i < 20; i++) {
		work_loads(40000);
		records += event_drain(&event);
	}
	event_disable(&event);
	records += event_drain(&event);
	CHECK_GE(records, 100);
	CHECK_EQ(records, book("delivered"));
	/* A sample that was dropped is lost with all its records. */
	CHECK_GE(book("dropped_ring"), 1000);
	CHECK_EQ(event_lost(&event), book("dropped_ring"));
}

/* Such a ring never refuses a sample, but one that is larger overwrites its own start. */
TEST(bulk_fits_a_ring_that_overwrites_itself)
{
	struct event event = event_of(LOADS ",bulk=1,batch=200", 101, S_RAW);
	const struct perf_event_mmap_page *page;
	const struct perf_event_header *header;
	int samples = 0;

	event.ring_size = 0;
	event.attr.write_backward = 1;
	event_open(&event, 0, -1);
	page = mmap(NULL, 2 * PAGE, PROT_READ, MAP_SHARED, event.fd, 0);
	CHECK(page != MAP_FAILED);
	event_enable(&event);
	work_loads(1000 * 102);
	event_disable(&event);

	for (u64 used = 0; ; samples++) {
		header = (const void *)((const u8 *)page + PAGE + (page->data_head + used) % PAGE);
		used += header->size;
		if (used >= PAGE)
			break;
		CHECK_EQ(header->type, PERF_RECORD_SAMPLE);
	}
	CHECK_GE(samples, 2);
}
