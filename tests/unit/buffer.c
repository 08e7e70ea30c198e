// SPDX-License-Identifier: GPL-2.0
#include "buffer.h"

void put(struct buffer *buf, size_t offset, u64 value)
{
	assert_true(offset + 8 <= sizeof(buf->bytes));
	memcpy(buf->bytes + offset, &value, 8);
}

size_t add_bytes(struct buffer *buf, size_t size)
{
	size_t start = buf->size, at;

	for (at = start; at < start + size; at += 8)
		put(buf, at, filling(at));
	buf->size += size;
	return start;
}

size_t add_adaptive(struct buffer *buf, u32 groups, size_t size, u64 status)
{
	size_t start = add_bytes(buf, size);

	put(buf, start, (u64)size << 48 | groups);
	put(buf, start + 0x10, status);
	return start;
}

size_t add_fragment(struct buffer *buf, u64 groups, size_t size, u64 status)
{
	size_t start = add_bytes(buf, size);

	put(buf, start, groups | size);
	put(buf, start + 8, 0);
	if (groups & ARCH_BASIC) {
		put(buf, start + 0x18, status);
		put(buf, start + 0x28, 0);
	}
	return start;
}

/* Of the record that add_record() writes: from format 4, basic and memory. */
size_t plain_size(unsigned int format)
{
	static const size_t sizes[] = { 0, 176, 192, 200, 64, 64, 64, [ARCH] = 128 };

	return sizes[format];
}

size_t status_offset(unsigned int format)
{
	if (format == ARCH)
		return 0x18;
	return format < 4 ? 0x90 : 0x10;
}

size_t add_record(struct buffer *buf, unsigned int format, u64 status)
{
	size_t size = plain_size(format), start;

	if (format == ARCH)
		return add_fragment(buf, ARCH_BASIC | ARCH_MEMORY, size, status);
	if (format >= 4)
		return add_adaptive(buf, 0x1, size, status);
	start = add_bytes(buf, size);
	put(buf, start + 0x90, status);
	return start;
}

struct pebs_walk *walk_of(unsigned int format, u64 enabled)
{
	static struct pebs_walk walk;

	/* Nothing may depend on what an earlier use left in it. */
	memset(&walk, 0xa5, sizeof(walk));
	pebs_walk_init(&walk, format, enabled, false);
	return &walk;
}

void expect_outcomes(struct pebs_walk *walk, struct buffer *buf,
		     const struct outcome *want, const char *file, int line)
{
	/* A block of the exact size, so that ASan sees a read past the end. */
	u8 *copy = memcpy(malloc(buf->size), buf->bytes, buf->size);
	struct pebs_record got;
	size_t i;

	pebs_walk_start(walk, copy, buf->size);
	for (i = 0; want[i].size; i++) {
		check_row_at(pebs_walk_next(walk, &got), true, "more", i, file, line);
		check_row_at(got.reason, want[i].reason, "reason", i, file, line);
		check_row_at(got.verdict, want[i].verdict, "verdict", i, file, line);
		check_row_at(got.size, want[i].size, "size", i, file, line);
		check_row_at(got.owners, want[i].owners, "owners", i, file, line);
	}
	check_row_at(pebs_walk_next(walk, &got), false, "more", i, file, line);
	memcpy(buf->bytes, copy, buf->size);
	free(copy);
}
