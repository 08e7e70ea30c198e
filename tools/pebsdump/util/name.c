// SPDX-License-Identifier: GPL-2.0
#include "util/name.h"
#include "util/number.h"

/* The name borrows @str, which ends at a NUL or after @max bytes. */
struct name name_bounded(const char *str, size_t max)
{
	struct name name = {
		.str = str,
		.len = strnlen(str, min_u64(max, NAME_LIMIT)),
		.plain = true,
	};

	for (u32 i = 0; i < name.len; i++) {
		u8 c = str[i];

		if (c < ' ' || c > '~' || c == '"' || c == '\\')
			name.plain = false;
	}
	return name;
}

/* One allocation, for free(), holds the name and its text. */
struct name *name_copy(const char *str, size_t max)
{
	struct name name = name_bounded(str, max);
	struct name *copy = ezalloc(sizeof(*copy) + name.len + 1);

	*copy = name;
	copy->str = memcpy(copy + 1, str, name.len);
	return copy;
}

/* Controls, line separators, and the marks that reorder the text nearby. */
bool is_disruptive(u32 c)
{
	return c < ' ' || (c > '~' && c < 0xa0) || c == 0x61c || c == 0x200e ||
	       c == 0x200f || (c >= 0x2028 && c <= 0x202e) ||
	       (c >= 0x2066 && c <= 0x2069);
}

/* Returns the length of the character at @s, or 0 if it is malformed. */
unsigned int utf8_decode(const char *s, size_t left, u32 *c)
{
	static const u32 least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	u8 lead = *s;
	unsigned int len = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;

	*c = lead;
	if (lead < 0x80)
		return 1;
	if (lead < 0xc0 || lead > 0xf4 || len > left)
		return 0;
	*c &= 0x7f >> len;
	for (unsigned int i = 1; i < len; i++) {
		if ((s[i] & 0xc0) != 0x80)
			return 0;
		*c = *c << 6 | (s[i] & 0x3f);
	}
	if (*c < least[len] || *c > 0x10ffff || (*c >= 0xd800 && *c <= 0xdfff))
		return 0;
	return len;
}

/* Copy @name, spelling as \xNN each byte that a terminal might act on. */
char *put_visible(char *p, const struct name *name)
{
	if (name->plain)
		return mempcpy(p, name->str, name->len);

	for (u32 i = 0, len, c; i < name->len; i += len) {
		len = utf8_decode(name->str + i, name->len - i, &c);
		if (len && !is_disruptive(c)) {
			p = mempcpy(p, name->str + i, len);
		} else {
			p = put_hex_byte(mempcpy(p, "\\x", 2), name->str[i]);
			len = 1;
		}
	}
	return p;
}

/* @s is valid UTF-8. */
size_t count_characters(const char *s, size_t len)
{
	size_t nr = 0;

	for (size_t i = 0; i < len; i++)
		nr += !continues_character(s[i]);
	return nr;
}
