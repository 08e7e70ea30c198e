// SPDX-License-Identifier: GPL-2.0
/* The walk over a buffer of records, and the verdict on each. */
#include "walk.h"

/* Before format 4, PEBS_ENABLE bits 32 and up switch load latency on. */
#define CAPABLE_FIXED_FORMATS	0xfULL
#define CAPABLE_ADAPTIVE	(BIT_ULL(48) - 1)

/* Up to here the status is a copy of GLOBAL_STATUS, not a list of owners. */
#define LAST_GLOBAL_STATUS_FORMAT 2

/* More than an architectural fragment with every group, wide vectors included. */
#define ARCH_SIZE_LIMIT		8192

/**
 * pebs_walk_init() - prepare to walk buffers of one kind
 * @walk:	the walk; pebs_walk_start() gives it each buffer
 * @format:	a format for which pebs_format_known() holds
 * @pebs_enable: IA32_PEBS_ENABLE when the records were written; for
 *		architectural PEBS, the counters that had it on
 * @compact:	the records lack their registers. Architectural ones say so
 *		themselves, so for them this is ignored.
 */
void pebs_walk_init(struct pebs_walk *walk, unsigned int format,
		    u64 pebs_enable, bool compact)
{
	walk->first = NULL;
	walk->at = NULL;
	walk->end = NULL;
	walk->format = format;
	walk->compact = compact && format != PEBS_FORMAT_ARCH;
	walk->stride = 0;
	walk->shape = 0;
	if (format < PEBS_FORMAT_ADAPTIVE) {
		walk->capable = CAPABLE_FIXED_FORMATS;
		pebs_layout_fixed(&walk->layout, format, compact);
	} else {
		walk->capable = CAPABLE_ADAPTIVE;
		pebs_layout_clear(&walk->layout);
	}
	if (format == PEBS_FORMAT_ARCH)
		memset(&walk->cache, 0, sizeof(walk->cache));
	walk->enabled = pebs_enable & walk->capable;
}

static enum pebs_reason lay_out_fixed(struct pebs_walk *walk, size_t left)
{
	/* The previous buffer may have ended in a truncated record. */
	if (!walk->layout.size)
		pebs_layout_fixed(&walk->layout, walk->format, walk->compact);
	if (left >= walk->layout.size)
		return PEBS_REASON_NONE;
	pebs_layout_clear(&walk->layout);
	return PEBS_REASON_TRUNCATED;
}

static bool record_starts_at(const struct pebs_walk *walk, size_t offset,
			     size_t left)
{
	struct pebs_layout layout;

	if (offset < PEBS_MIN_RECORD_SIZE || offset % 8 || offset >= left)
		return false;
	return !pebs_layout_adaptive(&layout, walk->at + offset, left - offset,
				     walk->format, false) && !layout.unknown;
}

/*
 * The groups are set for the whole CPU, so one that writes others than it was
 * asked for does so from the first record on. Further up, a new size is damage,
 * or not a header at all behind an index that has slipped; to believe it would
 * hide the records that it spans. So is a first size that spans a faultless
 * record just where the second was expected.
 */
static bool strays_from_stride(const struct pebs_walk *walk, size_t left)
{
	size_t size;

	if (!walk->stride || left < 8)
		return false;
	size = pebs_load(walk->at) >> 48;
	if (walk->at != walk->first)
		return size != walk->stride;
	return size > walk->stride && record_starts_at(walk, walk->stride, left);
}

static enum pebs_reason lay_out_adaptive(struct pebs_walk *walk, size_t left)
{
	enum pebs_reason reason;

	if (walk->shape && left >= walk->layout.size &&
	    pebs_adaptive_shape(walk->at) == walk->shape)
		return PEBS_REASON_NONE;

	if (strays_from_stride(walk, left)) {
		pebs_layout_clear(&walk->layout);
		walk->shape = 0;
		return PEBS_REASON_BAD_SIZE;
	}

	reason = pebs_layout_adaptive(&walk->layout, walk->at, left,
				      walk->format, walk->compact);
	/* With room for the record that was asked for, it is the size that is wrong. */
	if (reason == PEBS_REASON_TRUNCATED && walk->stride && left >= walk->stride)
		reason = PEBS_REASON_BAD_SIZE;
	/* A snapshot has a header of its own, which must be checked each time. */
	walk->shape = reason || walk->layout.counters >= 0 ? 0 :
		      pebs_adaptive_shape(walk->at);
	return reason;
}

static enum pebs_reason lay_out_arch(struct pebs_walk *walk, size_t left)
{
	const struct pebs_layout *layout = pebs_arch_lookup(&walk->cache, walk->at, left);
	enum pebs_reason reason;

	if (layout) {
		walk->layout = *layout;
		return PEBS_REASON_NONE;
	}
	reason = pebs_layout_arch(&walk->layout, walk->at, left);
	/* If no record is that long, or another follows, it is the size that is wrong. */
	if (walk->stride && left >= pebs_arch_size(0) &&
	    ((u16)pebs_load(walk->at) > ARCH_SIZE_LIMIT || pebs_arch_resync(walk->at, left) < left))
		return PEBS_REASON_BAD_SIZE;
	return reason;
}

/*
 * The length of an adaptive record whose size and groups disagree. Either is
 * believed only if a faultless record starts where it says that this one ends.
 */
static size_t bad_record_size(const struct pebs_walk *walk, size_t left)
{
	size_t by_groups, by_size;
	u32 groups;

	if (walk->format == PEBS_FORMAT_ARCH)
		return walk->stride ? pebs_arch_resync(walk->at, left) : left;
	if (walk->compact)
		return left;
	if (walk->stride)
		return walk->stride < left ? walk->stride : left;

	groups = (u32)pebs_load(walk->at);
	by_groups = pebs_adaptive_size(groups);
	if (walk->format >= 6 && by_groups < left &&
	    groups & (PEBS_GROUP_COUNTERS | PEBS_GROUP_METRICS))
		by_groups += pebs_snapshot_size(walk->at + by_groups, left - by_groups);
	by_size = pebs_load(walk->at) >> 48;
	/* The nearer first, or a size that is too large could hide records. */
	if (by_size < by_groups && record_starts_at(walk, by_size, left))
		return by_size;
	if (record_starts_at(walk, by_groups, left))
		return by_groups;
	return record_starts_at(walk, by_size, left) ? by_size : left;
}

static void reject(struct pebs_record *record, enum pebs_reason reason)
{
	record->verdict = PEBS_REJECTED;
	record->reason = reason;
}

static void judge(const struct pebs_walk *walk, struct pebs_record *record)
{
	bool global_status = walk->format <= LAST_GLOBAL_STATUS_FORMAT;
	u8 *field = record->data + walk->layout.status;
	u64 status = pebs_load(field);

	record->owners = status & walk->enabled;
	record->verdict = PEBS_OK;
	record->reason = PEBS_REASON_NONE;

	if (record->owners) {
		if (global_status && pebs_several_bits(record->owners))
			reject(record, PEBS_REASON_COLLISION);
	} else if (status & walk->capable) {
		reject(record, PEBS_REASON_STALE);
	} else if (global_status && walk->enabled &&
		   !pebs_several_bits(walk->enabled)) {
		/*
		 * Haswell can write a good record with no status. With one
		 * counter the owner is certain. The bit goes into the record
		 * itself: a later reader that saw the zero would disagree with
		 * this one, which is how CVE-2021-28971 came about.
		 */
		pebs_store(field, status | walk->enabled);
		record->owners = walk->enabled;
		record->verdict = PEBS_REPAIRED;
	} else {
		reject(record, PEBS_REASON_NO_OWNER);
	}
}

/**
 * pebs_walk_next() - step to the next record and judge it
 * @walk:	the walk; its layout then describes the record
 * @record:	the result
 *
 * Return: false at the end of the buffer.
 */
bool pebs_walk_next(struct pebs_walk *walk, struct pebs_record *record)
{
	enum pebs_reason reason;
	size_t left;

	if (walk->format == PEBS_FORMAT_ARCH && walk->at != walk->end)
		walk->at += pebs_arch_filler(walk->at, walk->end - walk->at);
	left = walk->end - walk->at;
	if (!left)
		return false;

	if (walk->format < PEBS_FORMAT_ADAPTIVE)
		reason = lay_out_fixed(walk, left);
	else if (walk->format != PEBS_FORMAT_ARCH)
		reason = lay_out_adaptive(walk, left);
	else
		reason = lay_out_arch(walk, left);

	record->data = walk->at;
	walk->last = walk->at;
	if (reason) {
		record->size = reason == PEBS_REASON_BAD_SIZE ?
			       bad_record_size(walk, left) : left;
		record->owners = 0;
		reject(record, reason);
	} else {
		record->size = walk->layout.size;
		judge(walk, record);
	}
	walk->at += record->size;
	return true;
}

static __always_inline bool is_one_of(u64 status, u64 owners)
{
	return status & owners && !pebs_several_bits(status);
}

static __always_inline bool has_status(const u8 *field, u64 expected, u64 owners)
{
	return owners ? is_one_of(pebs_load(field), owners) : pebs_load(field) == expected;
}

/*
 * The hot loop of bulk mode. The flags are constants at each call, so that
 * each use compiles to the few tests that it needs. The status must be that of
 * @last; or with @owners, any one of those.
 */
static __always_inline u8 *skip(const struct pebs_walk *walk, const u8 *last,
				u8 *stop, bool adaptive, bool kernel, u64 owners)
{
	const struct pebs_layout *layout = &walk->layout;
	/* In place of an absent field, look at the IP again. */
	size_t next_ip = layout->regs < 0 ? layout->ip : pebs_next_ip_offset(layout);
	size_t addr = layout->addr < 0 ? layout->ip : layout->addr;
	size_t ip = layout->ip, status = layout->status, size = layout->size;
	u64 expected = pebs_load(last + status), shape = walk->shape;
	u8 *at;

	for (at = walk->at; at != stop; at += size) {
		if (!has_status(at + status, expected, owners))
			break;
		if (adaptive && pebs_adaptive_shape(at) != shape)
			break;
		if (kernel ? !pebs_in_kernel(pebs_load(at + ip)) :
		    pebs_in_kernel(pebs_load(at + ip) | pebs_load(at + next_ip) |
				   pebs_load(at + addr)))
			break;
	}
	return at;
}

/*
 * The same for architectural records, whose layouts may differ. Most come in
 * one fragment and are alike, and need no look-up.
 *
 * Return: their number.
 */
static __always_inline u32 skip_arch(struct pebs_walk *walk, const u8 *last, const u8 *stop,
				     bool kernel, u64 owners)
{
	const struct pebs_arch_shape *plain = pebs_arch_plain_shape(&walk->cache);
	const struct pebs_layout *layout = &plain->layout;
	/* In place of a field that is absent or does not matter, look at the IP again. */
	size_t next_ip = kernel || layout->regs < 0 ? PEBS_ARCH_IP : pebs_next_ip_offset(layout);
	size_t addr = kernel || layout->addr < 0 ? PEBS_ARCH_IP : layout->addr;
	size_t size_of_plain = layout->size && !plain->header[1] ? layout->size : ~(size_t)0;
	u64 expected = pebs_load(last + PEBS_ARCH_STATUS), header = plain->header[0];
	u8 *at = walk->at, *previous = walk->last;
	size_t size;
	u32 nr = 0;

	for (; stop - at >= PEBS_MIN_RECORD_SIZE; previous = at, at += size, nr++) {
		u64 addresses = pebs_load(at + PEBS_ARCH_IP);

		if (pebs_load(at) == header && size_of_plain <= (size_t)(stop - at)) {
			size = size_of_plain;
			addresses |= pebs_load(at + next_ip) | pebs_load(at + addr);
		} else {
			layout = pebs_arch_cached(&walk->cache, at, stop - at);
			if (!layout)
				break;
			size = layout->size;
			if (!kernel)
				addresses |= pebs_field(at, pebs_next_ip_offset(layout)) |
					     pebs_field(at, layout->addr);
		}
		if (!has_status(at + PEBS_ARCH_STATUS, expected, owners) ||
		    pebs_in_kernel(addresses) != kernel)
			break;
	}
	walk->at = at;
	walk->last = previous;
	return nr;
}

static __always_inline u32 skip_after(struct pebs_walk *walk, const struct pebs_record *last,
				      u64 owners, u32 max)
{
	const struct pebs_layout *layout = &walk->layout;
	u8 *from = walk->at, *stop;
	enum pebs_side side;
	size_t fit;

	if (last->verdict != PEBS_OK || layout->ip < 0)
		return 0;
	side = pebs_record_side(last->data, layout);
	if (side != PEBS_SIDE_USER && side != PEBS_SIDE_KERNEL)
		return 0;
	if (walk->format == PEBS_FORMAT_ARCH) {
		fit = (size_t)max * layout->size;
		stop = fit < (size_t)(walk->end - from) ? from + fit : walk->end;
		return side == PEBS_SIDE_KERNEL ? skip_arch(walk, last->data, stop, true, owners) :
						  skip_arch(walk, last->data, stop, false, owners);
	}
	if (!layout->fixed && !walk->shape)
		return 0;

	fit = (size_t)(walk->end - from) / layout->size;
	stop = from + (fit < max ? fit : max) * layout->size;
	if (side == PEBS_SIDE_USER)
		walk->at = layout->fixed ?
			   skip(walk, last->data, stop, false, false, owners) :
			   skip(walk, last->data, stop, true, false, owners);
	else
		walk->at = skip(walk, last->data, stop, !layout->fixed, true, owners);
	walk->last = walk->at - layout->size;
	return (size_t)(walk->at - from) / layout->size;
}

/**
 * pebs_walk_skip_alike() - step over records that need no verdict of their own
 * @walk:	the walk
 * @last:	what pebs_walk_next() has just returned
 * @max:	the most records of its size to step over
 *
 * Passes the following records for as long as they have the layout, status and
 * side of @last. The verdict depends on nothing else, so each has been checked
 * as fully as @last, at a fraction of the cost. Architectural records may have
 * any layout that the walk has met lately.
 *
 * Return: their number; 0 unless @last is PEBS_OK.
 */
u32 pebs_walk_skip_alike(struct pebs_walk *walk, const struct pebs_record *last,
			 u32 max)
{
	return skip_after(walk, last, 0, max);
}

/**
 * pebs_walk_skip_mixed() - step over records that differ only in their owner
 * @walk:	the walk
 * @last:	what pebs_walk_next() has just returned
 * @owners:	counters that are enabled
 * @max:	the most records to step over
 *
 * As pebs_walk_skip_alike(), but the status of each record, and of @last, is exactly
 * one of @owners. That is sound in any format.
 *
 * Return: their number.
 */
u32 pebs_walk_skip_mixed(struct pebs_walk *walk, const struct pebs_record *last, u64 owners,
			 u32 max)
{
	if (last->verdict != PEBS_OK ||
	    !is_one_of(pebs_load(last->data + walk->layout.status), owners))
		return 0;
	return skip_after(walk, last, owners, max);
}

const char *pebs_verdict_name(enum pebs_verdict verdict)
{
	static const char * const names[] = {
		[PEBS_OK]	= "ok",
		[PEBS_REPAIRED]	= "repaired",
		[PEBS_REJECTED]	= "rejected",
	};

	return names[verdict];
}

/* Takes any number, as it may come from a capture of a later release. */
const char *pebs_reason_name(enum pebs_reason reason)
{
	static const char * const names[PEBS_NR_REASONS] = {
		[PEBS_REASON_NONE]	= "none",
		[PEBS_REASON_COLLISION]	= "collision",
		[PEBS_REASON_STALE]	= "stale",
		[PEBS_REASON_NO_OWNER]	= "no owner",
		[PEBS_REASON_TRUNCATED]	= "truncated",
		[PEBS_REASON_BAD_SIZE]	= "bad size",
	};

	return (unsigned int)reason < PEBS_NR_REASONS ? names[reason] : "unknown";
}
