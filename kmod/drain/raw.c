// SPDX-License-Identifier: GPL-2.0
/* The raw payload, as <linux/pebs.h> describes it. */
#include "output.h"

/* The core writes the length word that the header starts with. */
#define HEADER_START	offsetof(struct pebs_raw_header, magic)

static_assert(sizeof(struct pebs_raw_header) % sizeof(u64) == 0);

/* Fill in what is the same for all samples of the current owner. */
void pebs_raw_begin(struct pebs_drain *drain)
{
	struct pebs_raw_header *header = &drain->out->header;
	const struct pebs_caps *caps = &drain->caps;

	header->magic = PEBS_RAW_MAGIC;
	header->version = PEBS_RAW_VERSION;
	header->header_size = sizeof(*header);
	header->format = caps->format;
	header->counter = drain->out->slot;
	header->cpu_family = caps->family;
	header->cpu_model = caps->model;
	header->core_type = caps->core_type;
	header->cpu_stepping = caps->stepping;
	header->batch = drain->stats->batch;
	header->cpu = drain->cpu;
	header->config = lower_32_bits(drain->counters[drain->out->slot]->enc->config);
	header->id = drain->out->pe->root->id;
	header->enabled = drain->enabled;
}

static u32 pebs_raw_flags(const struct pebs_drain *drain)
{
	const struct pebs_output *out = drain->out;

	return (out->pe->bulk ? PEBS_RAW_BULK : 0) |
	       (out->pe->compact ? PEBS_RAW_COMPACT : 0) |
	       (out->layout.tsc < 0 && drain->stats->batch > 1 ? PEBS_RAW_TIME_APPROX : 0) |
	       (drain->caps.retire_latency ? PEBS_RAW_RETIRE_LATENCY : 0);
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

/* Whether any architectural record that was met lately has registers. */
static bool pebs_arch_has_registers(const struct pebs_arch_cache *cache)
{
	bool any = cache->other.regs > 0 || cache->other.xmm > 0;
	unsigned int i;

	for (i = 0; i < PEBS_ARCH_SHAPES; i++)
		any |= cache->shapes[i].layout.regs > 0 || cache->shapes[i].layout.xmm > 0;
	return any;
}

/* For architectural records, only whether its size is 0 matters. */
static struct pebs_hole pebs_find_hole(const struct pebs_drain *drain)
{
	const struct pebs_output *out = drain->out;
	const struct pebs_layout *layout = &out->layout;
	struct pebs_hole hole = { 0 };

	if (!out->pe->compact)
		return hole;
	if (drain->buffer.arch)
		return (struct pebs_hole){ .size = pebs_arch_has_registers(&out->walk.cache) };
	if (layout->xmm >= 0)
		hole = (struct pebs_hole){ layout->xmm, PEBS_GROUP_XMM_SIZE };
	if (layout->regs >= 0) {
		hole.start = layout->regs;
		hole.size += layout->fixed ? PEBS_FIXED_REGS_SIZE : PEBS_GROUP_GPR_SIZE;
	}
	return hole;
}

static __always_inline u8 *pebs_copy_run(u8 *to, const u8 *from, u32 bytes, u32 size,
					 struct pebs_hole hole)
{
	u32 resume = hole.start + hole.size;
	const u8 *end = from + bytes;

	if (!hole.size)
		return pebs_copy_words(to, from, bytes / sizeof(u64));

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

/* Copy the records of a run that has those of others in between. */
static noinline u8 *pebs_copy_sparse_run(struct pebs_drain *drain, u8 *to,
					 const struct pebs_run *run, struct pebs_hole hole)
{
	const u8 *from = drain->buffer.data + run->offset, *last = drain->buffer.data + run->last;
	size_t status = drain->out->layout.status, size = drain->out->layout.size;
	u64 owner = run->owners;

	for (; from <= last; from += size)
		if (pebs_load(from + status) == owner)
			to = pebs_copy_run(to, from, size, size, hole);
	return to;
}

/* Each architectural record has its own groups, so the size and hole have to be found anew. */
static u8 *pebs_copy_arch_run(struct pebs_drain *drain, u8 *to, const struct pebs_run *run,
			      bool compact)
{
	const struct pebs_layout *layout;
	u32 at;

	for (at = run->offset; at <= run->last; at += layout->size) {
		const u8 *from = drain->buffer.data + at;

		layout = pebs_output_shape(drain, at);
		if (run->sparse && pebs_load(from + PEBS_ARCH_STATUS) != run->owners)
			continue;
		if (compact)
			to += pebs_arch_compact(to, from, layout);
		else
			to = pebs_copy_words(to, from, layout->size / sizeof(u64));
	}
	return to;
}

static void pebs_scrub(struct pebs_drain *drain, u8 *copy, size_t size, struct pebs_hole hole)
{
	struct pebs_output *out = drain->out;
	int addr = out->layout.addr - (out->layout.addr > hole.start ? hole.size : 0);
	struct pebs_layout layout;

	if (drain->buffer.arch) {
		pebs_layout_arch(&layout, copy, size);
		addr = layout.addr;
	}
	if (addr >= 0)
		pebs_store(copy + addr, 0);
	out->header.flags |= PEBS_RAW_SCRUBBED;
}

/* Whether any record of the sample may have branches, which are never passed on as they are. */
static bool pebs_may_have_branches(const struct pebs_drain *drain)
{
	const struct pebs_arch_cache *cache = &drain->out->walk.cache;

	return drain->buffer.arch ? cache->met_branches : drain->out->layout.lbr >= 0;
}

static noinline void pebs_scrub_branches(struct pebs_drain *drain, u32 size, struct pebs_hole hole)
{
	struct pebs_output *out = drain->out;
	u8 *copy = (u8 *)out->records, *end = copy + size;
	const struct pebs_layout *layout = &out->layout;
	/* The branches come after the registers. An architectural copy has a layout of its own. */
	u32 cut = drain->buffer.arch ? 0 : hole.size;

	for (; copy < end; copy += layout->size - cut) {
		if (drain->buffer.arch)
			layout = pebs_arch_lookup(&out->copies, copy, end - copy);
		if (!layout) {
			memset(copy, 0, end - copy);
			return;
		}
		if (layout->lbr >= 0)
			pebs_branches_scrub(out->event, (void *)(copy + layout->lbr - cut),
					    layout->nr_lbr);
	}
}

/*
 * Copy the taken runs together. The buffer's records may have other owners.
 *
 * Return: the size of the copy.
 */
static u32 pebs_gather(struct pebs_drain *drain, const struct pebs_run *run,
		       const struct pebs_run *last, struct pebs_hole hole)
{
	struct pebs_output *out = drain->out;
	u8 *to = (u8 *)out->records;

	for (; run <= last; run++) {
		u8 *copy = to;

		if (!run->taken)
			continue;
		if (drain->buffer.arch && (hole.size || run->sparse))
			to = pebs_copy_arch_run(drain, to, run, hole.size);
		else if (run->sparse)
			to = pebs_copy_sparse_run(drain, to, run, hole);
		else
			to = pebs_copy_run(to, drain->buffer.data + run->offset, run->size,
					   out->layout.size, hole);
		if (pebs_must_scrub(out, run))
			pebs_scrub(drain, copy, to - copy, hole);
	}
	if (unlikely(pebs_may_have_branches(drain)))
		pebs_scrub_branches(drain, to - (u8 *)out->records, hole);
	return to - (u8 *)out->records;
}

/*
 * Count the taken records, and note which of them were repaired.
 *
 * Return: whether they lie side by side, and can go out as they are.
 */
static bool pebs_tally(struct pebs_drain *drain, const struct pebs_run *run,
		       const struct pebs_run *last)
{
	struct pebs_raw_header *header = &drain->out->header;
	u64 *repaired = drain->out->repaired;
	u32 nr = 0, next = run->offset;
	bool whole = true;

	for (; run <= last; run++) {
		if (!run->taken)
			continue;
		whole &= run->offset == next && !run->sparse && !pebs_must_scrub(drain->out, run);
		next = run->offset + run->size;
		if (run->repaired) {
			if (!(header->flags & PEBS_RAW_REPAIRED))
				memset(repaired, 0, sizeof(drain->out->repaired));
			header->flags |= PEBS_RAW_REPAIRED;
			repaired[nr / 64] |= BIT_ULL(nr % 64);
		}
		nr += run->nr;
	}
	header->nr_records = nr;
	return whole;
}

static struct perf_raw_frag *pebs_append(struct perf_raw_frag *tail, void *data, u32 size)
{
	tail->next = tail + 1;
	tail[1] = (struct perf_raw_frag){ .data = data, .size = size };
	return tail + 1;
}

/**
 * pebs_raw_attach() - give the sample in hand its raw payload
 * @drain:	this CPU's
 * @first:	the first run that is marked as taken
 * @last:	the last; together they hold at most PEBS_BULK_MAX bytes
 */
void pebs_raw_attach(struct pebs_drain *drain, const struct pebs_run *first,
		     const struct pebs_run *last)
{
	struct pebs_output *out = drain->out;
	struct pebs_raw_header *header = &out->header;
	struct pebs_hole hole = pebs_find_hole(drain);
	void *records = drain->buffer.data + first->offset;
	struct perf_raw_frag *tail = out->frags;

	header->flags = pebs_raw_flags(drain);
	header->totals = *out->totals;
	header->records_size = last->offset + last->size - first->offset;
	if (!pebs_tally(drain, first, last) || hole.size || pebs_may_have_branches(drain)) {
		header->records_size = pebs_gather(drain, first, last, hole);
		records = drain->out->records;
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
	if (header->flags & PEBS_RAW_REPAIRED)
		tail = pebs_append(tail, out->repaired,
				   BITS_TO_U64(header->nr_records) * sizeof(u64));
	if (out->pe->bulk && out->event->attr.sample_type & PERF_SAMPLE_PHYS_ADDR) {
		header->flags |= PEBS_RAW_PHYS_ADDR;
		pebs_find_phys(drain, first, last);
		pebs_append(tail, out->phys, header->nr_records * sizeof(u64));
	}
	pebs_save_raw(&out->data, out->event, &out->raw);
}
