// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>

#include "debuginfo/source.h"
#include "records/filter.h"
#include "util/diag.h"

enum test_kind {
	TEST_RANGE,
	TEST_TIME,
	TEST_ABSENT,
	TEST_PART,		/* any part of a name */
	TEST_PATTERN,
	TEST_CGROUP,
	TEST_SOURCE_LINE,	/* a pattern for the file, and a range of lines */
};

struct filter_test {
	enum field field;
	enum test_kind kind;
	u64 first, last;
	bool first_is_relative, last_is_relative;	/* to the start of the capture */
	char *text;
};

static void add_test(struct filter *filter, struct filter_test test)
{
	filter->tests = egrow(filter->tests, filter->nr, &filter->room, sizeof(test));
	filter->tests[filter->nr++] = test;
	filter->fields |= FIELD_BIT(test.field);
}

static bool take_number(const char **pos, int base, u64 *value)
{
	char *end;

	if (!isxdigit((u8)**pos))
		return false;
	errno = 0;
	*value = strtoull(*pos, &end, base);
	if (errno || end == *pos)
		return false;
	*pos = end;
	return true;
}

/* "N", "FIRST-LAST" or "START+LENGTH". */
static bool parse_range(const char *text, int base, struct filter_test *test)
{
	char op;

	if (!take_number(&text, base, &test->first))
		return false;
	test->last = test->first;
	op = *text++;
	if (!op)
		return true;
	if ((op != '-' && op != '+') ||
	    !take_number(&text, base, &test->last) || *text)
		return false;
	if (op == '+')
		test->last += test->first - 1;
	return test->first <= test->last;
}

/* Done in integers: a double cannot hold a long uptime to the nanosecond. */
static bool take_seconds(const char **pos, u64 *ns, bool *is_relative)
{
	u64 seconds, unit = NSEC_PER_SEC;

	if (!**pos || **pos == ',')
		return true;
	*is_relative = **pos == '+';
	*pos += *is_relative;
	if (!take_number(pos, 10, &seconds) ||
	    seconds >= U64_MAX / NSEC_PER_SEC)
		return false;
	*ns = seconds * NSEC_PER_SEC;
	if (**pos == '.')
		for (++*pos; isdigit((u8)**pos) && (unit /= 10); ++*pos)
			*ns += (**pos - '0') * unit;
	return true;
}

static void add_time(struct filter *filter, const char *text)
{
	struct filter_test test = { FIELD_TIME, TEST_TIME, .last = U64_MAX };
	const char *pos = text;

	if (!take_seconds(&pos, &test.first, &test.first_is_relative) || *pos++ != ',' ||
	    !take_seconds(&pos, &test.last, &test.last_is_relative) || *pos ||
	    (test.first_is_relative == test.last_is_relative && test.first > test.last))
		die("--time: \"%s\" is not START,END in seconds, such as 12.5,13 or +1.5,+3",
		    text);
	filter->has_relative_time |= test.first_is_relative || test.last_is_relative;
	add_test(filter, test);
}

static void add_item(struct filter *filter, enum field field,
		     const char *option, const char *item)
{
	struct filter_test test = { .field = field };
	bool hex = field_info[field].kind == KIND_HEX;

	if (field == FIELD_VERDICT) {
		if (strcmp(item, "ok") && strcmp(item, "repaired") &&
		    strcmp(item, "rejected"))
			die("--verdict: \"%s\" is not ok, repaired or rejected",
			    item);
		test.kind = TEST_PART;
		test.text = estrdup(item);
	} else if (!parse_range(item, hex ? 16 : 10, &test)) {
		die("--%s: \"%s\" is not a %s number, FIRST-LAST or START+LENGTH",
		    option, item, hex ? "hexadecimal" : "decimal");
	}
	add_test(filter, test);
}

static void add_list(struct filter *filter, enum field field, const char *option, const char *text)
{
	char *copy = estrdup(text), *rest = copy, *item;

	while ((item = strsep(&rest, ",")))
		add_item(filter, field, option, item);
	free(copy);
}

/* Names have commas, so they do not come in lists. */
static void add_name(struct filter *filter, enum field field, enum test_kind kind, const char *text)
{
	add_test(filter, (struct filter_test){ field, kind, .text = estrdup(text) });
}

static void add_where(struct filter *filter, const char *text)
{
	const char *value = strchr(text, '=');
	enum field field = 0;

	if (!value++)
		die("--where: \"%s\" is not FIELD=VALUE, such as level=RAM", text);
	while (field < FIELD_NR && !(starts_with(text, field_info[field].key) &&
				     text + strlen(field_info[field].key) + 1 == value))
		field++;
	if (field == FIELD_NR || field_info[field].kind == KIND_TREE)
		die("--where: \"%s\" names no field of dump that has a single value", text);
	if (!*value)
		add_test(filter, (struct filter_test){ field, TEST_ABSENT });
	else if (field == FIELD_TIME)
		add_time(filter, value);
	else if (field_info[field].kind == KIND_NAME)
		add_name(filter, field, TEST_PATTERN, value);
	else if (field_info[field].kind == KIND_BOOL)
		add_item(filter, field, "where", !strcmp(value, "true") ? "1" :
						 !strcmp(value, "false") ? "0" : value);
	else
		add_list(filter, field, "where", value);
}

static void add_source_line(struct filter *filter, const char *text)
{
	struct filter_test test = { FIELD_LINE, TEST_SOURCE_LINE };
	const char *colon = strrchr(text, ':');

	if (!colon || colon == text || !parse_range(colon + 1, 10, &test))
		die("--line: \"%s\" is not FILE:LINE or FILE:FIRST-LAST", text);
	test.text = estrndup(text, colon - text);
	add_test(filter, test);
}

/* Exits if @text, the argument of --@option, is malformed. */
void filter_add(struct filter *filter, unsigned int field, const char *option, const char *text)
{
	filter->options = ereallocarray(filter->options, filter->nr_options + 1,
					sizeof(*filter->options));
	filter->options[filter->nr_options++] = easprintf("--%s=%s", option, text);

	if (field == FILTER_WHERE)
		add_where(filter, text);
	else if (field == FILTER_SOURCE_LINE)
		add_source_line(filter, text);
	else if (field == FIELD_TIME)
		add_time(filter, text);
	else if (field == FIELD_EVENT || field == FIELD_CGROUP)
		add_name(filter, field, field == FIELD_EVENT ? TEST_PART : TEST_CGROUP, text);
	else if (FIELD_BIT(field) & FIELDS_NAMED)
		add_name(filter, field, *text ? TEST_PATTERN : TEST_ABSENT, text);
	else
		add_list(filter, field, option, text);
}

/* Slashes at either end of @group make no difference. */
static bool is_in_cgroup(const char *path, const char *group)
{
	size_t len;

	path += strspn(path, "/");
	group += strspn(group, "/");
	for (len = strlen(group); len && group[len - 1] == '/';)
		len--;
	return !len || (!strncmp(path, group, len) && (!path[len] || path[len] == '/'));
}

static bool overlaps_time(const struct filter_test *test, u64 first, u64 last, u64 start)
{
	return last - (test->first_is_relative ? start : 0) >= test->first &&
	       first - (test->last_is_relative ? start : 0) <= test->last;
}

/* Whether there are ranges of time, and all lie outside a capture from @first to @last. */
bool filter_misses_time(const struct filter *filter, u64 first, u64 last)
{
	for (size_t i = 0; i < filter->nr; i++)
		if (filter->tests[i].kind == TEST_TIME &&
		    overlaps_time(&filter->tests[i], first, last, first))
			return false;
	return filter->fields & F(TIME);
}

/* A name such as "operator[]" is itself too, and a path may be given by its last part. */
bool filter_matches(const char *pattern, const char *name)
{
	const char *last = strrchr(name, '/');

	return !strcmp(pattern, name) || !fnmatch(pattern, name, 0) ||
	       (last && !fnmatch(pattern, last + 1, 0));
}

static bool is_in_range(const struct filter_test *test, u64 n)
{
	return n >= test->first && n <= test->last;
}

/* The line is that of the table of source lines. */
static bool is_at_line(const struct filter_test *test, const struct place *code)
{
	u32 line;
	const struct name *file = dso_user_line(code->dso, code->vaddr, &line);

	return file && is_in_range(test, line) && filter_matches(test->text, file->str);
}

static bool holds(const struct filter_test *test, const struct record *record, u64 start)
{
	union value value = record->value[test->field];

	if (!record_has(record, test->field))
		return test->kind == TEST_ABSENT;
	switch (test->kind) {
	case TEST_RANGE:
		return is_in_range(test, value.n);
	case TEST_TIME:
		return overlaps_time(test, value.n, value.n, min_u64(start, value.n));
	case TEST_PART:
		return strstr(value.name->str, test->text);
	case TEST_PATTERN:
		return filter_matches(test->text, value.name->str);
	case TEST_CGROUP:
		return is_in_cgroup(value.name->str, test->text);
	case TEST_SOURCE_LINE:
		return is_at_line(test, record->code);
	default:
		return false;
	}
}

bool filter_run(const struct filter *filter, fields_t fields, const struct record *record,
		u64 start)
{
	for (size_t i = 0; fields && i < filter->nr; i++) {
		const struct filter_test *test = &filter->tests[i];

		if (fields & FIELD_BIT(test->field) && holds(test, record, start))
			fields &= ~FIELD_BIT(test->field);
	}
	return !fields;
}

void filter_free(struct filter *filter)
{
	for (size_t i = 0; i < filter->nr_options; i++)
		free(filter->options[i]);
	free(filter->options);
	for (size_t i = 0; i < filter->nr; i++)
		free(filter->tests[i].text);
	free(filter->tests);
}
