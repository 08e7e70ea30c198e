// SPDX-License-Identifier: GPL-2.0
/*
 * A first pass over the lines settles what kind of dump this is, and a second
 * collects the bytes.  Addresses are checked, so a line that was lost in the
 * pasting cannot shift the records after it.
 */
#include <stdlib.h>

#include "input/hexline.h"
#include "input/hextext.h"
#include "util/diag.h"

#define SNIFF_SIZE	4096

struct text {
	char *start, *end;	/* lines, each ended by a NUL */
};

struct survey {
	struct hexline first;	/* of the lines that count */
	size_t nr_lines;
	size_t nr_consecutive;	/* addresses that follow on */
	size_t nr_octal;	/* those that would, read as octal */
	size_t for_bytes, for_words;
};

struct decoder {
	struct problems *problems;
	bool addressed, check_addresses, reverse;
	u8 *bytes;
	size_t size, room;
	u64 base;
	size_t last_size;	/* of the previous line */
	bool repeat;
	size_t line_nr, stray_line_nr;
};

#define for_each_line(s, text) \
	for (s = (text)->start; s < (text)->end; s += strlen(s) + 1)

/*
 * Windows tools save UTF-16.  Returns where the low byte of a unit is, or -1.
 */
static int utf16_low_byte(const u8 *data, size_t size)
{
	if (size < 4 || data[0] + data[1] != 0xfe + 0xff || data[0] < 0xfe ||
	    data[1] < 0xfe)
		return -1;
	return data[0] == 0xfe;
}

/* PEBS records are full of zero bytes; text has at most a stray one. */
bool hextext_detect(const u8 *data, size_t size)
{
	int low = utf16_low_byte(data, size);
	size_t step = low < 0 ? 1 : 2, nr = 0, nr_text = 0, nr_zero = 0;

	for (size_t i = low < 0 ? 0 : 2 + low; i < min_u64(size, SNIFF_SIZE);
	     i += step, nr++) {
		nr_zero += !data[i];
		nr_text += (data[i] >= ' ' && data[i] <= '~') ||
			   strchr("\t\r\n", data[i]);
	}
	return nr && nr_zero <= nr / 64 && nr_text >= nr - nr / 3;
}

/* The length of a byte-order mark, no-break space or colour sequence at @p. */
static size_t decoration(const u8 *p, const u8 *end)
{
	const u8 *q = p + 2;

	if (end - p >= 3 && !memcmp(p, "\xef\xbb\xbf", 3))
		return 3;
	if (end - p >= 2 && !memcmp(p, "\xc2\xa0", 2))
		return 1;	/* leaves the \xa0 */
	if (end - p < 3 || memcmp(p, "\033[", 2))
		return 0;
	while (q < end - 1 && *q >= '0' && *q <= '?')
		q++;
	return q + 1 - p;
}

static char *end_line(const char *start, char *p)
{
	while (p > start && (p[-1] == ' ' || p[-1] == '\t'))
		p--;
	*p = '\0';
	return p + 1;
}

static struct text split_lines(const u8 *data, size_t size)
{
	int low = utf16_low_byte(data, size);
	const u8 *p = low < 0 ? data : data + 2 + low, *end = data + size;
	struct text text = { .start = emalloc(size + 1) };
	char *out = text.start;
	u8 previous = 0;

	while (p < end) {
		size_t skip = decoration(p, end);

		if (skip) {
			p += skip;
			continue;
		}
		if (*p == '\r' || (*p == '\n' && previous != '\r'))
			out = end_line(text.start, out);
		else if (*p != '\n')
			*out++ = *p == 0xa0 || !*p ? ' ' : *p;
		previous = *p;
		p += low < 0 ? 1 : 2;
	}
	text.end = end_line(text.start, out);
	return text;
}

static u64 as_octal(u64 address)
{
	u64 value = 0;

	for (int shift = 60; shift >= 0; shift -= 4)
		value = value * 8 + (address >> shift & 15);
	return value;
}

static void vote(struct survey *survey, struct hexline *line)
{
	bool as_bytes = hexline_agrees(line), as_words;

	hexline_reverse_groups(line);
	as_words = hexline_agrees(line);
	survey->for_bytes += as_bytes && !as_words;
	survey->for_words += as_words && !as_bytes;
}

/* Lines with addresses, if there are any, are the dump; the rest is chatter. */
static void survey_text(struct survey *survey, const struct text *text)
{
	struct hexline line;
	u64 address = 0, size = 0;
	const char *s;

	for_each_line(s, text) {
		hexline_parse(&line, s);
		if (line.kind != HEXLINE_DATA ||
		    (survey->first.address_digits && !line.address_digits))
			continue;
		if (!survey->nr_lines ||
		    (line.address_digits && !survey->first.address_digits)) {
			*survey = (struct survey){ .first = line };
		} else {
			survey->nr_consecutive += line.address ==
						  address + size;
			survey->nr_octal += as_octal(line.address) ==
					    as_octal(address) + size;
		}
		survey->nr_lines++;
		address = line.address;
		size = line.size;
		vote(survey, &line);
	}
}

/* Returns INPUT_AUTO if two common tools would write this, and disagree. */
static enum input_form infer_form(const struct survey *survey)
{
	const struct hexline *line = &survey->first;

	if (line->group == 1 || line->group > 16)
		return INPUT_BYTES;
	if (line->has_0x)
		return INPUT_WORDS;
	if (survey->for_bytes != survey->for_words)
		return survey->for_bytes > survey->for_words ? INPUT_BYTES :
							       INPUT_WORDS;
	if (line->has_prefix)
		return INPUT_WORDS;	/* the kernel */
	if (!line->address_digits)
		return INPUT_AUTO;
	if (!line->has_colon || line->address_digits > 8)
		return INPUT_WORDS;	/* hexdump and od; crash */
	return line->group == 2 ? INPUT_BYTES : INPUT_AUTO;
}

/* The kernel hashes the pointers that it prints, down to 32 bits. */
static bool addresses_are_hashed(const struct survey *survey)
{
	return survey->first.address_digits == 16 &&
	       !(survey->first.address >> 32) && survey->nr_lines > 2 &&
	       !survey->nr_consecutive;
}

/* Returns where @size more bytes go, or NULL if that is over the limit. */
static u8 *extend(struct decoder *d, u64 size)
{
	if (size > HEXTEXT_LIMIT - d->size) {
		damaged(d->problems, d->size, NULL, 0,
			"line %zu: the dump is over the limit of %lu MiB; reading stops here",
			d->line_nr, HEXTEXT_LIMIT / SZ_1M);
		return NULL;
	}
	d->size += size;
	d->bytes = egrow(d->bytes, d->size, &d->room, 1);
	return d->bytes + d->size - size;
}

static bool append(struct decoder *d, const u8 *bytes, size_t size)
{
	u8 *p = extend(d, size);

	return p && memcpy(p, bytes, size);
}

/* The copies double, as one "*" may stand for millions of lines. */
static bool repeat_line(struct decoder *d, u64 size)
{
	u8 *p = extend(d, size), *line;

	if (!p)
		return false;
	for (line = p - d->last_size; size;) {
		size_t n = min_u64(size, p - line);

		p = mempcpy(p, line, n);
		size -= n;
	}
	return true;
}

/* Get to @address, by repeating the previous line if a "*" said so. */
static bool advance(struct decoder *d, u64 address)
{
	u64 gap = address - d->base - d->size;
	bool repeat = d->repeat;

	d->repeat = false;
	if (repeat && (s64)gap > 0 && !(gap % d->last_size))
		return repeat_line(d, gap);
	if (gap)
		damaged(d->problems, d->size, NULL, 0,
			"line %zu: address 0x%llx should be 0x%llx, so a line is missing, repeated or mangled; reading stops here",
			d->line_nr, address, d->base + d->size);
	return !gap;
}

static bool take_data(struct decoder *d, struct hexline *line)
{
	if (!d->size)
		d->base = line->address;
	if (d->check_addresses && !advance(d, line->address))
		return false;
	if (!d->addressed && d->stray_line_nr) {
		damaged(d->problems, d->size, NULL, 0,
			"line %zu is not part of the dump, and there are no addresses to show what is missing; reading stops here",
			d->stray_line_nr);
		return false;
	}
	if (d->reverse)
		hexline_reverse_groups(line);
	d->last_size = line->size;
	if (line->has_junk && !d->check_addresses) {
		damaged(d->problems, d->size, NULL, 0,
			"line %zu has something in it that is not hexadecimal, or over %d bytes; reading stops here",
			d->line_nr, HEXLINE_BYTES);
		return false;
	}
	return append(d, line->bytes, line->size);
}

/* hexdump and od end with the total size, on a line of its own. */
static bool is_final_offset(const struct decoder *d, const char *s, u64 *offset)
{
	char *end;

	*offset = strtoull(s, &end, 16);
	return d->check_addresses && d->size && !*end && end - s >= 6;
}

static bool take_line(struct decoder *d, const char *s)
{
	struct hexline line;
	u64 offset;

	d->line_nr++;
	hexline_parse(&line, s);
	if (line.kind == HEXLINE_DATA && d->addressed == !!line.address_digits)
		return take_data(d, &line);
	if (is_final_offset(d, s, &offset) &&
	    (d->repeat || offset > d->base + d->size))
		return advance(d, offset);
	if (line.kind == HEXLINE_REPEAT && d->size)
		d->repeat = true;
	if (line.kind != HEXLINE_BLANK && d->size && !d->stray_line_nr)
		d->stray_line_nr = d->line_nr;
	return true;
}

static int choose_form(const struct survey *survey, enum input_form *form)
{
	if (!survey->nr_lines) {
		pr_err("this is text, but has no line of a hex dump; if it is a binary buffer, pass --input=binary");
		return -1;
	}
	if (survey->first.address_digits && !survey->nr_consecutive &&
	    survey->nr_octal)
		return pr_err("the offsets of this dump are octal; make it with \"od -A x -t x1\"");
	if (*form == INPUT_AUTO)
		*form = infer_form(survey);
	if (*form == INPUT_AUTO) {
		pr_err("the groups of %u bytes could be in either order; pass --input=words if each is a little-endian number (the kernel, gdb, crash, xxd -e), or --input=bytes if it is in memory order (xxd -g)",
		       survey->first.group);
		return -1;
	}
	return 0;
}

static void decode(struct decoder *d, const struct text *text)
{
	const char *s;

	for_each_line(s, text)
		if (!take_line(d, s))
			return;
	if (d->repeat)
		damaged(d->problems, d->size, NULL, 0,
			"the dump ends with \"*\", so the number of repeated lines is unknown");
}

/* Returns the bytes, to be freed, or NULL after saying why there are none. */
u8 *hextext_decode(const u8 *data, size_t size, enum input_form form,
		   struct problems *problems, size_t *nr_bytes)
{
	struct decoder d = { .problems = problems };
	struct survey survey = {};
	struct text text;

	if (size > HEXTEXT_LIMIT) {
		pr_err("a hex dump may be at most %lu MiB; turn it into a binary file first",
		       HEXTEXT_LIMIT / SZ_1M);
		return NULL;
	}
	text = split_lines(data, size);
	survey_text(&survey, &text);
	if (!choose_form(&survey, &form)) {
		d.bytes = emalloc(0);
		d.addressed = survey.first.address_digits;
		d.check_addresses = d.addressed &&
				    !addresses_are_hashed(&survey);
		d.reverse = form == INPUT_WORDS;
		decode(&d, &text);
	}
	free(text.start);
	*nr_bytes = d.size;
	return d.bytes;
}
