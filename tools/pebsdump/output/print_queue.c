// SPDX-License-Identifier: GPL-2.0
#include "output/print_queue.h"
#include "util/handoff.h"

#define ROW_ROOM	(sizeof(struct row) + FIELD_NR * sizeof(union value) + \
			 NR_FLEETING * (sizeof(struct name) + NAME_LIMIT + 8))
#define BATCH_BYTES	(64 * SZ_1K)

/* A record's values, in the order of its columns.  Copies of its fleeting names follow. */
struct row {
	fields_t has;
	size_t size;
	union value values[];
} __attribute((packed, aligned(8)));

/**
 * struct print_queue - records that wait to be printed
 * @printer:	the first thread's
 * @trees:	fields that are printed from what lies behind a record, and so cannot wait
 * @next:	the place for the next row
 * @full:	past this, another may not fit in the batch
 * @second_printer: the second thread's
 * @record:	likewise; it has only values
 * @handoff:	between the two
 */
struct print_queue {
	struct printer *printer;
	fields_t trees;
	u8 *next, *full;
	struct printer second_printer __attribute((aligned(CACHE_LINE)));
	struct record record;
	struct handoff handoff;
};

static void print_batch(struct handoff *handoff, void *batch, size_t size)
{
	struct print_queue *queue = container_of(handoff, struct print_queue, handoff);
	struct printer *printer = &queue->second_printer;
	struct record *record = &queue->record;

	for (const u8 *next = batch, *end = next + size; next < end;) {
		const struct row *row = (const void *)next;
		const struct printer_column *const *columns = printer_present(printer, row->has);

		record->has = row->has;
		for (size_t i = 0; columns[i]; i++)
			record->value[columns[i]->field] = row->values[i];
		printer->ops->print(printer, record);
		next += row->size;
	}
}

static void start_batch(struct print_queue *queue, u8 *batch)
{
	queue->next = batch;
	queue->full = batch + BATCH_BYTES;
}

struct print_queue *print_queue_new(struct printer *printer)
{
	struct print_queue *queue = ezalloc_lines(sizeof(*queue));

	queue->printer = printer;
	queue->second_printer = *printer;
	for (unsigned int i = 0; i < printer->fields.nr; i++)
		if (printer->columns[i].kind == KIND_TREE)
			queue->trees |= FIELD_BIT(printer->columns[i].field);
	start_batch(queue, handoff_init(&queue->handoff, BATCH_BYTES + ROW_ROOM, print_batch));
	return queue;
}

/* Returns the end of the copy. */
static inline u8 *copy_name(u8 *at, union value *value)
{
	const struct name *name = value->name;
	struct name *copy = (void *)at;
	char *text = (char *)(copy + 1);

	*copy = *name;
	copy->str = text;
	*put_plain(text, name->str, name->len) = '\0';
	value->name = copy;
	return (u8 *)text + align8(name->len + 1);
}

void print_queue_add(struct print_queue *queue, const struct record *record)
{
	const struct printer_column *const *columns;
	struct row *row = (void *)queue->next;
	union value *fleeting[NR_FLEETING + 1], **last = fleeting;
	size_t nr;

	if (record->has & queue->trees) {
		print_queue_flush(queue);
		queue->printer->ops->print(queue->printer, record);
		return;
	}
	columns = printer_present(queue->printer, record->has);
	for (nr = 0; columns[nr]; nr++) {
		row->values[nr] = record->value[columns[nr]->field];
		*last = &row->values[nr];
		last += columns[nr]->is_fleeting;
	}
	queue->next = (u8 *)&row->values[nr];
	for (union value **value = fleeting; value < last; value++)
		queue->next = copy_name(queue->next, *value);
	row->has = record->has;
	row->size = queue->next - (u8 *)row;
	if (unlikely(queue->next > queue->full))
		start_batch(queue, handoff_pass(&queue->handoff, queue->next));
}

/* As far as the output's buffer. */
void print_queue_flush(struct print_queue *queue)
{
	start_batch(queue, handoff_drain(&queue->handoff, queue->next));
}

void print_queue_free(struct print_queue *queue)
{
	print_queue_flush(queue);
	handoff_free(&queue->handoff);
	free(queue);
}
