/* SPDX-License-Identifier: GPL-2.0 */
/* The frames that tell what happened to threads and their mappings. */
#ifndef PEBSDUMP_SIDEBAND_H
#define PEBSDUMP_SIDEBAND_H

#include "read/framer.h"
#include "sym/machine.h"
#include "util/cursor.h"

/* What lies between the header of a kernel frame and its trailer. */
static inline struct cursor frame_body(const struct frame *frame, bool swap)
{
	return cursor_over(frame->data + 8,
			   frame->size - 8 - frame->event->trailer.size, swap);
}

bool sideband_apply(struct machine *machine, const struct frame *frame,
		    bool swap, u64 time);

#endif /* PEBSDUMP_SIDEBAND_H */
