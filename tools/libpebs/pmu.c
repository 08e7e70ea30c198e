// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include <events.h>
#include <record.h>

#include "file.h"
#include "pmu.h"

#define DEVICES		"/sys/bus/event_source/devices"
#define TEXT_ROOM	4097
#define LOAD_LATENCY	0x01cd

/* The kernel's PMUs for the cores, and the kind that each is for. */
static const struct {
	const char *name;
	enum pebs_kind kind;
} core_pmus[] = {
	{ "cpu", PEBS_KIND_MAIN },
	{ "cpu_core", PEBS_KIND_MAIN },
	{ "cpu_atom", PEBS_KIND_ATOM },
	{ "cpu_lowpower", PEBS_KIND_TINY },
};

/* The module lists these in sysfs.  On the kernel's PMU we encode them as it would. */
static const char *const generic_names[PEBS_NR_GENERIC] = {
	[PEBS_GENERIC_INSTRUCTIONS] = "precise_instructions",
	[PEBS_GENERIC_CYCLES] = "precise_cycles",
	[PEBS_GENERIC_BRANCHES] = "precise_branches",
	[PEBS_GENERIC_BRANCH_MISSES] = "precise_branch_misses",
	[PEBS_GENERIC_LOADS] = "precise_loads",
	[PEBS_GENERIC_STORES] = "precise_stores",
	[PEBS_GENERIC_LOAD_LATENCY] = "precise_load_latency",
	[PEBS_GENERIC_STORE_LATENCY] = "precise_store_latency",
	[PEBS_GENERIC_L1_MISSES] = "precise_l1_misses",
	[PEBS_GENERIC_L2_MISSES] = "precise_l2_misses",
	[PEBS_GENERIC_L3_MISSES] = "precise_l3_misses",
	[PEBS_GENERIC_TLB_LOAD_MISSES] = "precise_tlb_load_misses",
	[PEBS_GENERIC_TLB_STORE_MISSES] = "precise_tlb_store_misses",
};

unsigned int generic_event_of(const char *name)
{
	for (unsigned int generic = 1; generic < PEBS_NR_GENERIC; generic++)
		if (!strcmp(name, generic_names[generic]))
			return generic;
	return PEBS_GENERIC_NONE;
}

struct parser {
	const char *name;	/* as the caller gave it */
	struct pmu_event *event;
	struct problems *problems;
	int kind;		/* of core; -1 unless this is the kernel's PMU for one */
	unsigned int generic;
};

/* Reads the first line.  Returns false if there is no such file. */
static __printf(2, 3) bool read_sysfs(char text[TEXT_ROOM], const char *fmt, ...)
{
	va_list args;
	ssize_t size;
	int fd;

	va_start(args, fmt);
	vsnprintf(text, TEXT_ROOM, fmt, args);
	va_end(args);
	fd = open(text, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	size = pread_all(fd, text, TEXT_ROOM - 1, 0);
	close(fd);
	text[size < 0 ? 0 : size] = '\0';
	text[strcspn(text, "\n")] = '\0';
	return size >= 0;
}

/* "N" or "FIRST-LAST", and any comma after it. */
static bool take_range(const char **pos, unsigned long limit, unsigned long range[2])
{
	char *end;

	if (!isdigit((u8)**pos))
		return false;
	range[0] = strtoul(*pos, &end, 10);
	range[1] = *end == '-' && isdigit((u8)end[1]) ? strtoul(end + 1, &end, 10) : range[0];
	*pos = end + (*end == ',' && end[1]);
	return range[0] <= range[1] && range[1] < limit;
}

bool cpu_list_parse(struct cpu_list *list, const char *text)
{
	unsigned long range[2];

	*list = (struct cpu_list){};
	while (*text) {
		if (!take_range(&text, CPU_LIMIT, range))
			return false;
		for (unsigned long cpu = range[0]; cpu <= range[1]; cpu++)
			list->words[cpu / 64] |= BIT_ULL(cpu % 64);
	}
	return true;
}

bool cpu_list_online(struct cpu_list *list)
{
	char text[TEXT_ROOM];

	return read_sysfs(text, "/sys/devices/system/cpu/online") && cpu_list_parse(list, text);
}

static __u64 *config_word(struct perf_event_attr *attr, const char *name)
{
	if (!strcmp(name, "config"))
		return &attr->config;
	if (!strcmp(name, "config1"))
		return &attr->config1;
	return strcmp(name, "config2") ? NULL : &attr->config2;
}

/* @format is as in "config:8-15,40-47".  Returns false if @value does not fit. */
static bool set_bits(struct perf_event_attr *attr, char *format, u64 value)
{
	__u64 *word = config_word(attr, strsep(&format, ":"));
	const char *pos = format;
	unsigned long range[2];

	while (word && pos && take_range(&pos, 64, range))
		for (unsigned long bit = range[0]; bit <= range[1]; bit++, value >>= 1)
			*word = (*word & ~BIT_ULL(bit)) | (value & 1) << bit;
	return !value;
}

static int parse_terms(struct parser *parser, char *terms, bool is_alias);

static int parse_alias(struct parser *parser, const char *term, bool is_alias)
{
	const char *pmu = parser->event->pmu;
	char text[TEXT_ROOM];

	if (!is_alias && read_sysfs(text, DEVICES "/%s/events/%s", pmu, term))
		return parse_terms(parser, text, true);
	if (parser->kind >= 0 && generic_event_of(term)) {
		parser->generic = generic_event_of(term);
		return 0;
	}
	return fail(parser->problems, ENOENT,
		    "%s: the %s PMU has no event or term \"%s\" on this machine; see %s/%s",
		    parser->name, pmu, term, DEVICES, pmu);
}

static int parse_term(struct parser *parser, char *rest, bool is_alias)
{
	struct perf_event_attr *attr = &parser->event->attr;
	const char *term = strsep(&rest, "=");
	char format[TEXT_ROOM], *end = NULL;
	bool is_interval = !strcmp(term, "period") || !strcmp(term, "freq");
	__u64 *word = is_interval ? &attr->sample_period : config_word(attr, term);
	u64 value = 1;

	errno = 0;
	if (rest)
		value = strtoull(rest, &end, 0);
	if (rest && (!isdigit((u8)*rest) || *end || errno))
		return fail(parser->problems, EINVAL, "%s: the value of %s is not a number",
			    parser->name, term);
	if (is_interval)
		attr->freq = *term == 'f';
	if (word) {
		*word = value;
		return 0;
	}
	if (!read_sysfs(format, DEVICES "/%s/format/%s", parser->event->pmu, term))
		return parse_alias(parser, term, is_alias || rest);
	if (!set_bits(attr, format, value))
		return fail(parser->problems, EINVAL, "%s: the value of %s is too large",
			    parser->name, term);
	return 0;
}

static int parse_terms(struct parser *parser, char *terms, bool is_alias)
{
	char *term;

	while ((term = strsep(&terms, ",")))
		if (parse_term(parser, term, is_alias))
			return -1;
	return 0;
}

static const struct pebs_model *this_model(void)
{
	unsigned int family = 0, model = 0;
#ifdef __x86_64__
	unsigned int eax, ebx, ecx, edx;

	if (__get_cpuid(0, &eax, &ebx, &ecx, &edx) && ebx == signature_INTEL_ebx &&
	    __get_cpuid(1, &eax, &ebx, &ecx, &edx)) {
		family = (eax >> 8 & 0xf) + (eax >> 20 & 0xff);
		model = (eax >> 4 & 0xf) | (eax >> 12 & 0xf0);
	}
#endif
	return pebs_model_find(family, model);
}

/* Only the code is wanted: the kernel's driver will judge the rest. */
static int encode_generic(struct parser *parser)
{
	struct perf_event_attr *attr = &parser->event->attr;
	const struct pebs_caps caps = {
		.info = this_model(),
		.format = PEBS_FORMAT_ADAPTIVE,
		.counters = U64_MAX,
		.samplers = U64_MAX,
		.baseline = true,
	};
	const struct pebs_request request = {
		.config = attr->config,
		.generic = parser->generic,
		.extra = attr->config1,
		.sampling = true,
	};
	struct pebs_encoding encoding;
	const char *why;
	int err = pebs_encode(&caps, caps.info->core[parser->kind], &request, &encoding, &why);

	if (err)
		return fail(parser->problems, -err, "%s, on the %s PMU: %s", parser->name,
			    parser->event->pmu, why);
	attr->config = encoding.config;
	attr->config1 = encoding.extra;
	return 0;
}

static int kind_of(const char *pmu)
{
	for (size_t i = 0; i < ARRAY_SIZE(core_pmus); i++)
		if (!strcmp(pmu, core_pmus[i].name))
			return core_pmus[i].kind;
	return -1;
}

/* Returns 1 if there is such a PMU and it has the event, 0 if there is none, or -1. */
static int try_pmu(const char *name, const char *pmu, const char *terms, struct pmu_event *event,
		   struct problems *problems)
{
	struct parser parser = { name, event, problems, kind_of(pmu) };
	char text[TEXT_ROOM];

	if (!read_sysfs(text, DEVICES "/%s/type", pmu))
		return 0;
	*event = (struct pmu_event){ .attr.type = atoi(text), .is_module = !strcmp(pmu, "pebs") };
	snprintf(event->pmu, sizeof(event->pmu), "%s", pmu);
	event->attr.precise_ip = event->is_module || parser.kind >= 0 ? 2 : 0;
	if (read_sysfs(text, DEVICES "/%s/cpus", pmu) ? !cpu_list_parse(&event->cpus, text) :
							!cpu_list_online(&event->cpus))
		return fail(problems, ENOENT, "cannot read the CPUs of the %s PMU from sysfs", pmu);

	snprintf(text, sizeof(text), "%s", terms);
	if (parse_terms(&parser, text, false) || (parser.generic && encode_generic(&parser)))
		return -1;
	event->needs_aux = parser.kind >= 0 && (event->attr.config & 0xffff) == LOAD_LATENCY &&
			   read_sysfs(text, DEVICES "/%s/events/mem-loads-aux", pmu);
	return 1;
}

/* "PMU/TERMS/" */
static int find_on_named_pmu(const char *name, struct pmu_event *event, struct problems *problems)
{
	char pmu[sizeof(event->pmu)], terms[1024];
	int end = 0, found;

	if (sscanf(name, "%63[^/]/%1023[^/]/%n", pmu, terms, &end) != 2 || !end || name[end])
		return fail(problems, EINVAL,
			    "%s: an event is TERMS or PMU/TERMS/, with nothing after it", name);
	found = try_pmu(name, pmu, terms, event, problems);
	return found ?: fail(problems, ENODEV, "%s: this machine has no %s PMU%s", name, pmu,
			     strcmp(pmu, "pebs") ? "" : "; load the pebs module");
}

int pmu_find_event(const char *name, struct pmu_event found[PEBS_NR_KINDS],
		   struct problems *problems)
{
	int nr;

	if (strchr(name, '/'))
		return find_on_named_pmu(name, found, problems);
	nr = try_pmu(name, "pebs", name, found, problems);
	if (nr)
		return nr;
	for (size_t i = 0; i < ARRAY_SIZE(core_pmus) && nr < PEBS_NR_KINDS; i++) {
		int result = try_pmu(name, core_pmus[i].name, name, &found[nr], problems);

		if (result < 0)
			return -1;
		nr += result;
	}
	return nr ?: fail(problems, ENODEV,
			  "%s: this machine shows no PMU, as is usual in a virtual one; \"pebsdump doctor\" says more",
			  name);
}
