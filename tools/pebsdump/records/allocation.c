// SPDX-License-Identifier: GPL-2.0
/* The fields that come from the heap log. */
#include <time.h>

#include "heap/site.h"
#include "records/fill.h"

/* Read a capture once for its addresses alone.  The main reading reports what is wrong with it. */
struct touched *capture_touches(const char *path)
{
	struct reader *reader = emalloc(sizeof(*reader));
	struct touched *touched = touched_new();

	reader_init(reader, &(struct reader_mode){ .file_order = true });
	if (!reader_open(reader, path, NULL))
		while (reader_next(reader, -1) == STEP_RECORD)
			if (reader->item.is_record && reader->item.record.has & LIBPEBS_HAS_ADDR)
				touched_add(touched, reader->item.record.addr);
	reader_close(reader);
	free(reader);
	return touched;
}

/* Can the record's time be compared with the heap log's? */
bool record_has_log_time(const struct record *record)
{
	const struct perf_event_attr *attr = &record->event->attr;

	return attr->use_clockid && attr->clockid == CLOCK_MONOTONIC &&
	       record_has(record, FIELD_TIME) && !record_has(record, FIELD_TIME_APPROXIMATE);
}

void record_fill_allocation(struct record *record)
{
	u64 addr = record->value[FIELD_ADDR].n;
	const struct heap_block *block;
	const struct alloc_site *site;

	if (!record_has_log_time(record)) {
		heap_note_unusable(record->heap);
		return;
	}
	block = heap_find(record->heap, record->context.pid, addr, record->context.time);
	if (!block)
		return;
	record_set(record, FIELD_ALLOC_SIZE, block->size);
	record_set(record, FIELD_ALLOC_OFFSET, addr - block->addr);
	site = sites_find(record->sites, record->context, block);
	record->site = site;
	if (site && site->symbol)
		record_set_name(record, FIELD_ALLOC_SYMBOL, site->symbol);
	if (site && site->file) {
		record_set_name(record, FIELD_ALLOC_FILE, site->file);
		record_set(record, FIELD_ALLOC_LINE, site->line);
	}
}
