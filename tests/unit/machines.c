// SPDX-License-Identifier: GPL-2.0
/* Encoding for a whole machine: hybrid parts, guests, and errata of one model. */
#include <errno.h>

#include "unit.h"
#include "events.h"

#define SKYLAKE		0x5e
#define ICELAKE_X	0x6a
#define SAPPHIRE_RAPIDS	0x8f
#define ALDER_LAKE	0x97
#define METEOR_LAKE	0xaa
#define GRANITE_RAPIDS	0xad
#define ARROW_LAKE_H	0xc5
#define LUNAR_LAKE	0xbd

#define FIXED0		0x100000000
#define FIXED1		0x200000000

static struct pebs_caps caps;
static struct pebs_encoding enc[PEBS_NR_KINDS];
static const char *why;

static void make_host(unsigned int model)
{
	caps = (struct pebs_caps){
		.info = pebs_model_find(6, model), .format = 4, .baseline = true,
		.counters = 0xf000000ff, .samplers = 0xf000000ff,
		.umask2 = model == ARROW_LAKE_H || model == LUNAR_LAKE,
	};
}

static void make_guest(unsigned int model)
{
	make_host(model);
	caps.guest = true;
	caps.baseline = false;
	caps.samplers = 0xff;
}

static int encode(struct pebs_request request)
{
	memset(enc, 0xa5, sizeof(enc));
	return pebs_encode_kinds(&caps, &request, enc, &why);
}

#define count(...)	encode((struct pebs_request){ __VA_ARGS__ })
#define sample(...)	count(.sampling = true, __VA_ARGS__)

static void refused(int got, int want, const char *words)
{
	assert_int_equal(got, want);
	if (!strstr(why, words))
		fail_msg("\"%s\" lacks \"%s\"", why, words);
}

static unsigned int idle_kinds(void)
{
	unsigned int kinds = 0;

	for (int kind = 0; kind < PEBS_NR_KINDS; kind++) {
		if (!enc[kind].idle)
			continue;
		kinds |= BIT(kind);
		assert_true(enc[kind].counters && !enc[kind].config && !enc[kind].extra_msr);
	}
	return kinds;
}

static void every_name_works_on_every_kind(void **state)
{
	for (const char *model = "\x97\xaa\xbd\xc5\xc6\xcc\xd5\xaf\xb6\xdd"; *model; model++) {
		make_host((u8)*model);
		for (u32 generic = 1; generic < PEBS_NR_GENERIC; generic++) {
			check_row(generic << 8 | (u8)*model, sample(.generic = generic), 0);
			check_row(generic << 8 | (u8)*model, idle_kinds(), 0);
		}
	}
}

static void l3_misses_differ_by_product(void **state)
{
	static const u32 rows[][4] = {
		{ 0xaf, 0xffd3 },		{ 0xb6, 0xffd3 },
		{ 0xdd, 0xffd3 },		{ 0x97, 0x20d1, 0x80d1 },
		{ 0xaa, 0x20d1, 0x02d4 },	{ 0xbd, 0x20d1, 0x01d3 },
		{ 0xc6, 0x20d1, 0x02d4 },	{ 0xc5, 0x20d1, 0x02d4, 0x02d4 },
		{ 0xcc, 0x20d1, 0xffd3 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		make_host(rows[i][0]);
		check_row(i, sample(.generic = PEBS_GENERIC_L3_MISSES), 0);
		for (int kind = 0; kind < PEBS_NR_KINDS; kind++)
			check_row(i * 10 + kind, enc[kind].config, rows[i][1 + kind]);
	}
}

static void a_raw_code_idles_where_its_terms_mean_nothing(void **state)
{
	static const u64 rows[][4] = {
		{ ALDER_LAKE, 0x01cd, 30, 0x2 },	{ ALDER_LAKE, 0x05d0, 30, 0x1 },
		{ ALDER_LAKE, 0x012a, 0x10001, 0x2 },	{ ALDER_LAKE, 0x01b7, 0x10001, 0x1 },
		{ ARROW_LAKE_H, 0x01cd, 30, 0x6 },	{ ARROW_LAKE_H, 0x05d0, 30, 0x1 },
		{ ARROW_LAKE_H, 0x0100000001d1, 0, 0x4 }, { LUNAR_LAKE, 0x0100000001d1, 0, 0 },
		{ ARROW_LAKE_H, 0x81d0, 0, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		make_host(rows[i][0]);
		check_row(i, sample(.config = rows[i][1], .extra = rows[i][2]), 0);
		check_row(i, idle_kinds(), rows[i][3]);
	}
}

static void the_reason_is_that_of_the_core_meant(void **state)
{
	make_host(ALDER_LAKE);
	refused(sample(.config = 0x01cd, .extra = 30, .distributed = true),
		-EOPNOTSUPP, "precise level 3");
	refused(sample(.config = 0x01cd, .extra = 0x10000), -EINVAL, "ldlat= value");
	refused(sample(.config = 0x05d0, .extra = 0x10000), -EINVAL, "ldlat= value");
	refused(sample(.config = 0x012a, .extra = BIT(60)), -EINVAL, "offcore_rsp= value");
	refused(sample(.config = 0x012a), -EINVAL, "without offcore_rsp=");
	refused(sample(.config = 0x81d0, .extra = 30), -EINVAL, "do not apply");
	refused(sample(.config = 0x0100000001d1), -EINVAL, "umask extension");
}

static void retire_latency_keeps_instructions_off_fixed_0(void **state)
{
	make_host(METEOR_LAKE);
	assert_int_equal(sample(.config = 0xc0, .weights = true), 0);
	assert_int_equal(enc[PEBS_KIND_MAIN].counters, 0xfe);
	assert_int_equal(enc[PEBS_KIND_ATOM].counters, FIXED0 | 0xff);
	refused(sample(.config = 0xc0, .weights = true, .distributed = true),
		-EOPNOTSUPP, "retire latency");
	assert_int_equal(sample(.config = 0xc0, .distributed = true), 0);

	make_host(LUNAR_LAKE);
	assert_int_equal(sample(.config = 0xc0, .weights = true), 0);
	assert_int_equal(enc[PEBS_KIND_MAIN].counters, 0x3ff);

	make_host(GRANITE_RAPIDS);
	assert_int_equal(sample(.config = 0xc0, .weights = true, .distributed = true), 0);
	assert_int_equal(enc[PEBS_KIND_MAIN].counters, FIXED0);
}

static void a_guest_samples_only_what_the_host_leaves_in_place(void **state)
{
	make_guest(ICELAKE_X);
	refused(sample(.config = 0xc0), -EOPNOTSUPP, "fixed counter");
	refused(sample(.config = 0x3c), -EOPNOTSUPP, "fixed counter");
	refused(sample(.config = 0x01c0), -EOPNOTSUPP, "no counter");
	assert_int_equal(count(.config = 0xc0), 0);
	assert_int_equal(sample(.config = 0xc4), 0);
	assert_int_equal(sample(.config = 0x81d0), 0);

	/* Here the host keeps precise instructions on counters 1 to 7 too. */
	make_guest(SAPPHIRE_RAPIDS);
	assert_int_equal(sample(.config = 0xc0), 0);
	refused(sample(.config = 0xc0, .distributed = true), -EOPNOTSUPP, "no counter");
	refused(sample(.config = 0x3c), -EOPNOTSUPP, "fixed counter");
	refused(sample(.config = 0x013c), -EOPNOTSUPP, "fixed counter");

	/* Older hosts give a guest PEBS on its fixed counters. */
	make_host(ICELAKE_X);
	caps.guest = true;
	assert_int_equal(sample(.config = 0x3c), 0);
	assert_int_equal(enc[PEBS_KIND_MAIN].counters, FIXED1);
}

static void a_guest_has_no_extra_registers(void **state)
{
	make_guest(ICELAKE_X);
	refused(sample(.config = 0x01cd), -EOPNOTSUPP, "adaptive");
	refused(count(.config = 0x01b7, .extra = 0x10001), -EOPNOTSUPP, "offcore");
}

static void transactions_cost_counter_3(void **state)
{
	make_host(SKYLAKE);
	caps.format = 3;
	caps.tsx_clobbers = true;
	assert_int_equal(sample(.config = 0x81d0), 0);
	assert_int_equal(enc[PEBS_KIND_MAIN].counters, 0x7);
	assert_int_equal(count(.config = 0xc0), 0);
	assert_int_equal(enc[PEBS_KIND_MAIN].counters, FIXED0 | 0xf7);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_name_works_on_every_kind),
		cmocka_unit_test(l3_misses_differ_by_product),
		cmocka_unit_test(a_raw_code_idles_where_its_terms_mean_nothing),
		cmocka_unit_test(the_reason_is_that_of_the_core_meant),
		cmocka_unit_test(retire_latency_keeps_instructions_off_fixed_0),
		cmocka_unit_test(a_guest_samples_only_what_the_host_leaves_in_place),
		cmocka_unit_test(a_guest_has_no_extra_registers),
		cmocka_unit_test(transactions_cost_counter_3),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
