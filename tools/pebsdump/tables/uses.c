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

void uses_init(struct uses *uses)
{
	*uses = (struct uses){ .queue = ereallocarray(NULL, QUEUE_SIZE, sizeof(struct use)) };
	counts_init(&uses->counts, sizeof(struct use_entry), COUNTS_LIMIT(18));
}

static void count(struct uses *uses, const struct use *use)
{
	u64 code = hash_mix(use->vaddr, use->dso ? use->dso->number : 0);
	struct use_entry *entry = counts_get(&uses->counts, use->addr,
					     hash_mix(code + use->is_store, use->tid) >> 1);
	u64 phys = entry->use.phys;

	entry->nr_hitm += use->hitm;
	entry->has_several_cpus |= entry->counted.tally.samples && use->cpu != entry->use.cpu;
	if (!entry->counted.tally.samples++ || use->time < entry->first_time)
		entry->first_time = use->time;
	if (use->time >= entry->use.time)
		entry->use = *use;
	entry->use.phys = entry->use.phys ?: phys ?: use->phys;
}

/* Lines that collide share a mark, which only keeps more uses than are needed. */
static u32 *mark_of(const struct uses *uses, const struct use *use)
{
	u64 line = use->phys ? use->phys >> LINE_SHIFT :
			       (use->addr >> LINE_SHIFT) + ((u64)use->pid << 40);

	return &uses->marks[hash_small(line, MARK_BITS)];
}

static noinline void sift_queue(struct uses *uses)
{
	const struct use *use, *end = uses->queue + uses->nr_queued;

	if (!uses->marks)
		uses->marks = ezalloc(sizeof(*uses->marks) << MARK_BITS);
	for (use = uses->queue; use < end; use++) {
		u32 *mark = mark_of(uses, use), first = *mark ?: MARK_USED | (use->tid & MARK_TID);

		*mark = first | ((first ^ use->tid) & MARK_TID ? MARK_SEVERAL : 0) |
			(use->writes ? MARK_WRITTEN : 0);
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
	size_t index = uses->nr_queued++;

	if (unlikely(writes && !uses->has_writes)) {
		uses->has_writes = true;
		index = min_u64(index, READ_ONLY_SIZE);
		uses->nr_queued = index + 1;
	}
	uses->queue[uses->has_writes ? index : index % READ_ONLY_SIZE] = (struct use){
		.addr = subject->addr,
		.phys = access->phys_addr,
		.time = access->time,
		.vaddr = subject->vaddr,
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
		.hitm = source & PERF_MEM_S(SNOOP, HITM),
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
