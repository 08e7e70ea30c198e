/* SPDX-License-Identifier: GPL-2.0 */
/* Records from a bare DS buffer, in binary or as a pasted hex dump. */
#ifndef PEBSDUMP_BARE_H
#define PEBSDUMP_BARE_H

#include "input/hextext.h"
#include "libpebs/reader.h"

/* All but the first three are 0 if the user did not give them. */
struct bare_options {
	unsigned int format;
	u64 enabled;
	enum input_form form;
	unsigned int model;	/* with the family in bits 15:8, unless it is 6 */
	unsigned int core_type;
	u32 config;
};

struct bare {
	/* The caller sets these, and zeroes the rest. */
	const struct bare_options *options;
	struct books *books;
	bool problems_only;
	bool quiet;
	bool tells_guess;	/* say so if the model has to be guessed */

	u8 *buffer;
	size_t size, released;
	bool is_mapped;
	struct hardware hw;
	struct item item;
};

int bare_open(struct bare *bare, const char *path);
bool bare_next(struct bare *bare);
void bare_close(struct bare *bare);

#endif /* PEBSDUMP_BARE_H */
