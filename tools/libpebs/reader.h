/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From perf's records, in a capture or in live rings, to decoded records in
 * time order.  api.c gives programs a stable face of this.  pebsdump, which is
 * built with the library, also looks at what lies behind each record.
 */
#ifndef LIBPEBS_READER_H
#define LIBPEBS_READER_H

#include "deferred.h"
#include "order.h"
#include "payload.h"
#include "perf_file.h"
#include "repeats.h"

/**
 * struct reader_mode - what the caller wants, and so what may be left undone
 * @problems_only: only records that are rejected or have warnings, in any order
 * @file_order: records as they are stored, and the header sections kept
 * @samples_commute: records in order only with the forks and mappings
 * @callchains: deferred call chains joined to their samples
 */
struct reader_mode {
	bool problems_only;
	bool file_order;
	bool samples_commute;
	bool callchains;
};

/**
 * struct item - what reader_next() found; valid until the next call
 * @rec: the perf record that it is, or is in; NULL for a bare buffer
 * @time: of a perf record that is no sample; 0 if it has none
 * @is_record: it is a record or a sample, and the rest is set
 * @record: its members, but for the level
 * @sample: the sample that it is, or is in; NULL for a bare buffer
 * @owns_sample: the rest of @sample describes it, rather than a drain
 * @hardware: the raw record, or NULL
 * @offset: its place in the input
 */
struct item {
	const struct perf_record *rec;
	u64 time;
	bool is_record;
	struct libpebs_record record;
	const struct sample *sample;
	bool owns_sample;
	const struct hardware *hardware;
	u64 offset;
};

struct reader {
	struct reader_mode mode;
	struct problems problems;
	struct events events;
	struct books books;
	u64 nr_unknown;			/* perf records of types that are too new */
	u64 nr_copies;			/* samples that were passed over as such */

	struct perf_file file;
	struct rings *rings;		/* in place of @file, for live events */
	bool has_ended;			/* the input; the queue may hold more */
	bool is_closed;			/* the books */

	struct repeats repeats;
	struct order order;
	struct deferred deferred;
	bool between_rounds;
	int waited_ms;

	struct perf_record rec;
	struct sample sample;
	struct payload payload;
	bool in_payload;
	struct item item;
};

/* Whatever follows reader_init(), call reader_close().  The reader may not move. */
void reader_init(struct reader *reader, const struct reader_mode *mode);
int reader_open(struct reader *reader, const char *path, const struct perf_file_ops *ops);
enum step reader_next(struct reader *reader, int timeout_ms);
void reader_close(struct reader *reader);

/* After a sample: the address of the code of the one @nr later, or any other number. */
static inline u64 reader_guess_ip(const struct reader *reader, unsigned int nr)
{
	const struct perf_record *rec = reader->item.rec;
	const u8 *later = order_guess(&reader->order, rec, nr);

	return later ? load64(later + rec->event->sample.ip, reader->events.swap) : 0;
}

#endif /* LIBPEBS_READER_H */
