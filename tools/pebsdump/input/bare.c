// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/mman.h>

#include "input/bare.h"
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

static int map_input(struct bare *bare, struct input *in)
{
	if (input_make_seekable(in, "", 0, PIPE_LIMIT))
		return -1;
	if (!in->size)
		return 0;
	/* A private mapping, so that repairs never reach the file. */
	bare->buffer = mmap(NULL, in->size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_NORESERVE, in->fd, 0);
	if (bare->buffer == MAP_FAILED) {
		bare->buffer = NULL;
		return pr_err("cannot map the file: %m");
	}
	bare->size = in->size;
	bare->is_mapped = true;
	return 0;
}

static int decode_text(struct bare *bare)
{
	size_t size = 0;
	u8 *bytes = hextext_decode(bare->buffer, bare->size,
				   bare->options->form, bare->books->problems,
				   &size);

	bare_close(bare);
	bare->buffer = bytes;
	bare->size = size;
	return bytes ? 0 : -1;
}

static int load(struct bare *bare, const char *path)
{
	enum input_form form = bare->options->form;
	struct input in = { .problems = bare->books->problems };
	int err = input_open(&in, path) ?: map_input(bare, &in);

	input_close(&in);
	if (err || !bare->size || form == INPUT_BINARY)
		return err;
	if (bare->size >= 8 && load64(bare->buffer, false) == PERF_MAGIC) {
		pr_err("this is a perf.data file, which describes itself; leave out --raw and --enabled");
		return -1;
	}
	if (form != INPUT_AUTO || hextext_detect(bare->buffer, bare->size))
		return decode_text(bare);
	return 0;
}

/* Whatever this returns, call bare_close(). */
int bare_open(struct bare *bare, const char *path)
{
	if (books_open_accounts(bare->books, NULL) || load(bare, path))
		return -1;
	bare->books->accounts->has_records = true;
	pebs_walk_init(&bare->hw.walk, bare->options->format, bare->options->enabled, false);
	if (bare->size)
		pebs_walk_start(&bare->hw.walk, bare->buffer, bare->size);
	return 0;
}

void bare_close(struct bare *bare)
{
	if (bare->is_mapped)
		munmap(bare->buffer, bare->size);
	else
		free(bare->buffer);
	bare->is_mapped = false;
}

static void choose_source(struct bare *bare, struct hardware *hw)
{
	const struct bare_options *options = bare->options;
	u64 latency = pebs_field(hw->record.data, hw->walk.layout.latency);
	unsigned int model = options->model ?: usual_models[options->format];

	/*
	 * Format 4 has two latency layouts, and only the later uses the top
	 * half.
	 */
	if (!options->model && model == MODEL_ICELAKE && latency >> 32)
		model = MODEL_SAPPHIRE_RAPIDS;
	if (options->config)
		hardware_set_source(hw, model, options->core_type, options->config);
	else
		hardware_guess_source(hw, model, options->core_type);

	if (!options->model && bare->tells_guess && pebs_access_has_latency(hw->source.access)) {
		pr_notice("reading data sources and latencies as %s writes them; pass --model if the CPU was another",
			  pebs_model_find(6, model)->name);
		bare->tells_guess = false;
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
static void release(struct bare *bare, size_t offset)
{
	for (; bare->is_mapped && offset - bare->released >= RELEASE_STEP;
	     bare->released += RELEASE_STEP) {
		madvise(bare->buffer + bare->released, RELEASE_STEP, MADV_DONTNEED);
		if (!bare->quiet)
			progress_show(offset, bare->size);
	}
}

/* Put the next record in @bare->item.  Returns false at the end. */
bool bare_next(struct bare *bare)
{
	struct hardware *hw = &bare->hw;

	while (bare->size && pebs_walk_next(&hw->walk, &hw->record)) {
		size_t offset = hw->record.data - bare->buffer;

		release(bare, offset);
		account_add(bare->books->accounts, &hw->record);
		hw->warnings = find_warnings(hw);
		if (bare->problems_only && !hw->warnings && hw->record.verdict != PEBS_REJECTED)
			continue;
		choose_source(bare, hw);
		bare->item = (struct item){ .is_record = true, .hardware = hw, .offset = offset };
		hardware_decode(hw, &bare->item.record);
		return true;
	}
	return false;
}
