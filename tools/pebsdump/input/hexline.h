/* SPDX-License-Identifier: GPL-2.0 */
/* Recognizing one line of a hex dump. */
#ifndef PEBSDUMP_HEXLINE_H
#define PEBSDUMP_HEXLINE_H

#include "util/base.h"

#define HEXLINE_BYTES	512

enum hexline_kind {
	HEXLINE_BLANK,
	HEXLINE_OTHER,		/* a prompt, or an unrelated line of a log */
	HEXLINE_REPEAT,		/* "*" */
	HEXLINE_DATA,
};

struct hexline {
	enum hexline_kind kind;
	u64 address;
	unsigned int address_digits;	/* 0 if there is no address */
	bool has_colon;
	bool has_prefix;		/* text before the address */
	bool has_0x;
	bool has_junk; /* after the data, and not its characters */
	unsigned int group;		/* bytes that are written together */
	unsigned int nr_groups;
	size_t size;
	u8 bytes[HEXLINE_BYTES];	/* in the order of the text */
	const char *characters;		/* the column at the right, or "" */
};

void hexline_parse(struct hexline *line, const char *text);
void hexline_reverse_groups(struct hexline *line);
bool hexline_agrees(const struct hexline *line);

#endif /* PEBSDUMP_HEXLINE_H */
