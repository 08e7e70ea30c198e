// SPDX-License-Identifier: GPL-2.0
#include "libpebs/event.h"
#include "tables/lines.h"
#include "tables/uses.h"

#define QUEUE_SIZE	65536

/* Until something is written nothing is shared, so only the latest loads wait. */
#define READ_ONLY_SIZE	1024

#define MARK_BITS	20
#define MARK_TID	0x003fffffU	/* the first thread; PID_MAX_LIMIT is 2^22 */
#define MARK_USED	BIT(29)
#define MARK_SEVERAL	BIT(30)
#define MARK_WRITTEN	BIT(31)

void uses_init(struct uses *uses, bool by_events)
{
	*uses = (struct uses){
		.queue = ereallocarray(NULL, QUEUE_SIZE, sizeof(struct use)),
		.by_events = by_events,
	};
	counts_init(&uses->counts, sizeof(struct use_entry), COUNTS_LIMIT(18));
}

static void count(struct uses *uses, const struct use *use)
{
	u64 code = hash_mix(use->vaddr, use->dso ? use->dso->number : 0);
	u64 party = hash_mix(code + use->is_store, event_key(use->event, use->tid));
	struct use_entry *entry = counts_get(&uses->counts, use->addr, party >> 1);
	struct tally tally = tally_of_sample(use->period, use->latency, uses->by_events);
	u64 phys = entry->use.phys;

	entry->nr_hitm += use->hitm;
	entry->has_several_cpus |= entry->counted.tally.samples && use->cpu != entry->use.cpu;
	if (!entry->counted.tally.samples || use->time < entry->first_time)
		entry->first_time = use->time;
	tally_add(&entry->counted.tally, &tally);
	if (use->has_moved)
		tally_add(&entry->moved, &tally);
	if (use->time >= entry->use.time)
		entry->use = *use;
	entry->use.phys = entry->use.phys ?: phys ?: use->phys;
}

/* Lines that collide share a mark, which only keeps more uses than are needed. */
static u32 *mark_of(const struct uses *uses, const struct use *use)
{
	u64 pair = use->phys ? use->phys / LINE_PAIR :
			       use->addr / LINE_PAIR + ((u64)use->pid << 40);

	return &uses->marks[hash_small(pair, MARK_BITS)];
}

static noinline void sift_queue(struct uses *uses)
{
	const struct use *use, *end = uses->queue + uses->nr_queued;

	if (!uses->marks)
		uses->marks = ezalloc(sizeof(*uses->marks) << MARK_BITS);
	for (use = uses->queue; use < end; use++) {
		u32 *mark = mark_of(uses, use), first = *mark ?: MARK_USED | (use->tid & MARK_TID);

		*mark = first | ((first ^ use->tid) & MARK_TID ? MARK_SEVERAL : 0) |
			(use->writes || use->hitm ? MARK_WRITTEN : 0);
	}
	for (use = uses->queue; use < end; use++)
		if (*mark_of(uses, use) >= (MARK_WRITTEN | MARK_SEVERAL))
			count(uses, use);
	uses->nr_queued = 0;
}

void uses_add(struct uses *uses, const struct access *access)
{
	const struct subject *subject = &access->subject;
	u64 source = access->data_src;
	/* A locked instruction is sampled as a load, but it writes too. */
	bool writes = source & (PERF_MEM_S(OP, STORE) | PERF_MEM_S(LOCK, LOCKED));
	bool hitm = source & PERF_MEM_S(SNOOP, HITM);
	size_t index = uses->nr_queued++;

	uses->has_stores |= source & PERF_MEM_S(OP, STORE);
	if (unlikely((writes || hitm) && !uses->has_writes)) {
		uses->has_writes = true;
		index = min_u64(index, READ_ONLY_SIZE);
		uses->nr_queued = index + 1;
	}
	uses->queue[uses->has_writes ? index : index % READ_ONLY_SIZE] = (struct use){
		.addr = subject->addr,
		.phys = access->phys_addr,
		.time = access->time,
		.vaddr = subject->vaddr,
		.period = access->period,
		.event = subject->event,
		.latency = min_u64(access->latency, U32_MAX),
		.pid = subject_address_space(subject),
		.tid = subject->tid,
		.dso = subject->dso,
		.symbol = subject->symbol,
		.member = subject->member,
		.site = subject->site,
		.placement = subject->placement,
		.cpu = access->cpu,
		.size = min_u64(access->size ?: 1,
				BIT(LINE_SHIFT) - subject->addr % BIT(LINE_SHIFT)),
		.has_size = access->size,
		.is_store = source & PERF_MEM_S(OP, STORE),
		.writes = writes,
		.hitm = hitm,
		.has_moved = hitm ||
			     (source & PERF_MEM_S(OP, STORE) && source & PERF_MEM_S(LVL, MISS)),
	};
	if (unlikely(uses->has_writes && uses->nr_queued == QUEUE_SIZE))
		sift_queue(uses);
}

void uses_finish(struct uses *uses)
{
	if (uses->marks)
		sift_queue(uses);
	for (size_t i = 0; uses->has_writes && i < uses->nr_queued; i++)
		count(uses, &uses->queue[i]);
}

void uses_free(struct uses *uses)
{
	free(uses->queue);
	free(uses->marks);
	hash_free(&uses->counts.hash);
}
