// SPDX-License-Identifier: GPL-2.0
/* A bare buffer, after a few bytes that stand for the command line. */
#include "fuzz.h"

struct arguments {
	u8 command, format, model, core_type;
	u32 config;
	u64 enabled;
};

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct options options = { .source.bare.form = INPUT_BINARY };
	struct arguments args;

	if (size < sizeof(args))
		return 0;
	memcpy(&args, data, sizeof(args));
	if (!pebs_format_known(args.format))
		return 0;
	options.source.bare.format = args.format;
	options.source.bare.model = args.model;
	options.source.bare.core_type = args.core_type;
	options.source.bare.config = args.config;
	options.source.bare.enabled = args.enabled;
	fuzz_command(&options, args.command, data + sizeof(args),
		     size - sizeof(args));
	return 0;
}
