// SPDX-License-Identifier: GPL-2.0
/* Records from a bare DS buffer, in binary or as a pasted hex dump. */
#include <stdlib.h>
#include <sys/mman.h>

#include "read/yield.h"
#include "util/diag.h"

#define PIPE_LIMIT	(1024 * SZ_1M)
#define RELEASE_STEP	(4 * SZ_1M)

#define MODEL_ICELAKE		0x6a
#define MODEL_SAPPHIRE_RAPIDS	0x8f

/* The commonest CPU of each format, for when the user names none. */
static const u8 usual_models[] = {
	[1] = 0x3c,
	[2] = 0x3c,
	[3] = 0x5e,
	[4] = MODEL_ICELAKE,
	[5] = 0xad,
	[6] = 0xbd,
	[PEBS_FORMAT_ARCH] = 0xcc,
};

static int map_input(struct source *source, struct input *in)
{
	if (input_make_seekable(in, "", 0, PIPE_LIMIT))
		return -1;
	if (!in->size)
		return 0;
	/* A private mapping, so that repairs never reach the file. */
	source->buffer = mmap(NULL, in->size, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_NORESERVE, in->fd, 0);
	if (source->buffer == MAP_FAILED) {
		source->buffer = NULL;
		return pr_err("cannot map the file: %m");
	}
	source->buffer_size = in->size;
	source->is_mapped = true;
	return 0;
}

static int decode_text(struct source *source)
{
	size_t size = 0;
	u8 *bytes = hextext_decode(source->buffer, source->buffer_size,
				   source->options->form, &source->problems,
				   &size);

	bare_close(source);
	source->buffer = bytes;
	source->buffer_size = size;
	return bytes ? 0 : -1;
}

int bare_open(struct source *source)
{
	enum input_form form = source->options->form;
	struct input in;
	int err = input_open(&in, source->options->path) ?:
							   map_input(source, &in);

	input_close(&in);
	if (err || !source->buffer_size || form == INPUT_BINARY)
		return err;
	if (source->buffer_size >= 8 &&
	    load64(source->buffer, false) == PERF_MAGIC) {
		pr_err("this is a perf.data file, which describes itself; leave out --raw and --enabled");
		return -1;
	}
	if (form != INPUT_AUTO ||
	    hextext_detect(source->buffer, source->buffer_size))
		return decode_text(source);
	return 0;
}

void bare_close(struct source *source)
{
	if (source->is_mapped)
		munmap(source->buffer, source->buffer_size);
	else
		free(source->buffer);
	source->is_mapped = false;
}

static void init_source(struct hardware *hw, unsigned int model,
			unsigned int core_type, u32 config)
{
	pebs_source_init(&hw->source, model >> 8 ?: 6, model & 0xff, core_type,
			 config);
}

/* For a record whose event is not known: only a latency event has a latency. */
void bare_guess_source(struct hardware *hw, unsigned int model,
		       unsigned int core_type)
{
	bool timed = pebs_field(hw->record.data, hw->walk.layout.latency);

	init_source(hw, model, core_type, 0);
	hw->source.access = timed && hw->source.core != PEBS_CORE_UNKNOWN ?
			    PEBS_ACCESS_LOAD_LATENCY : PEBS_ACCESS_UNKNOWN;
}

static void choose_source(struct source *source, struct hardware *hw)
{
	const struct source_options *options = source->options;
	u64 latency = pebs_field(hw->record.data, hw->walk.layout.latency);
	unsigned int model = options->model ?: usual_models[options->format];

	/*
	 * Format 4 has two latency layouts, and only the later uses the top
	 * half.
	 */
	if (!options->model && model == MODEL_ICELAKE && latency >> 32)
		model = MODEL_SAPPHIRE_RAPIDS;
	if (options->config)
		init_source(hw, model, options->core_type, options->config);
	else
		bare_guess_source(hw, model, options->core_type);

	if (!options->model && !source->has_guessed &&
	    pebs_access_has_latency(hw->source.access) &&
	    source->consumer->fields & (FIELDS_ACCESS | F(LATENCY))) {
		pr_notice("reading data sources and latencies as %s writes them; pass --model if the CPU was another",
			  pebs_model_find(6, model)->name);
		source->has_guessed = true;
	}
}

/* What gives away a dump that is too long, or the wrong --raw. */
static unsigned int find_warnings(const struct hardware *hw)
{
	const struct pebs_layout *layout = &hw->walk.layout;
	const u8 *data = hw->record.data;
	u64 top = pebs_field(data, layout->ip) >> 56;
	unsigned int warnings = layout->unknown ? BIT(WARNING_UNKNOWN_BITS) : 0;

	if (layout->fixed && !data[0] &&
	    !memcmp(data, data + 1, PEBS_FIXED_REGS_SIZE - 1) &&
	    !pebs_field(data, layout->ip))
		warnings |= BIT(WARNING_BLANK);
	if (top && top != 0xff)
		warnings |= BIT(WARNING_WILD_IP);
	return warnings;
}

/* Give back the pages that have been read, so that memory stays flat. */
static size_t release(struct source *source, size_t released, size_t offset)
{
	for (; source->is_mapped && offset - released >= RELEASE_STEP;
	     released += RELEASE_STEP) {
		madvise(source->buffer + released, RELEASE_STEP, MADV_DONTNEED);
		if (!source->consumer->quiet)
			progress_show(offset, source->buffer_size);
	}
	return released;
}

void bare_read(struct source *source)
{
	struct account *account = books_account(&source->books, NULL);
	struct hardware hw = {};
	size_t released = 0;

	account->has_records = true;
	if (!source->buffer_size)
		return;
	pebs_walk_init(&hw.walk, source->options->format,
		       source->options->enabled, false);
	pebs_walk_start(&hw.walk, source->buffer, source->buffer_size);
	while (pebs_walk_next(&hw.walk, &hw.record)) {
		size_t offset = hw.record.data - source->buffer;
		struct record record;

		released = release(source, released, offset);
		account_add(account, &hw.record);
		hw.warnings = find_warnings(&hw);
		if (source->consumer->problems_only && !hw.warnings &&
		    hw.record.verdict != PEBS_REJECTED)
			continue;
		choose_source(source, &hw);
		record_start(&record, NULL);
		record_set(&record, FIELD_OFFSET, offset);
		hardware_decode(&record, &hw);
		source_yield(source, &record);
	}
	progress_clear();
}
