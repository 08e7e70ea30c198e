// SPDX-License-Identifier: GPL-2.0
/*
 * Most of a line says which task and which instruction, and few of either make
 * up most of a capture.  So the text of those stretches is remembered, whatever
 * the format, which halves the cost of printing.
 */
#include <stdint.h>
#include <stdlib.h>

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

/* The group of fields with which @field is remembered, or 0. */
static u64 group_of(enum field field)
{
	if (BIT_ULL(field) & FIELDS_OF_TASK)
		return FIELDS_OF_TASK;
	return BIT_ULL(field) & FIELDS_OF_CODE ? FIELDS_OF_CODE : 0;
}

/* @printer has its ops, output and fields. */
void printer_begin(struct printer *printer)
{
	struct printer_span *span = NULL;

	for (unsigned int i = 0; i < printer->fields.nr; i++) {
		struct printer_column *column = &printer->columns[i];
		enum field field = printer->fields.fields[i];

		column->field = field;
		column->bit = BIT_ULL(field);
		column->kind = field_info[field].kind;
		printer->column_of[field] = column;
		if (!span || span->group != group_of(field) || span->fields > column->bit) {
			span = &printer->spans[printer->nr_spans++];
			*span = (struct printer_span){ .first = column, .group = group_of(field), };
			if (span->group)
				span->memos = ezalloc_lines(sizeof(struct memo) << MEMO_BITS);
		}
		span->end = column + 1;
		span->fields |= column->bit;
	}
	printer->ops->begin(printer);
}

void printer_end(struct printer *printer)
{
	for (unsigned int i = 0; i < printer->nr_spans; i++)
		free(printer->spans[i].memos);
}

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
					    struct memo_key key, size_t slot)
{
	struct memo *memo = &span->memos[slot];
	const u64 *w = key.words, *m = memo->key.words;
	u64 has = record->has & span->fields;
	char *end;

	if (likely(!((m[0] ^ w[0]) | (m[1] ^ w[1]) | (m[2] ^ w[2]) |
		     (m[3] ^ w[3]) | (m[4] ^ w[4]) | (m[5] ^ w[5]) |
		     (memo->has ^ has)) &&
		   memo->len)) {
		for (size_t i = 0; i < memo->len; i += MEMO_CHUNK)
			memcpy(p + i, memo->text + i, MEMO_CHUNK);
		return p + memo->len;
	}
	end = printer->ops->put_span(printer, p, span, record);
	if ((size_t)(end - p) <= sizeof(memo->text)) {
		memo->key = key;
		memo->has = has;
		memo->len = end - p;
		memcpy(memo->text, p, memo->len);
	}
	return end;
}

void printer_print(struct printer *printer, const struct record *record)
{
	const struct printer_ops *ops = printer->ops;
	const struct printer_span *span = printer->spans, *end = span + printer->nr_spans;
	char *p = out_begin(printer->out);

	*p = ops->opening;
	p += !!ops->opening;
	for (; span < end; span++) {
		if (!span->group) {
			p = ops->put_span(printer, p, span, record);
		} else if (span->group == FIELDS_OF_TASK) {
			struct memo_key key = task_key(record);

			p = put_remembered(printer, p, span, record, key, task_slot(key));
		} else {
			p = put_remembered(printer, p, span, record, code_key(record),
					   code_memo_slot(record));
		}
	}
	out_end(printer->out, ops->end_line(printer, p, record));
}
