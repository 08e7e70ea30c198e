// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "records/filter.h"
#include "util/diag.h"

struct filter_test {
	enum field field;
	u64 first, last;
	bool first_is_relative, last_is_relative;	/* to the start of the capture */
	char *text;	/* for names: any part of one */
};

static void add_test(struct filter *filter, struct filter_test test)
{
	filter->tests =
		egrow(filter->tests, filter->nr, &filter->room, sizeof(test));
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
	struct filter_test test = { .field = FIELD_TIME, .last = U64_MAX };
	const char *pos = text;

	if (!take_seconds(&pos, &test.first, &test.first_is_relative) || *pos++ != ',' ||
	    !take_seconds(&pos, &test.last, &test.last_is_relative) || *pos ||
	    (test.first_is_relative == test.last_is_relative && test.first > test.last))
		die("--time: \"%s\" is not START,END in seconds, such as 12.5,13 or, from the first sample, +1.5,+3",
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
		test.text = estrdup(item);
	} else if (!parse_range(item, hex ? 16 : 10, &test)) {
		die("--%s: \"%s\" is not a %s number, FIRST-LAST or START+LENGTH",
		    option, item, hex ? "hexadecimal" : "decimal");
	}
	add_test(filter, test);
}

/* Exits if @text, the argument of --@option, is malformed. */
void filter_add(struct filter *filter, enum field field, const char *option,
		const char *text)
{
	char *copy, *rest, *item;

	if (field == FIELD_TIME) {
		add_time(filter, text);
		return;
	}
	copy = estrdup(text);
	if (field == FIELD_EVENT || field == FIELD_CGROUP) { /* no lists: names have commas */
		add_test(filter,
			 (struct filter_test){ .field = field, .text = copy });
		return;
	}
	for (rest = copy; (item = strsep(&rest, ","));)
		add_item(filter, field, option, item);
	free(copy);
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
		if (filter->tests[i].field == FIELD_TIME &&
		    overlaps_time(&filter->tests[i], first, last, first))
			return false;
	return filter->fields & F(TIME);
}

static bool holds(const struct filter_test *test, union value value, u64 start)
{
	if (test->field == FIELD_TIME)
		return overlaps_time(test, value.n, value.n, min_u64(start, value.n));
	if (test->field == FIELD_CGROUP)
		return is_in_cgroup(value.name->str, test->text);
	if (test->text)
		return strstr(value.name->str, test->text);
	return value.n >= test->first && value.n <= test->last;
}

bool filter_run(const struct filter *filter, const struct record *record, u64 start)
{
	fields_t passed = 0;

	if (filter->fields & ~record->has)
		return false;
	for (size_t i = 0; i < filter->nr; i++) {
		const struct filter_test *test = &filter->tests[i];

		if (holds(test, record->value[test->field], start))
			passed |= FIELD_BIT(test->field);
	}
	return passed == filter->fields;
}

void filter_free(struct filter *filter)
{
	for (size_t i = 0; i < filter->nr; i++)
		free(filter->tests[i].text);
	free(filter->tests);
}
