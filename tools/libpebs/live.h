/* SPDX-License-Identifier: GPL-2.0 */
/* Opening events on the running machine. */
#ifndef LIBPEBS_LIVE_H
#define LIBPEBS_LIVE_H

#include "reader.h"

/* Gives @reader its rings.  @options has no member that is left to a default. */
int live_open(struct reader *reader, const char *const *names,
	      const struct libpebs_options *options);

#endif /* LIBPEBS_LIVE_H */
