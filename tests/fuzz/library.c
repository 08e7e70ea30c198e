// SPDX-License-Identifier: GPL-2.0
/* perf.data, through libpebs's public interface. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct libpebs_totals totals = { .size = sizeof(totals) };
	const struct libpebs_record *record;
	struct libpebs_reader *reader;
	struct libpebs_error error;
	u64 nr = 0;

	reader = libpebs_open_capture(fuzz_file(data, size), &error);
	if (!reader && (!error.code || !*error.message))
		abort();
	if (!reader)
		return 0;
	for (; libpebs_next(reader, &record, -1, &error) > 0; nr++)
		if (!*record->event || !*libpebs_level_name(record->level) ||
		    !record->latency != !(record->has & LIBPEBS_HAS_LATENCY) ||
		    !record->phys_addr != !(record->has & LIBPEBS_HAS_PHYS_ADDR))
			abort();
	libpebs_get_totals(reader, &totals);
	if (totals.records != nr || libpebs_next(reader, &record, -1, NULL) > 0)
		abort();
	libpebs_close(reader);
	return 0;
}
