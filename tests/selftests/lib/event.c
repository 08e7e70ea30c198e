// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>
#include <sys/syscall.h>

#include "event.h"
#include "machine.h"

#define PMUS		"/sys/bus/event_source/devices"
#define PAGE		4096
#define RING_SIZE	(512 * PAGE)

static void apply_terms(struct perf_event_attr *attr, const char *pmu, const char *terms)
{
	char *copy = strdup(terms), *rest = copy, *term;

	while ((term = strsep(&rest, ","))) {
		const char *name = strsep(&term, "="), *line, *bits;
		u64 *word = &attr->config, mask;
		int low, high;
		char *end;

		line = read_line(PMUS "/%s/events/%s", pmu, name);
		if (line) {
			apply_terms(attr, pmu, line);
			continue;
		}
		line = read_line(PMUS "/%s/format/%s", pmu, name);
		if (!line)
			fail_at(__FILE__, __LINE__, "%s has no term '%s'", pmu, name);
		bits = strchr(line, ':');
		if (bits[-1] != 'g')
			word = bits[-1] == '1' ? &attr->config1 : &attr->config2;
		low = strtol(bits + 1, &end, 10);
		high = *end == '-' ? atoi(end + 1) : low;
		mask = (2ULL << high) - (1ULL << low);
		*word = (*word & ~mask) | (term ? strtoull(term, NULL, 0) : 1) << low;
	}
	free(copy);
}

static struct event event_of_type(const char *pmu, u64 period, u64 fields)
{
	const char *type = read_line(PMUS "/%s/type", pmu);

	CHECK(type);
	return (struct event){
		.attr = {
			.type		= atoi(type),
			.size		= sizeof(struct perf_event_attr),
			.sample_period	= period,
			.sample_type	= fields,
			.read_format	= PERF_FORMAT_LOST,
			.disabled	= 1,
		},
		.fd		= -1,
		.ring_size	= RING_SIZE,
	};
}

struct event event_on_pmu(const char *pmu, const char *terms, u64 period, u64 fields)
{
	struct event event = event_of_type(pmu, period, fields);

	event.attr.exclude_kernel = 1;
	event.attr.precise_ip = period ? 2 : 0;
	if (terms)
		apply_terms(&event.attr, pmu, terms);
	return event;
}

struct event event_of(const char *terms, u64 period, u64 fields)
{
	return event_on_pmu("pebs", terms, period, fields);
}

struct event tracepoint_of(const char *name, u64 fields)
{
	struct event event = event_of_type("tracepoint", 1, fields);
	const char *id = read_line("/sys/kernel/tracing/events/%s/id", name);

	if (!id)
		skip("needs tracefs at /sys/kernel/tracing");
	event.attr.config = atoi(id);
	return event;
}

int event_try(struct event *event, pid_t pid, int cpu, const struct event *leader)
{
	event->fd = syscall(SYS_perf_event_open, &event->attr, pid, cpu,
			    leader ? leader->fd : -1, event->cgroup ? PERF_FLAG_PID_CGROUP : 0);
	if (event->fd < 0)
		return errno;
	if (!event->attr.sample_period || !event->ring_size)
		return 0;

	event->page = mmap(NULL, PAGE + event->ring_size, PROT_READ | PROT_WRITE,
			   MAP_SHARED, event->fd, 0);
	CHECK(event->page != MAP_FAILED);
	event->copy = malloc(1 << 16);
	return 0;
}

/* Linux 7.3 does not give them on every kind of core that has them. */
bool has_xmm(void)
{
	struct event event = event_on_pmu(native_pmu(), LOADS, PERIOD, PERF_SAMPLE_REGS_INTR);
	int err;

	if (!has_arch_pebs())
		return has_groups();
	event.attr.sample_regs_intr = 3ULL << 32;
	err = event_try(&event, 0, -1, NULL);
	event_close(&event);
	return !err;
}

void event_open(struct event *event, pid_t pid, int cpu)
{
	CHECK_EQ(event_try(event, pid, cpu, NULL), 0);
}

void event_start(struct event *event)
{
	event_open(event, 0, -1);
	event_enable(event);
}

void event_enable(struct event *event)
{
	CHECK(!ioctl(event->fd, PERF_EVENT_IOC_ENABLE, PERF_IOC_FLAG_GROUP));
}

void event_disable(struct event *event)
{
	CHECK(!ioctl(event->fd, PERF_EVENT_IOC_DISABLE, PERF_IOC_FLAG_GROUP));
}

void event_close(struct event *event)
{
	if (event->page)
		munmap(event->page, PAGE + event->ring_size);
	free(event->copy);
	close(event->fd);
	event->page = NULL;
	event->copy = NULL;
	event->fd = -1;
}

static u64 read_word(const struct event *event, int index)
{
	u64 words[2];

	CHECK_EQ(read(event->fd, words, sizeof(words)), sizeof(words));
	return words[index];
}

u64 event_count(const struct event *event)
{
	return read_word(event, 0);
}

u64 event_lost(const struct event *event)
{
	return read_word(event, 1);
}

void event_start_timed(struct event *event, pid_t pid, int cpu)
{
	event->attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	event_open(event, pid, cpu);
	event_enable(event);
}

struct times event_times(const struct event *event)
{
	struct times times;

	CHECK_EQ(read(event->fd, &times, sizeof(times)), sizeof(times));
	return times;
}

long long event_share(const struct event *event, struct times before)
{
	struct times now = event_times(event);

	return 1000 * (now.running - before.running) / (now.enabled - before.enabled);
}

bool event_has_failed(const struct event *event)
{
	u64 words[8];

	return !read(event->fd, words, sizeof(words));
}

static const u64 *take(const u64 **at, u64 words)
{
	*at += words;
	return *at - words;
}

static u64 take_if(const u64 **at, u64 wanted)
{
	return wanted ? *take(at, 1) : 0;
}

static const u64 *take_regs(const u64 **at, u64 wanted, u64 mask)
{
	return take_if(at, wanted) ? take(at, __builtin_popcountll(mask)) : NULL;
}

static void parse(const struct perf_event_attr *attr, const u64 *at, const u64 *end,
		  struct sample *sample)
{
	u64 fields = attr->sample_type, ids;

	sample->id = take_if(&at, fields & PERF_SAMPLE_IDENTIFIER);
	sample->ip = take_if(&at, fields & PERF_SAMPLE_IP);
	ids = take_if(&at, fields & PERF_SAMPLE_TID);
	sample->pid = ids;
	sample->tid = ids >> 32;
	sample->time = take_if(&at, fields & PERF_SAMPLE_TIME);
	sample->addr = take_if(&at, fields & PERF_SAMPLE_ADDR);
	sample->id |= take_if(&at, fields & PERF_SAMPLE_ID);
	take_if(&at, fields & PERF_SAMPLE_STREAM_ID);
	sample->cpu = take_if(&at, fields & PERF_SAMPLE_CPU);
	sample->period = take_if(&at, fields & PERF_SAMPLE_PERIOD);
	if (fields & PERF_SAMPLE_READ) {
		sample->nr_values = take_if(&at, attr->read_format & PERF_FORMAT_GROUP) ?: 1;
		sample->values = take(&at, 2 * sample->nr_values);
	}
	sample->nr_frames = take_if(&at, fields & PERF_SAMPLE_CALLCHAIN);
	sample->frames = take(&at, sample->nr_frames);
	if (fields & PERF_SAMPLE_RAW)
		sample->raw = (const void *)take(&at, (4 + (u32)*at) / 8);
	if (fields & PERF_SAMPLE_BRANCH_STACK) {
		sample->nr_branches = *take(&at, 1);
		take_if(&at, attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX);
		sample->branches = (const void *)take(&at, 3 * sample->nr_branches);
	}
	sample->user_regs = take_regs(&at, fields & PERF_SAMPLE_REGS_USER, attr->sample_regs_user);
	sample->stack_size = take_if(&at, fields & PERF_SAMPLE_STACK_USER);
	sample->stack = (const u8 *)take(&at, sample->stack_size / 8);
	sample->stack_size = take_if(&at, sample->stack_size);
	sample->weight.full = take_if(&at, fields & PERF_SAMPLE_WEIGHT_TYPE);
	sample->source.val = take_if(&at, fields & PERF_SAMPLE_DATA_SRC);
	sample->transaction = take_if(&at, fields & PERF_SAMPLE_TRANSACTION);
	sample->intr_regs = take_regs(&at, fields & PERF_SAMPLE_REGS_INTR, attr->sample_regs_intr);
	sample->phys_addr = take_if(&at, fields & PERF_SAMPLE_PHYS_ADDR);
	sample->cgroup = take_if(&at, fields & PERF_SAMPLE_CGROUP);
	sample->data_page_size = take_if(&at, fields & PERF_SAMPLE_DATA_PAGE_SIZE);
	sample->code_page_size = take_if(&at, fields & PERF_SAMPLE_CODE_PAGE_SIZE);
	CHECK_EQ(end - at, 0);
}

bool event_next(struct event *event, struct sample *sample)
{
	struct perf_event_mmap_page *page = event->page;
	const u8 *ring = (u8 *)page + PAGE;
	struct perf_event_header header;

	do {
		size_t at = page->data_tail % event->ring_size, first;

		if (page->data_tail == __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE))
			return false;
		memcpy(&header, ring + at, sizeof(header));
		first = event->ring_size - at < header.size ? event->ring_size - at : header.size;
		memcpy(event->copy, ring + at, first);
		memcpy((u8 *)event->copy + first, ring, header.size - first);
		__atomic_store_n(&page->data_tail, page->data_tail + header.size, __ATOMIC_RELEASE);
	} while (header.type != PERF_RECORD_SAMPLE);

	*sample = (struct sample){ .misc = header.misc };
	parse(&event->attr, event->copy + 1, event->copy + header.size / 8, sample);
	return true;
}

long event_drain(struct event *event)
{
	long records = 0;

	for_each_sample(event, sample)
		records += sample.raw && sample.raw->magic == PEBS_RAW_MAGIC ?
			   sample.raw->nr_records : 1;
	return records;
}

#define ARCH_MORE	0x80000000ULL
#define ARCH_LBR	0x30000000000ULL
#define ARCH_GPR	0x2000000000000000ULL
#define ARCH_MEMORY	0x4000000000000000ULL
#define ARCH_BASIC	0x8000000000000000ULL

/* A record is a chain of fragments, whose headers have their sizes and groups. */
static void read_arch_record(const struct pebs_raw_header *raw, const u64 *at, u32 index,
			     struct record *record)
{
	for (u32 seen = 0; ; at += (*at & 0xffff) / 8) {
		const u64 *group = at + 2;

		seen += !!(*at & ARCH_BASIC);
		if (seen <= index)
			continue;
		if (*at & ARCH_BASIC) {
			record->ip = group[0];
			record->status = group[1];
			record->time = pebs_raw_time(raw, group[2]);
			group += 6;
		}
		if (*at & ARCH_MEMORY)
			record->addr = *group;
		record->has_regs |= !!(*at & ARCH_GPR);
		if (*at & ARCH_LBR) {
			/* There are 32, and in these tests they are last. */
			record->nr_branches = 32;
			record->branches = (const void *)(at + (*at & 0xffff) / 8 - 3 * 32);
		}
		if (*at >> 16 && !(*at & ARCH_MORE))
			return;
	}
}

struct record sample_record(const struct sample *sample, u32 index)
{
	const struct pebs_raw_header *raw = sample->raw;
	const u8 *records = (const u8 *)raw + raw->header_size;
	const u64 *repaired = (const u64 *)(records + raw->records_size);
	u32 size = raw->records_size / raw->nr_records;
	const u8 *at = records + index * size;
	struct record record = {
		.time = raw->time,
		.repaired = raw->flags & PEBS_RAW_REPAIRED &&
			    repaired[index / 64] >> index % 64 & 1,
	};

	if (raw->flags & PEBS_RAW_PHYS_ADDR)
		record.phys = repaired[index + (raw->flags & PEBS_RAW_REPAIRED ?
						(raw->nr_records + 63) / 64 : 0)];
	if (raw->format == 15) {
		read_arch_record(raw, (const u64 *)records, index, &record);
	} else if (raw->format < 4) {
		u32 regs = raw->flags & PEBS_RAW_COMPACT ? 0 : PEBS_FIXED_REGS_SIZE;
		const struct pebs_fixed_tail *tail = (const void *)(at + regs);

		record.status = tail->status;
		record.ip = tail->ip;
		record.addr = tail->addr;
		if (raw->format == 3)
			record.time = pebs_raw_time(raw, tail->tsc);
	} else {
		const struct pebs_basic_group *basic = (const void *)at;

		record.status = basic->status;
		record.ip = basic->ip;
		record.time = pebs_raw_time(raw, basic->tsc);
		if (basic->groups & PEBS_GROUP_MEMORY)
			record.addr = ((const struct pebs_memory_group *)(basic + 1))->addr;
		if (basic->groups & PEBS_GROUP_LBR)
			record.nr_branches = (basic->groups >> 24) + 1;
		record.branches = (const struct pebs_branch *)(at + size) - record.nr_branches;
	}
	return record;
}
