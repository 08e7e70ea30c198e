/* SPDX-License-Identifier: GPL-2.0 */
/* The PEBS records inside samples: the module's raw payload, and its reject tracepoint. */
#ifndef LIBPEBS_PAYLOAD_H
#define LIBPEBS_PAYLOAD_H

#include "books.h"
#include "sample.h"

struct payload {
	struct books *books;
	const struct perf_record *rec;
	struct pebs_raw_header header;
	const u8 *start;	/* of the header */
	const u8 *repaired;	/* the bitmap, or NULL */
	const u8 *phys;		/* the physical addresses, or NULL */
	u32 index;		/* of the next record */
	bool is_copy;		/* the input has had these records already */
	u32 nr_alike;		/* records after the last that have been judged with it */
	struct hardware hw;	/* the last */
};

bool payload_is_ours(const struct sample *sample);
bool payload_open(struct payload *payload, const struct sample *sample);
bool payload_walk(struct payload *payload, bool problems_only);
void payload_decode(const struct payload *payload, struct libpebs_record *record);
bool payload_open_reject(struct payload *payload, const struct sample *sample);

/* Put the next record in @payload->hw, and in the books.  Returns false at the end. */
static inline bool payload_next(struct payload *payload, bool problems_only)
{
	if (!payload->nr_alike)
		return payload_walk(payload, problems_only);
	payload->nr_alike--;
	payload->index++;
	payload->hw.record.data += payload->hw.record.size;
	return true;
}

#endif /* LIBPEBS_PAYLOAD_H */
