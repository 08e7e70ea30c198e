// SPDX-License-Identifier: GPL-2.0
#include <elf.h>

#include "libpebs/cursor.h"
#include "symbols/buildid.h"
#include "util/number.h"

void build_id_set(struct build_id *id, const u8 *bytes, size_t size)
{
	*id = (struct build_id){ .size = min_u64(size, BUILD_ID_MAX) };
	memcpy(id->bytes, bytes, id->size);
}

/* Sizes are not compared: before 5.11, perf padded short IDs with zeros. */
bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return !memcmp(a->bytes, b->bytes, BUILD_ID_MAX);
}

char *build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT])
{
	char *p = text;

	for (unsigned int i = 0; i < id->size; i++)
		p = put_hex_byte(p, id->bytes[i]);
	*p = '\0';
	return text;
}

/* For notes outside any ELF file, such as those of the running kernel. */
void build_id_from_notes(struct build_id *id, const void *notes, size_t size,
			 bool swap)
{
	struct cursor c = cursor_over(notes, size, swap);

	while (c.left && !c.overrun) {
		u64 name_size = take32(&c), desc_size = take32(&c),
		    type = take32(&c);
		const u8 *name = take(&c, (name_size + 3) & ~3ULL);
		const u8 *desc = take(&c, (desc_size + 3) & ~3ULL);

		if (desc && type == NT_GNU_BUILD_ID && name_size == 4 &&
		    !memcmp(name, "GNU", 4))
			build_id_set(id, desc, desc_size);
	}
}
