// SPDX-License-Identifier: GPL-2.0
/* The raw payload, as <linux/pebs.h> describes it. */
#include "pebs.h"

/* The core writes the length word that the header starts with. */
#define HEADER_START	offsetof(struct pebs_raw_header, magic)

static_assert(sizeof(struct pebs_raw_header) % sizeof(u64) == 0);

/* Fill in what is the same for all samples of the current owner. */
void pebs_raw_begin(struct pebs_cpu *cpu)
{
	struct pebs_raw_header *header = &cpu->out.header;
	const struct pebs_caps *caps = &cpu->caps;

	header->magic = PEBS_RAW_MAGIC;
	header->version = PEBS_RAW_VERSION;
	header->header_size = sizeof(*header);
	header->format = caps->format;
	header->counter = cpu->out.slot;
	header->cpu_family = caps->family;
	header->cpu_model = caps->model;
	header->core_type = caps->core_type;
	header->cpu_stepping = caps->stepping;
	header->batch = cpu->batch;
	header->cpu = cpu->id;
	header->config = cpu->counters[cpu->out.slot].enc->config;
	header->id = cpu->out.pe->root->id;
	header->enabled = cpu->pebs_enable;
}

static u32 pebs_raw_flags(const struct pebs_cpu *cpu)
{
	const struct pebs_output *out = &cpu->out;

	return (out->pe->bulk ? PEBS_RAW_BULK : 0) |
	       (out->pe->compact ? PEBS_RAW_COMPACT : 0) |
	       (out->layout.tsc < 0 && cpu->batch > 1 ? PEBS_RAW_TIME_APPROX : 0) |
	       (cpu->caps.retire_latency ? PEBS_RAW_RETIRE_LATENCY : 0);
}

/*
 * Records are whole words. On the CPUs that lack fast short strings, memcpy()
 * is a loop of single words, which a string move beats at these lengths.
 */
static __always_inline void *pebs_copy_words(void *to, const void *from, size_t nr)
{
	asm volatile("rep movsq" : "+D" (to), "+S" (from), "+c" (nr) : : "memory");
	return to;
}

/* The core calls this for each page of the ring that a fragment lands in. */
static unsigned long pebs_copy_to_ring(void *to, const void *from,
				       unsigned long offset, unsigned long size)
{
	pebs_copy_words(to, from + offset, size / sizeof(u64));
	return 0;
}

/* The bytes of a record that compact=1 leaves out; they are contiguous. */
struct pebs_hole {
	u32	start;
	u32	size;
};

static struct pebs_hole pebs_find_hole(const struct pebs_output *out)
{
	const struct pebs_layout *layout = &out->layout;
	struct pebs_hole hole = { 0 };

	if (out->pe->compact && layout->xmm >= 0)
		hole = (struct pebs_hole){ layout->xmm, PEBS_GROUP_XMM_SIZE };
	if (out->pe->compact && layout->regs >= 0) {
		hole.start = layout->regs;
		hole.size += layout->fixed ? PEBS_FIXED_REGS_SIZE : PEBS_GROUP_GPR_SIZE;
	}
	return hole;
}

static u8 *pebs_copy_run(u8 *to, const u8 *from, u32 nr, u32 size,
			 struct pebs_hole hole)
{
	u32 resume = hole.start + hole.size;
	const u8 *end = from + nr * size;

	if (!hole.size)
		return pebs_copy_words(to, from, nr * size / sizeof(u64));

	/* The usual case, with a length that the compiler can unroll. */
	if (!hole.start && size - resume == sizeof(struct pebs_fixed_tail)) {
		for (; from < end; from += size, to += sizeof(struct pebs_fixed_tail))
			*(struct pebs_fixed_tail *)to = *(struct pebs_fixed_tail *)(from + resume);
		return to;
	}

	for (; from < end; from += size) {
		memcpy(to, from, hole.start);
		memcpy(to + hole.start, from + resume, size - resume);
		to += size - hole.size;
	}
	return to;
}

static bool pebs_must_scrub(const struct pebs_output *out, const struct pebs_run *run)
{
	return run->side == PEBS_SIDE_KERNEL_DATA && out->event->attr.exclude_kernel;
}

/* Copy the taken runs together. The buffer's records may have other owners. */
static void pebs_gather(struct pebs_cpu *cpu, const struct pebs_run *run,
			const struct pebs_run *last, struct pebs_hole hole)
{
	struct pebs_output *out = &cpu->out;
	const struct pebs_layout *layout = &out->layout;
	u8 *to = (u8 *)cpu->ds.scratch->records;

	for (; run <= last; run++) {
		u8 *copy = to;

		if (!run->taken)
			continue;
		to = pebs_copy_run(to, cpu->ds.buffer + run->offset, run->nr,
				   layout->size, hole);
		/* Such a run is always a single record. */
		if (pebs_must_scrub(out, run)) {
			pebs_store(copy + layout->addr -
				   (layout->addr > hole.start ? hole.size : 0), 0);
			out->header.flags |= PEBS_RAW_SCRUBBED;
		}
	}
}

/* Count the taken records, and note which of them were repaired. */
static void pebs_tally(struct pebs_cpu *cpu, const struct pebs_run *run,
		       const struct pebs_run *last)
{
	struct pebs_raw_header *header = &cpu->out.header;
	u64 *repaired = cpu->ds.scratch->repaired;
	u32 nr = 0;

	for (; run <= last; run++) {
		if (!run->taken)
			continue;
		if (run->repaired) {
			if (!(header->flags & PEBS_RAW_REPAIRED))
				memset(repaired, 0, sizeof(cpu->ds.scratch->repaired));
			header->flags |= PEBS_RAW_REPAIRED;
			repaired[nr / 64] |= BIT_ULL(nr % 64);
		}
		nr += run->nr;
	}
	header->nr_records = nr;
}

/**
 * pebs_raw_attach() - give the sample in hand its raw payload
 * @cpu:	this CPU
 * @first:	the first run that is marked as taken
 * @last:	the last; together they hold at most PEBS_BULK_MAX bytes
 */
void pebs_raw_attach(struct pebs_cpu *cpu, const struct pebs_run *first,
		     const struct pebs_run *last)
{
	struct pebs_output *out = &cpu->out;
	struct pebs_raw_header *header = &out->header;
	struct pebs_hole hole = pebs_find_hole(out);
	void *records = cpu->ds.buffer + first->offset;

	header->flags = pebs_raw_flags(cpu);
	header->totals = *out->totals;
	pebs_tally(cpu, first, last);
	header->records_size = header->nr_records * (out->layout.size - hole.size);
	if (first != last || hole.size || pebs_must_scrub(out, first)) {
		pebs_gather(cpu, first, last, hole);
		records = cpu->ds.scratch->records;
	}

	out->raw.frag = (struct perf_raw_frag){
		.next = &out->frags[0],
		.data = (u8 *)header + HEADER_START,
		.size = sizeof(*header) - HEADER_START,
	};
	out->frags[0] = (struct perf_raw_frag){
		.copy = pebs_copy_to_ring,
		.data = records,
		.size = header->records_size,
	};
	if (header->flags & PEBS_RAW_REPAIRED) {
		out->frags[0].next = &out->frags[1];
		out->frags[1] = (struct perf_raw_frag){
			.data = cpu->ds.scratch->repaired,
			.size = BITS_TO_U64(header->nr_records) * sizeof(u64),
		};
	}
	pebs_save_raw(&out->data, out->event, &out->raw);
}
