/* SPDX-License-Identifier: GPL-2.0 */
/* From a PEBS record, as lib/ has laid it out and judged it, to fields. */
#ifndef PEBSDUMP_HARDWARE_H
#define PEBSDUMP_HARDWARE_H

#include <source.h>
#include <walk.h>

#include "read/record.h"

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

unsigned int hardware_format_by_name(const char *name);
const struct name *hardware_warning(enum warning warning);
void hardware_decode(struct record *record, const struct hardware *hw);
void hardware_describe(const struct hardware *hw, enum field which,
		       struct tree *tree);

#endif /* PEBSDUMP_HARDWARE_H */
