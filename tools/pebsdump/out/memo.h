/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Most of a line says which task and which instruction, and few of either make
 * up most of a capture.  So the text of those stretches is remembered, whatever
 * the format, which halves the cost of printing.
 */
#ifndef PEBSDUMP_MEMO_H
#define PEBSDUMP_MEMO_H

#include <stdint.h>

#include "out/printer.h"

#define FIELDS_OF_TASK	(FIELDS(CPU, EVENT) | F(VERDICT))
#define FIELDS_OF_CODE	FIELDS(IP, EXACT)

#define MEMO_BITS	12
#define MEMO_CHUNK	64

struct memo_key {
	u64 words[6];
};

struct memo {
	struct memo_key key;
	u64 has;
	u64 len;
	char text[3 * MEMO_CHUNK];
};

/* How a format writes the columns of a span, each with a separator after it. */
typedef char *(*put_span_fn)(struct printer *printer, char *p,
			     const struct printer_span *span,
			     const struct record *record);

/* The name of a thread is the one name whose text changes in place. */
static inline struct memo_key task_key(const struct record *record)
{
	const struct name *comm = record_name(record, FIELD_COMM);

	return (struct memo_key){ {
		record_get(record, FIELD_TID) << 32 |
			(u32)record_get(record, FIELD_CPU),
		(uintptr_t)record->event,
		(uintptr_t)record_name(record, FIELD_VERDICT),
		record_get(record, FIELD_PID),
		comm ? load64(comm->str, false) : 0,
		comm ? load64(comm->str + 8, false) : 0,
	} };
}

static inline size_t task_slot(struct memo_key key)
{
	return hash_small((key.words[0] ^ key.words[0] >> 24) + key.words[1] + key.words[2],
			  MEMO_BITS);
}

static inline struct memo_key code_key(const struct record *record)
{
	bool mapped = record_has(record, FIELD_DSO);

	return (struct memo_key){ {
		record_get(record, FIELD_IP),
		mapped ? (uintptr_t)record->code->dso : 0,
		mapped ? record->code->vaddr : 0,
		record_get(record, FIELD_EXACT),
	} };
}

/* By the address alone, so as not to wait for the symbol to be looked up. */
static inline size_t code_memo_slot(const struct record *record)
{
	return hash_small(record_get(record, FIELD_IP), MEMO_BITS);
}

static __always_inline char *put_remembered(struct printer *printer, char *p,
					    const struct printer_span *span,
					    const struct record *record,
					    struct memo_key key, size_t slot,
					    put_span_fn put_span)
{
	struct memo *memo = &span->memos[slot];
	const u64 *w = key.words, *m = memo->key.words;
	u64 has = record->has & span->fields, len = memo->len;
	char *end;

	if (likely(!((m[0] ^ w[0]) | (m[1] ^ w[1]) | (m[2] ^ w[2]) |
		     (m[3] ^ w[3]) | (m[4] ^ w[4]) | (m[5] ^ w[5]) |
		     (memo->has ^ has)) &&
		   len)) {
		for (size_t i = 0; i < len; i += MEMO_CHUNK)
			memcpy(p + i, memo->text + i, MEMO_CHUNK);
		return p + len;
	}
	end = put_span(printer, p, span, record);
	if ((size_t)(end - p) <= sizeof(memo->text)) {
		memo->key = key;
		memo->has = has;
		memo->len = end - p;
		memcpy(memo->text, p, memo->len);
	}
	return end;
}

/* Inline, so that each format has a copy with its @put_span built in. */
static __always_inline char *put_spans(struct printer *printer, char *p,
				       const struct record *record,
				       put_span_fn put_span)
{
	const struct printer_span *span = printer->spans, *end = span + printer->nr_spans;

	for (; span < end; span++) {
		if (!span->group) {
			p = put_span(printer, p, span, record);
		} else if (span->group == FIELDS_OF_TASK) {
			struct memo_key key = task_key(record);

			p = put_remembered(printer, p, span, record, key, task_slot(key), put_span);
		} else {
			p = put_remembered(printer, p, span, record, code_key(record),
					   code_memo_slot(record), put_span);
		}
	}
	return p;
}

#endif /* PEBSDUMP_MEMO_H */
