/* SPDX-License-Identifier: GPL-2.0 */
/* A PEBS record, as lib/ has laid it out and judged it. */
#ifndef LIBPEBS_HARDWARE_H
#define LIBPEBS_HARDWARE_H

#include <source.h>
#include <walk.h>

#include "base.h"
#include "libpebs.h"

enum warning {
	WARNING_UNKNOWN_BITS,
	WARNING_BLANK,
	WARNING_WILD_IP,
	NR_WARNINGS
};

struct hardware {
	struct pebs_walk walk;
	struct pebs_record record;
	struct pebs_source source;
	bool is_bulk;
	unsigned int warnings;		/* a mask */
};

/* @model has the family in bits 15:8, unless it is 6. */
void hardware_set_source(struct hardware *hw, unsigned int model, unsigned int core_type,
			 u32 config);
void hardware_guess_source(struct hardware *hw, unsigned int model, unsigned int core_type);
void hardware_decode(const struct hardware *hw, struct libpebs_record *record);

/* For the members in which 0 stands for "not measured". */
static inline u32 has_if(u64 value, u32 bit)
{
	return value ? bit : 0;
}

#endif /* LIBPEBS_HARDWARE_H */
