// SPDX-License-Identifier: GPL-2.0
#include "output/value.h"

#define REPLACEMENT_CHARACTER	0xfffd

char *put_percent(char *p, u64 hundredths)
{
	if ((s64)hundredths < 0) {
		*p++ = '-';
		hundredths = -hundredths;
	}
	p = put_dec(p, hundredths / 100);
	*p++ = '.';
	*p++ = '0' + hundredths / 10 % 10;
	*p++ = '0' + hundredths % 10;
	return p;
}

/* Escape, in place, text that goes inside a CSV cell.  Returns its new end. */
char *double_quotes(char *start, char *end)
{
	for (char *p = start; (p = memchr(p, '"', end - p)); p += 2) {
		memmove(p + 1, p, end - p);
		end++;
	}
	return end;
}

static char *put_escape(char *p, u16 c)
{
	return put_hex_byte(put_hex_byte(stpcpy(p, "\\u"), c >> 8), c);
}

/* JSON must be valid UTF-8, and often ends up on a terminal too. */
static char *put_escaped(char *p, const struct name *name)
{
	for (u32 i = 0, len, c; i < name->len; i += len ?: 1) {
		len = utf8_decode(name->str + i, name->len - i, &c);
		if (!len) {
			p = put_escape(p, REPLACEMENT_CHARACTER);
		} else if (is_disruptive(c)) {
			p = put_escape(p, c);
		} else {
			if (c == '"' || c == '\\')
				*p++ = '\\';
			p = mempcpy(p, name->str + i, len);
		}
	}
	return p;
}

char *put_json_string(char *p, const struct name *name)
{
	*p++ = '"';
	p = likely(name->plain) ? put_plain(p, name->str, name->len) :
				  put_escaped(p, name);
	*p++ = '"';
	return p;
}
