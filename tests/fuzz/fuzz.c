// SPDX-License-Identifier: GPL-2.0
/* Run a whole command on an input, so that the printers are tried as well. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"
#include "util/diag.h"
#include "util/file.h"

static const struct {
	int (*run)(const struct options *options, struct out *out);
	enum style style;
} modes[] = {
	{ cmd_dump, STYLE_TEXT },
	{ cmd_dump, STYLE_JSON },
	{ cmd_dump, STYLE_CSV },
	{ cmd_check, STYLE_TEXT },
	{ cmd_check, STYLE_JSON },
	{ cmd_report, STYLE_TEXT },
	{ cmd_report, STYLE_HTML },
	{ cmd_report, STYLE_FOLDED },
	{ cmd_convert, STYLE_TEXT },
	{ cmd_convert, STYLE_PPROF },
};

static int input_fd;
static char input_path[32];

int LLVMFuzzerInitialize(int *argc __maybe_unused, char ***argv __maybe_unused)
{
	input_fd = memfd_create("input", 0);
	snprintf(input_path, sizeof(input_path), "/proc/self/fd/%d", input_fd);
	/* Paths in the inputs must lead to no file of this machine. */
	unsetenv("HOME");
	unsetenv("PERF_BUILDID_DIR");
	unsetenv("DEBUGINFOD_URLS");
	diag_mute();
	return 0;
}

/* Returns the path of a file that holds @data. */
const char *fuzz_file(const u8 *data, size_t size)
{
	if (ftruncate(input_fd, 0) || lseek(input_fd, 0, SEEK_SET) ||
	    write_all(input_fd, data, size))
		abort();
	return input_path;
}

void fuzz_command(struct options *options, u8 choice, const u8 *data,
		  size_t size)
{
	/* The last two, those of convert, take no bare buffer. */
	size_t mode = choice % (ARRAY_SIZE(modes) - (options->source.bare.format ? 2 : 0));
	struct out out;

	options->source.path = fuzz_file(data, size);
	options->source.paths.sysroot = "/dev/null";
	options->source.paths.kallsyms = "/dev/null";
	options->output = "/dev/null";
	options->fields = "all";
	options->top = 3;
	options->style = modes[mode].style;

	out_open(&out, options->output);
	modes[mode].run(options, &out);
	out_close(&out);
}
