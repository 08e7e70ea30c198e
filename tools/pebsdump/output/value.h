/* SPDX-License-Identifier: GPL-2.0 */
/* How text and JSON spell single values. */
#ifndef PEBSDUMP_VALUE_H
#define PEBSDUMP_VALUE_H

#include "records/field.h"
#include "util/number.h"

char *put_json_string(char *p, const struct name *name);
char *double_quotes(char *start, char *end);
char *put_percent(char *p, u64 hundredths);

/* A call to memcpy() costs more than copying a typical name does. */
static inline char *put_plain(char *p, const char *s, size_t len)
{
	if (len >= 8) {
		for (size_t i = 0; i + 8 < len; i += 8)
			memcpy(p + i, s + i, 8);
		memcpy(p + len - 8, s + len - 8, 8);
	} else if (len >= 4) {
		memcpy(p, s, 4);
		memcpy(p + len - 4, s + len - 4, 4);
	} else if (len) {
		p[0] = s[0];
		p[len / 2] = s[len / 2];
		p[len - 1] = s[len - 1];
	}
	return p + len;
}

static inline char *put_text_name(char *p, const struct name *name)
{
	return likely(name->plain) ? put_plain(p, name->str, name->len) : put_visible(p, name);
}

static __always_inline char *put_text_value(char *p, enum kind kind,
					    union value v)
{
	/* The commonest two are kept clear of the switch's indirect jump. */
	if (kind == KIND_HEX)
		return put_hex(p, v.n);
	if (kind == KIND_NAME)
		return put_text_name(p, v.name);

	switch (kind) {
	case KIND_TIME:
		return put_seconds(p, v.n);
	case KIND_BOOL:
		return stpcpy(p, v.n ? "true" : "false");
	case KIND_PERCENT:
		return put_percent(p, v.n);
	case KIND_CHANGE:
		return (s64)v.n < 0 ? put_dec(stpcpy(p, "-"), -v.n) : put_dec(p, v.n);
	case KIND_SIGNED:
		return put_signed(p, v.n);
	default:
		return put_dec(p, v.n);
	}
}

static __always_inline char *put_json_value(char *p, enum kind kind,
					    union value v)
{
	switch (kind) {
	case KIND_NAME:
		return put_json_string(p, v.name);
	case KIND_HEX:
		*p = '"';
		p = put_hex(p + 1, v.n);
		*p = '"';
		return p + 1;
	case KIND_TIME:
		return put_dec(p, v.n);
	default:
		return put_text_value(p, kind, v);
	}
}

#endif /* PEBSDUMP_VALUE_H */
