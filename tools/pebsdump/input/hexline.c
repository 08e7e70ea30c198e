// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "input/hexline.h"

#define BLANKS		" \t"
#define HEX_DIGITS	"0123456789abcdefABCDEF"

static const char *skip_blanks(const char *s)
{
	return s + strspn(s, BLANKS);
}

static const char *next_word(const char *s)
{
	return skip_blanks(s + strcspn(s, BLANKS));
}

static const char *skip_0x(const char *s)
{
	return s[0] == '0' && (s[1] | 0x20) == 'x' ? s + 2 : s;
}

/* The number of bytes in the word at @s, if it is nothing but whole bytes. */
static size_t group_size(const char *s)
{
	size_t digits = strspn(skip_0x(s), HEX_DIGITS);

	return digits % 2 || digits != strcspn(skip_0x(s), BLANKS) ? 0 :
								     digits / 2;
}

static char shown_as(u8 byte)
{
	return byte >= ' ' && byte <= '~' ? byte : '.';
}

/* Whether @s starts by showing the bytes so far, with groups in either order. */
static bool shows_bytes(const struct hexline *line, const char *s)
{
	size_t flip = line->group - 1;

	for (size_t i = 0; i < line->size; i++)
		if (s[i] != shown_as(line->bytes[i]) &&
		    ((i ^ flip) >= line->size ||
		     s[i] != shown_as(line->bytes[i ^ flip])))
			return false;
	return true;
}

/*
 * The characters at the right may well look like more data.  They follow a
 * wide gap, and are few, unless someone has written a remark after them.
 */
static bool at_characters(const struct hexline *line, const char *s)
{
	return line->has_colon && !line->has_0x && line->size && s[-1] == ' ' &&
	       s[-2] == ' ' && (strlen(s) <= line->size || shows_bytes(line, s));
}

static void parse_data(struct hexline *line, const char *s)
{
	size_t size = group_size(s);

	line->group = size;
	line->has_0x = s != skip_0x(s);
	while (size && size <= line->group &&
	       line->size + size <= HEXLINE_BYTES && !at_characters(line, s)) {
		for (const char *p = skip_0x(s); hex_digit(*p) >= 0; p += 2)
			line->bytes[line->size++] = hex_digit(p[0]) << 4 |
						    hex_digit(p[1]);
		line->nr_groups++;
		s = next_word(s);
		size = size < line->group ?
			       0 :
			       group_size(s); /* a short one is the last */
	}
	line->characters = s;
	line->has_junk = strlen(s) > line->size + 2 ||
			 (*s && !line->address_digits);
	line->kind = line->size ? HEXLINE_DATA : HEXLINE_OTHER;
}

static void set_address(struct hexline *line, const char *digits, size_t nr)
{
	line->address_digits = nr;
	for (size_t i = 0; i < nr; i++)
		line->address = line->address << 4 | hex_digit(digits[i]);
}

/* gdb: "0x404040 <buffer+16>:", where the symbol may have blanks in it. */
static bool parse_gdb(struct hexline *line, const char *s)
{
	size_t digits = strspn(skip_0x(s), HEX_DIGITS);
	const char *end = strstr(s, ">:");

	if (s == skip_0x(s) || !digits || digits > 16 || *next_word(s) != '<' ||
	    !end)
		return false;
	set_address(line, s + 2, digits);
	line->has_colon = true;
	parse_data(line, skip_blanks(end + 2));
	return true;
}

/* "ADDRESS: DATA", at any word of the line: a log puts its own words first. */
static bool parse_labelled(struct hexline *line, const char *start)
{
	for (const char *s = start; *s; s = next_word(s)) {
		const char *colon = s + strcspn(s, BLANKS) - 1, *digits = colon;

		if (*colon != ':' || !group_size(next_word(s)))
			continue;
		while (digits > s && hex_digit(digits[-1]) >= 0 &&
		       colon - digits < 16)
			digits--;
		/* The kernel's prefix may run right into the address. */
		if (digits > skip_0x(s) && colon - digits < 16)
			digits = colon - digits >= 8 ? colon - 8 : colon;
		if (colon - digits < (s == skip_0x(s) ? 4 : 1))
			continue;
		set_address(line, digits, colon - digits);
		line->has_colon = true;
		line->has_prefix = digits > skip_0x(start);
		parse_data(line, next_word(s));
		return true;
	}
	return false;
}

/* hexdump and od: an offset with no colon, which is wider than the data. */
static bool parse_offset(struct hexline *line, const char *s)
{
	size_t digits = strspn(s, HEX_DIGITS), size = group_size(next_word(s));

	if (digits < 6 || digits > 16 || digits != strcspn(s, BLANKS) ||
	    !size || 2 * size == digits)
		return false;
	set_address(line, s, digits);
	parse_data(line, next_word(s));
	return true;
}

/* Data alone, or after a prefix that ends in a colon or a bracket. */
static void parse_bare(struct hexline *line, const char *start)
{
	const char *data = start;

	for (const char *s = start; *s && !group_size(data); s = next_word(s))
		if (strchr(":]", s[strcspn(s, BLANKS) - 1]))
			data = next_word(s);
	line->has_prefix = data != start;
	line->has_colon = line->has_prefix;
	parse_data(line, data);
	/*
	 * A log's dump may have characters, but a few hex words are not a dump.
	 */
	if (line->has_prefix)
		line->has_junk = strlen(line->characters) > line->size;
	if (line->has_junk && line->size < 8)
		line->kind = HEXLINE_OTHER;
}

/* @text has no line ending, and no blanks at its end. */
void hexline_parse(struct hexline *line, const char *text)
{
	/* Mail and chat put ">" before quoted lines. */
	const char *s = text + strspn(text, BLANKS ">");

	memset(line, 0, offsetof(struct hexline, bytes));
	line->characters = "";
	if (!*s)
		line->kind = HEXLINE_BLANK;
	else if (!strcmp(s, "*"))
		line->kind = HEXLINE_REPEAT;
	else if (!parse_gdb(line, s) && !parse_labelled(line, s) &&
		 !parse_offset(line, s))
		parse_bare(line, s);
}

/* Take each group as a little-endian word. */
void hexline_reverse_groups(struct hexline *line)
{
	for (size_t start = 0; start < line->size; start += line->group) {
		u8 *first = line->bytes + start;
		u8 *last = line->bytes +
			   min_u64(start + line->group, line->size) - 1;

		for (; first < last; first++, last--) {
			u8 byte = *first;

			*first = *last;
			*last = byte;
		}
	}
}

/* Whether the column of characters is there, and shows these bytes. */
bool hexline_agrees(const struct hexline *line)
{
	char shown[HEXLINE_BYTES + 1];
	size_t end = line->size;

	for (size_t i = 0; i < line->size; i++)
		shown[i] = shown_as(line->bytes[i]);
	while (end && shown[end - 1] == ' ')
		end--;
	shown[end] = '\0';
	return *line->characters &&
	       strstr(line->characters, skip_blanks(shown));
}
