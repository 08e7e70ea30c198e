// SPDX-License-Identifier: GPL-2.0
/* The CPU probe, on CPUs made of a few CPUID words and two MSRs. */
#include "unit.h"
#include "cpu.h"

enum { AX, BX, CX, DX };

static struct {
	u32	leaf[0x24][6][4];
	u64	capabilities;
	u64	misc_enable;
	u32	unreadable;
} cpu;

static struct pebs_caps caps;

static void fake_cpuid(u32 leaf, u32 subleaf, u32 regs[4])
{
	/* Past the last leaf, a CPU answers with the data of another. */
	if (leaf > cpu.leaf[0][0][AX])
		memset(regs, 0xff, 16);
	else
		memcpy(regs, cpu.leaf[leaf][subleaf], 16);
}

static bool fake_rdmsr(u32 msr, u64 *value)
{
	/* Any of these would be a #GP. */
	assert_memory_equal(&cpu.leaf[0][0][BX], "Genu", 4);
	assert_true(msr == 0x345 || msr == 0x1a0);
	if (msr == 0x345)
		assert_true(cpu.leaf[1][0][CX] & BIT(15));

	*value = msr == 0x345 ? cpu.capabilities : cpu.misc_enable;
	return msr != cpu.unreadable;
}

static enum pebs_probe probe(void)
{
	static const struct pebs_cpu_ops ops = { fake_cpuid, fake_rdmsr };

	memset(&caps, 0xa5, sizeof(caps));
	return pebs_probe_cpu(&ops, &caps);
}

static void make_cpu(u32 signature, u32 last_leaf, u32 perfmon, u64 capabilities)
{
	memset(&cpu, 0, sizeof(cpu));
	cpu.leaf[0][0][AX] = last_leaf;
	memcpy(&cpu.leaf[0][0][BX], "GenuntelineI", 12);
	cpu.leaf[1][0][AX] = signature;
	cpu.leaf[1][0][CX] = BIT(2) | BIT(15);
	cpu.leaf[1][0][DX] = BIT(21);
	cpu.leaf[0xa][0][AX] = perfmon;
	cpu.leaf[0xa][0][DX] = 0x603;
	cpu.capabilities = capabilities;
	cpu.misc_enable = BIT(7);
}

static void make_haswell(void)
{
	make_cpu(0x306c3, 0xd, 0x07300403, 0x32c4);
}

static void make_icelake(void)
{
	make_cpu(0x606a6, 0x1b, 0x08300805, 0xf4c0);
	cpu.leaf[0xa][0][DX] = 0x8604;
}

static void make_hybrid(u32 signature, u32 last_leaf, u32 core_type)
{
	make_cpu(signature, last_leaf, 0x07300605, 0x74c0);
	cpu.leaf[7][0][DX] = BIT(15);
	cpu.leaf[0x1a][0][AX] = core_type << 24 | 1;
}

static void refused(enum pebs_probe why, const char *words)
{
	assert_int_equal(probe(), why);
	assert_non_null(strstr(pebs_probe_text(why, &caps), words));
}

static void haswell(void **state)
{
	make_haswell();
	assert_int_equal(probe(), PEBS_PROBE_OK);
	assert_string_equal(caps.info->name, "haswell");
	assert_int_equal(caps.family, 6);
	assert_int_equal(caps.model, 0x3c);
	assert_int_equal(caps.stepping, 3);
	assert_int_equal(caps.version, 3);
	assert_int_equal(caps.format, 2);
	assert_int_equal(caps.width, 48);
	assert_int_equal(caps.fixed_width, 48);
	assert_int_equal(caps.counters, 0x70000000f);
	assert_int_equal(caps.samplers, 0xf);
	assert_true(caps.full_width && caps.reservable);
	assert_false(caps.umask2);
	assert_false(caps.baseline || caps.retire_latency || caps.guest || caps.core_type);

	cpu.capabilities &= ~BIT(13);
	assert_int_equal(probe(), PEBS_PROBE_OK);
	assert_false(caps.full_width);
}

static void only_four_of_eight_counters_sample_before_format_4(void **state)
{
	make_cpu(0x506e3, 0x16, 0x07300804, 0x33c5 | BIT(14) | BIT(17));
	assert_int_equal(probe(), PEBS_PROBE_OK);
	assert_int_equal(caps.counters, 0x7000000ff);
	assert_int_equal(caps.samplers, 0xf);
	assert_false(caps.baseline || caps.retire_latency);
}

static void baseline_samples_on_every_counter(void **state)
{
	make_icelake();
	assert_int_equal(probe(), PEBS_PROBE_OK);
	assert_int_equal(caps.samplers, 0xf000000ff);
	assert_true(caps.baseline);
	assert_false(caps.retire_latency);

	cpu.capabilities = 0x2f5c0;
	assert_int_equal(probe(), PEBS_PROBE_OK);
	assert_int_equal(caps.format, 5);
	assert_true(caps.retire_latency);
}

static void kvm_guest_samples_on_general_counters(void **state)
{
	make_cpu(0x606a6, 0x1b, 0x08300802, 0x24c0);
	cpu.leaf[1][0][CX] |= BIT(31);
	assert_int_equal(probe(), PEBS_PROBE_OK);
	assert_true(caps.guest);
	assert_false(caps.baseline);
	assert_int_equal(caps.samplers, 0xff);
}

static void unknown_model_is_driven_by_capability(void **state)
{
	make_icelake();
	cpu.leaf[1][0][AX] = 0xf06e0;
	assert_int_equal(probe(), PEBS_PROBE_OK);
	assert_string_equal(caps.info->name, "unknown");
	assert_int_equal(caps.samplers, 0xf000000ff);
}

/* The kernel's driver uses counter 3 all the same, by aborting transactions. */
static void tsx_force_abort_marks_counter_3(void **state)
{
	make_cpu(0x506e3, 0x16, 0x07300404, 0x33c5);
	cpu.leaf[7][0][DX] = BIT(13);
	assert_int_equal(probe(), PEBS_PROBE_OK);
	assert_int_equal(caps.samplers, 0xf);
	assert_true(caps.tsx_clobbers);

	cpu.leaf[7][0][DX] = BIT(13) | BIT(11);
	assert_int_equal(probe(), PEBS_PROBE_OK);
	assert_false(caps.tsx_clobbers);
}

static void alder_lake_cores(void **state)
{
	static const struct {
		u32 type, listed;
		enum pebs_core core;
		u64 samplers;
	} rows[] = {
		{ 0x40, 6, PEBS_CORE_GOLDEN_COVE, 0xf000000ff },
		{ 0x20, 6, PEBS_CORE_GRACEMONT,   0x70000003f },
		/* With the E-cores off in firmware. */
		{ 0x40, 8, PEBS_CORE_GOLDEN_COVE, 0xf000000ff },
		{ 0x00, 8, PEBS_CORE_GOLDEN_COVE, 0xf000000ff },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		make_hybrid(0x90672, 0x20, rows[i].type);
		cpu.leaf[0xa][0][AX] = 0x07300005 | rows[i].listed << 8;
		cpu.leaf[0xa][0][DX] = rows[i].listed == 8 ? 0x8604 : 0x8603;
		check_row(i, probe(), PEBS_PROBE_OK);
		check_row(i, caps.core, rows[i].core);
		check_row(i, caps.kind, rows[i].type == 0x20);
		check_row(i, caps.core_type, rows[i].type);
		check_row(i, caps.samplers, rows[i].samplers);
	}
}

static void leaf_23_gives_bitmaps_when_it_is_listed(void **state)
{
	make_hybrid(0xa06a4, 0x23, 0x20);
	cpu.leaf[0x23][1][AX] = 0x3db;
	cpu.leaf[0x23][1][BX] = 0x75;
	cpu.leaf[7][1][AX] = BIT(8);
	assert_int_equal(probe(), PEBS_PROBE_OK);
	assert_int_equal(caps.counters, 0x70000003f);

	cpu.leaf[0x23][0][AX] = 0x3;
	assert_int_equal(probe(), PEBS_PROBE_OK);
	assert_int_equal(caps.core, PEBS_CORE_CRESTMONT);
	assert_int_equal(caps.counters, 0x75000003db);

	/* Bit 48 of a status word is no counter. */
	cpu.leaf[0x23][1][AX] = ~0U;
	cpu.leaf[0x23][1][BX] = ~0U;
	assert_int_equal(probe(), PEBS_PROBE_OK);
	assert_int_equal(caps.counters, 0xffff0000ffff);

	cpu.leaf[0][0][AX] = 0x20;
	assert_int_equal(probe(), PEBS_PROBE_OK);
	assert_int_equal(caps.counters, 0x70000003f);
}

static void refuses_other_vendors(void **state)
{
	make_haswell();
	memcpy(&cpu.leaf[0][0][BX], "AuthcAMDenti", 12);
	refused(PEBS_PROBE_NOT_INTEL, "not an Intel");
	assert_string_equal(caps.info->name, "unknown");
}

static void refuses_without_a_pmu(void **state)
{
	/* None; version 1; no counters; widths that no shift could take. */
	static const u32 leaves[] = { 0, 0x07300401, 0x07300003, 0x07000403, 0x07400403 };

	for (size_t i = 0; i < ARRAY_SIZE(leaves); i++) {
		make_cpu(0x306c3, 0xd, leaves[i], 0x32c4);
		refused(PEBS_PROBE_NO_PMU, "no PMU");
	}
	make_cpu(0x306c3, 0x9, 0x07300403, 0x32c4);
	refused(PEBS_PROBE_NO_PMU, "version 2");
	cpu.leaf[1][0][CX] = BIT(31);
	refused(PEBS_PROBE_NO_PMU, "hypervisor");
}

static void refuses_without_a_debug_store(void **state)
{
	/* PDCM, DTES64, DS */
	static const int bits[][2] = { { CX, 15 }, { CX, 2 }, { DX, 21 } };

	for (size_t i = 0; i < ARRAY_SIZE(bits); i++) {
		make_haswell();
		cpu.leaf[1][0][bits[i][0]] &= ~BIT(bits[i][1]);
		refused(PEBS_PROBE_NO_DS, "64-bit debug store");
		cpu.leaf[1][0][CX] |= BIT(31);
		refused(PEBS_PROBE_NO_DS, "hypervisor");
	}
}

static void refuses_unreadable_registers(void **state)
{
	make_haswell();
	cpu.unreadable = 0x345;
	refused(PEBS_PROBE_NO_MSR, "cannot be read");
	cpu.unreadable = 0x1a0;
	refused(PEBS_PROBE_NO_MSR, "cannot be read");
}

static void refuses_by_misc_enable(void **state)
{
	make_haswell();
	cpu.misc_enable |= BIT(11);
	assert_int_equal(probe(), PEBS_PROBE_OK);
	cpu.misc_enable |= BIT(12);
	refused(PEBS_PROBE_UNAVAILABLE, "IA32_MISC_ENABLE");
}

static void refuses_by_format(void **state)
{
	for (u64 format = 0; format < 16; format++) {
		make_icelake();
		cpu.capabilities = 0x70c0 | format << 8;
		if (format < 2)
			refused(PEBS_PROBE_OLD_FORMAT, "older");
		else if (format <= 6)
			assert_int_equal(probe(), PEBS_PROBE_OK);
		else if (format == 15)
			refused(PEBS_PROBE_NO_ARCH_LEAF, "CPUID");
		else
			refused(PEBS_PROBE_NEW_FORMAT, "unknown");
		check_row(format, caps.format, format);
		check_row(format, caps.reservable, format >= 2 && format <= 5);
	}
}

static void refuses_old_atoms(void **state)
{
	make_cpu(0x506c9, 0x15, 0x07300404, 0x33c6);
	refused(PEBS_PROBE_OLD_ATOM, "Atom");
	cpu.unreadable = 0x345;
	refused(PEBS_PROBE_OLD_ATOM, "Atom");
}

/* @ext holds EAX and EBX of leaf 0x23, then those of its subleaf 1. */
static void make_recent(u32 signature, u32 perfmon, u64 capabilities, u32 core, const u32 *ext)
{
	make_cpu(signature, 0x23, perfmon, capabilities);
	cpu.leaf[7][0][DX] = core ? BIT(15) : 0;
	cpu.leaf[7][1][AX] = BIT(8);
	cpu.leaf[0x1a][0][AX] = core;
	memcpy(cpu.leaf[0x23][0], ext, 8);
	memcpy(cpu.leaf[0x23][1], ext + 2, 8);
}

/* It reports perfmon version 5 and format 5, as Granite Rapids does. */
static void arrow_lake_h_has_three_kinds_and_is_never_reserved(void **state)
{
	static const struct {
		u32 leaf_1a, ext[4];
		enum pebs_core core;
		u64 counters;
	} kinds[] = {
		{ 0x40000003, { 0xb, 3, 0x3ff, 0x0f }, PEBS_CORE_LION_COVE, 0x0f000003ff },
		{ 0x20000003, { 0xf, 3, 0x0ff, 0x77 }, PEBS_CORE_SKYMONT,   0x77000000ff },
		{ 0x20000002, { 0xb, 0, 0x0ff, 0x07 }, PEBS_CORE_CRESTMONT, 0x07000000ff },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		make_recent(0xc0652, 0x07300805, 0x275c0, kinds[i].leaf_1a, kinds[i].ext);
		check_row(i, probe(), PEBS_PROBE_OK);
		check_row(i, pebs_model_nr_kinds(caps.info), 3);
		check_row(i, caps.kind, i);
		check_row(i, caps.core, kinds[i].core);
		check_row(i, caps.samplers, kinds[i].counters);
		check_row(i, caps.umask2, true);
		check_row(i, caps.reservable, false);
	}

	/* Meteor Lake has the same Crestmont, as its second kind. */
	make_recent(0xa06a4, 0x07300805, 0x274c0, 0x20000002, kinds[2].ext);
	assert_int_equal(probe(), PEBS_PROBE_OK);
	assert_int_equal(caps.kind, PEBS_KIND_ATOM);
	assert_true(caps.reservable && !caps.umask2);
}

static void perfmon_version_6_is_never_reserved(void **state)
{
	for (u64 format = 5; format <= 6; format++) {
		make_recent(0xb06d1, 0x0d300806, 0x270c0 | format << 8, 0x40000003,
			    (u32 []){ 0xb, 3, 0x3ff, 0xf });
		check_row(format, probe(), PEBS_PROBE_OK);
		check_row(format, caps.reservable, false);
	}
}

static void architectural_pebs_needs_no_debug_store(void **state)
{
	make_recent(0x400f10, 0x0d300806, 0x2fc0, 0, (u32 []){ 0x3b, 1, 0xff, 0xf });
	cpu.leaf[1][0][DX] = 0;
	cpu.misc_enable |= BIT(12);
	memcpy(cpu.leaf[0x23][5], (u32 []){ 0x7f, 0x3, 0xb, 0x1 }, 16);
	assert_int_equal(probe(), PEBS_PROBE_OK);
	assert_int_equal(caps.family, 19);
	assert_int_equal(caps.core, PEBS_CORE_PANTHER_COVE);
	assert_int_equal(caps.counters, 0xf000000ff);
	assert_int_equal(caps.samplers, 0xb0000007f);
	assert_true(caps.baseline && caps.umask2 && !caps.reservable);

	cpu.unreadable = 0x345;
	refused(PEBS_PROBE_NO_MSR, "cannot be read");
	assert_false(pebs_cpuid_allows_reserving(&caps));

	cpu.unreadable = 0;
	cpu.leaf[0x23][0][AX] = 0x1b;
	refused(PEBS_PROBE_NO_ARCH_LEAF, "CPUID");
}

static void only_atoms_after_tremont_unmask_the_pmi_early(void **state)
{
	for (int core = 0; core < PEBS_NR_CORES; core++)
		check_row(core, pebs_core_has(core, PEBS_FEAT_LATE_ACK),
			  !pebs_core_is_atom(core) || core == PEBS_CORE_TREMONT);
	assert_false(pebs_core_is_atom(PEBS_CORE_UNKNOWN));
	assert_true(pebs_core_is_atom(PEBS_CORE_GRACEMONT));
}

static void models(void **state)
{
	static const struct {
		enum pebs_core main, atom;
		const char *models;
	} rows[] = {
		{ PEBS_CORE_HASWELL, 0, "\x3c\x3f\x45\x46" },
		{ PEBS_CORE_BROADWELL, 0, "\x3d\x47\x4f\x56" },
		{ PEBS_CORE_SKYLAKE, 0, "\x4e\x5e\x8e\x9e\x55\xa5\xa6" },
		{ PEBS_CORE_ICELAKE, 0, "\x7d\x7e\x6a\x6c\x8c\x8d\xa7" },
		{ PEBS_CORE_GOLDEN_COVE, 0, "\x8f\xcf\xd7" },
		{ PEBS_CORE_REDWOOD_COVE, 0, "\xad\xae" },
		{ PEBS_CORE_GOLDEN_COVE, PEBS_CORE_GRACEMONT, "\x97\x9a\xb7\xba\xbf" },
		{ PEBS_CORE_REDWOOD_COVE, PEBS_CORE_CRESTMONT, "\xaa\xac\xb5" },
		{ PEBS_CORE_LION_COVE, PEBS_CORE_SKYMONT, "\xbd\xc6\xc5" },
		{ PEBS_CORE_LION_COVE, PEBS_CORE_DARKMONT, "\xcc\xe5\xd5" },
		{ PEBS_CORE_OLD_ATOM, 0, "\x37\x4a\x4d\x5a\x4c\x75\x57\x85\x5c\x5f\x7a" },
		{ PEBS_CORE_TREMONT, 0, "\x86\x96\x9c" },
		{ PEBS_CORE_GRACEMONT, 0, "\xbe" },
		{ PEBS_CORE_CRESTMONT, 0, "\xaf\xb6" },
		{ PEBS_CORE_DARKMONT, 0, "\xdd" },
		{ PEBS_CORE_UNKNOWN, 0, "\x01\x2a\x3a\xfe" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		for (const u8 *m = (const u8 *)rows[i].models; *m; m++) {
			const struct pebs_model *info = pebs_model_find(6, *m);

			check_row(*m, info->core[PEBS_KIND_MAIN], rows[i].main);
			check_row(*m, info->core[PEBS_KIND_ATOM], rows[i].atom);
			check_row(*m, pebs_model_nr_kinds(info), 1 + !!rows[i].atom + (*m == 0xc5));
			check_row(*m, info->pmem, !!strchr("\x55\x6a\x6c\x8f\xcf\xad\xae", *m));
		}
	}
	assert_int_equal(pebs_model_find(18, 3)->core[PEBS_KIND_ATOM], PEBS_CORE_ARCTIC_WOLF);
	assert_string_equal(pebs_model_find(15, 0x3c)->name, "unknown");
	assert_string_equal(pebs_model_find(6, 0)->name, "unknown");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(haswell),
		cmocka_unit_test(only_four_of_eight_counters_sample_before_format_4),
		cmocka_unit_test(baseline_samples_on_every_counter),
		cmocka_unit_test(kvm_guest_samples_on_general_counters),
		cmocka_unit_test(unknown_model_is_driven_by_capability),
		cmocka_unit_test(tsx_force_abort_marks_counter_3),
		cmocka_unit_test(alder_lake_cores),
		cmocka_unit_test(leaf_23_gives_bitmaps_when_it_is_listed),
		cmocka_unit_test(refuses_other_vendors),
		cmocka_unit_test(refuses_without_a_pmu),
		cmocka_unit_test(refuses_without_a_debug_store),
		cmocka_unit_test(refuses_unreadable_registers),
		cmocka_unit_test(refuses_by_misc_enable),
		cmocka_unit_test(refuses_by_format),
		cmocka_unit_test(refuses_old_atoms),
		cmocka_unit_test(arrow_lake_h_has_three_kinds_and_is_never_reserved),
		cmocka_unit_test(perfmon_version_6_is_never_reserved),
		cmocka_unit_test(architectural_pebs_needs_no_debug_store),
		cmocka_unit_test(only_atoms_after_tremont_unmask_the_pmi_early),
		cmocka_unit_test(models),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
