/* SPDX-License-Identifier: GPL-2.0 */
/* Pasted hex dumps, back to bytes. */
#ifndef PEBSDUMP_HEXTEXT_H
#define PEBSDUMP_HEXTEXT_H

#include "libpebs/problem.h"
#include "util/base.h"

#define HEXTEXT_LIMIT	(32 * SZ_1M)	/* of the text, and of its bytes */

enum input_form {
	INPUT_AUTO,
	INPUT_BINARY,
	INPUT_BYTES,	/* text, with the bytes of a group in memory order */
	INPUT_WORDS,	/* text, with each group a little-endian number */
};

bool hextext_detect(const u8 *data, size_t size);
u8 *hextext_decode(const u8 *data, size_t size, enum input_form form,
		   struct problems *problems, size_t *nr_bytes);

#endif /* PEBSDUMP_HEXTEXT_H */
