// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "cmd/command.h"
#include "output/print_queue.h"
#include "util/diag.h"

struct dump {
	struct consumer consumer;
	struct printer printer;
	struct print_queue *queue;
};

static void print_record(struct consumer *consumer, const struct record *record)
{
	print_queue_add(container_of(consumer, struct dump, consumer)->queue, record);
}

static void flush_output(struct consumer *consumer)
{
	struct dump *dump = container_of(consumer, struct dump, consumer);

	print_queue_flush(dump->queue);
	out_flush(dump->printer.out);
}

static void choose_fields(struct printer *printer,
			  const struct options *options)
{
	fields_t defaults = options->source.bare.format ? printer->ops->buffer_fields :
							  printer->ops->capture_fields;
	struct field_list *list = &printer->fields;

	if (options->fields)
		field_list_parse(list, options->fields, defaults);
	else
		field_list_add(list, defaults);
	if (options->hex)
		field_list_add(list, F(BYTES));
}

int cmd_dump(const struct options *options, struct out *out)
{
	static const struct printer_ops *const printers[] = {
		[STYLE_TEXT] = &text_printer,
		[STYLE_JSON] = &json_printer,
		[STYLE_CSV] = &csv_printer,
	};
	struct dump dump = {
		.consumer = { .record = print_record, .idle = flush_output, .whole = true },
		.printer = { .ops = printers[options->style], .out = out },
	};
	struct source source;

	choose_fields(&dump.printer, options);
	dump.consumer.fields = dump.printer.fields.mask;
	dump.consumer.needs_heap = options->fields && strstr(options->fields, "alloc_");
	/* Records that scroll by are progress enough. */
	dump.consumer.quiet = isatty(out->fd);

	if (!source_open(&source, &options->source, &dump.consumer)) {
		printer_begin(&dump.printer);
		dump.queue = print_queue_new(&dump.printer);
		source_read(&source);
		print_queue_free(dump.queue);
		out_flush(out);
		source_summarize(&source);
	}
	return source_close(&source);
}
