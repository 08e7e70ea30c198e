/* SPDX-License-Identifier: GPL-2.0 */
/* Buffered output, to standard output or to a file that appears only whole. */
#ifndef PEBSDUMP_OUT_H
#define PEBSDUMP_OUT_H

#include <sys/stat.h>

#include "util/base.h"

/* Between out_begin() and out_end(), this much may be written unchecked. */
#define OUT_ROOM	(1024 * SZ_1K)
#define OUT_FLUSH_AT	(64 * SZ_1K)

struct out {
	char *buf;
	char *pos;
	u64 flushed;
	int fd;
	bool color;
	const char *name;
	char *target;		/* to rename the temporary file to */
	mode_t mode;		/* for @target; until then only the owner can open it */
};

void out_open(struct out *out, const char *path);
void out_flush(struct out *out);
void out_close(struct out *out);
void out_abandon(struct out *out);
void out_write(struct out *out, const void *data, size_t size);
void out_printf(struct out *out, const char *fmt, ...) __printf(2, 3);
void out_restrict(struct out *out, const struct stat *like);
bool out_can_rewrite(const struct out *out);
void out_rewrite_start(struct out *out, const void *data, size_t size);

static inline char *out_begin(struct out *out)
{
	return out->pos;
}

static inline void out_end(struct out *out, char *end)
{
	out->pos = end;
	if (unlikely((size_t)(end - out->buf) >= OUT_FLUSH_AT))
		out_flush(out);
}

static inline void out_puts(struct out *out, const char *s)
{
	out_write(out, s, strlen(s));
}

static inline u64 out_tell(const struct out *out)
{
	return out->flushed + (out->pos - out->buf);
}

#endif /* PEBSDUMP_OUT_H */
