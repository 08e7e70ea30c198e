/* SPDX-License-Identifier: GPL-2.0 */
/* The memory level in perf's data source word. */
#ifndef LIBPEBS_LEVEL_H
#define LIBPEBS_LEVEL_H

#include "base.h"
#include "libpebs.h"
#include "perf_format.h"

#define DATA_SRC_PART(word, name, bits)	((word) >> PERF_MEM_##name##_SHIFT & (BIT_ULL(bits) - 1))

#define NR_LEVELS	(LIBPEBS_LEVEL_UNCACHED + 1)

enum libpebs_level level_decode(u64 data_src, u32 *flags);

#endif /* LIBPEBS_LEVEL_H */
