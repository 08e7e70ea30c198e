/* SPDX-License-Identifier: GPL-2.0 */
/* Printing records on a second thread, in order, while the first reads more. */
#ifndef PEBSDUMP_PRINT_QUEUE_H
#define PEBSDUMP_PRINT_QUEUE_H

#include "output/printer.h"

struct print_queue;

/* @printer has begun.  Flush the queue before any other use of its output, or of its source. */
struct print_queue *print_queue_new(struct printer *printer);
void print_queue_add(struct print_queue *queue, const struct record *record);
void print_queue_flush(struct print_queue *queue);
void print_queue_free(struct print_queue *queue);

#endif /* PEBSDUMP_PRINT_QUEUE_H */
