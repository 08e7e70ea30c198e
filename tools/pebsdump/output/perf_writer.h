/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of a perf.data file that go around its records. */
#ifndef PEBSDUMP_PERF_WRITER_H
#define PEBSDUMP_PERF_WRITER_H

#include "output/out.h"
#include "libpebs/perf_file.h"

void perf_writer_begin(struct out *out);
void perf_writer_finish(struct out *out, const struct perf_file *like,
			const u64 *sample_types);

#endif /* PEBSDUMP_PERF_WRITER_H */
