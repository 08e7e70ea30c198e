// SPDX-License-Identifier: GPL-2.0
/*
 * perf.data, with raw payloads and tracepoints.  The last byte picks a command.
 */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct options options = {};

	if (size)
		fuzz_command(&options, data[size - 1], data, size - 1);
	return 0;
}
