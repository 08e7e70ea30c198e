// SPDX-License-Identifier: GPL-2.0
/* Names and numbers as the text of a page. */
#include "output/html/html.h"

/* The still part repeats a name in each row that has it, so it cuts names shorter. */
#define STILL_NAME_LIMIT	300

/*
 * As put_visible(), but a name of over @limit bytes loses its middle.  Both ends
 * matter: a C++ name has its class at one, and its method at the other.
 */
char *html_spell(char *p, const struct name *name, size_t limit)
{
	struct name head = *name, tail = *name;

	if (name->len <= limit)
		return put_visible(p, name);
	head.len = limit / 2;
	tail.len = limit / 2;
	while (head.len && continues_character(name->str[head.len]))
		head.len--;
	while (tail.len && continues_character(name->str[name->len - tail.len]))
		tail.len--;
	tail.str += name->len - tail.len;
	return put_visible(stpcpy(put_visible(p, &head), "…"), &tail);
}

static void put_text(struct out *out, const struct name *name, size_t limit)
{
	char visible[SPELLING_SIZE];
	const char *end = html_spell(visible, name, limit);
	char *p = out_begin(out);

	for (const char *c = visible; c < end; c++) {
		if (strchr("&<>\"'", *c)) {
			p = put_dec(stpcpy(p, "&#"), *c);
			*p++ = ';';
		} else {
			*p++ = *c;
		}
	}
	out_end(out, p);
}

void html_text(struct out *out, const struct name *name)
{
	put_text(out, name, STILL_NAME_LIMIT);
}

/* For sentences, which must stay whole. */
void html_long_text(struct out *out, const struct name *name)
{
	put_text(out, name, NAME_LIMIT);
}

/* @name may be NULL. */
void html_element(struct out *out, const char *open, const struct name *name, const char *close)
{
	out_puts(out, open);
	if (name)
		html_text(out, name);
	out_puts(out, close);
}

/* With commas between the thousands. */
void html_count(struct out *out, u64 n)
{
	if (n >= 1000)
		html_count(out, n / 1000);
	out_printf(out, n >= 1000 ? ",%03llu" : "%llu", n % 1000);
}
