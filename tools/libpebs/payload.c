// SPDX-License-Identifier: GPL-2.0
#include "payload.h"
#include "tracepoint.h"

#define LENGTH_WORD	sizeof(u32)

bool payload_is_ours(const struct sample *sample)
{
	return sample->raw.left >= sizeof(u32) && !sample->swap &&
	       load32(sample->raw.pos, false) == PEBS_RAW_MAGIC &&
	       sample->rec->event->attr.type != PERF_TYPE_TRACEPOINT;
}

static u64 bitmap_size(const struct pebs_raw_header *header)
{
	return header->flags & PEBS_RAW_REPAIRED ? (header->nr_records + 63ULL) / 64 * 8 : 0;
}

/* Returns the rule that the payload breaks, or NULL. */
static const char *check_header(const struct pebs_raw_header *header,
				size_t size)
{
	u64 phys_size = header->flags & PEBS_RAW_PHYS_ADDR ? 8ULL * header->nr_records : 0;

	if (header->version != PEBS_RAW_VERSION)
		return "has a version that this release does not know";
	if (header->header_size < sizeof(*header) || header->header_size % 8)
		return "has an impossible header size";
	if ((u64)header->header_size + header->records_size + bitmap_size(header) + phys_size >
	    size)
		return "is shorter than its records";
	if (!pebs_format_known(header->format))
		return "has a record format that this release does not know";
	if (header->counter >= 64)
		return "names an impossible counter";
	if (!header->nr_records ||
	    header->nr_records > header->records_size / PEBS_MIN_RECORD_SIZE)
		return "has an impossible number of records";
	return NULL;
}

static void start_walk(struct payload *payload)
{
	const struct pebs_raw_header *header = &payload->header;
	const u8 *records = payload->start + header->header_size;
	const u8 *end = records + header->records_size;
	struct hardware *hw = &payload->hw;

	payload->repaired = header->flags & PEBS_RAW_REPAIRED ? end : NULL;
	payload->phys = header->flags & PEBS_RAW_PHYS_ADDR ? end + bitmap_size(header) : NULL;
	payload->index = 0;
	payload->nr_alike = 0;
	hw->is_bulk = header->flags & PEBS_RAW_BULK;
	/* A compact architectural record has headers that tell the truth. */
	pebs_walk_init(&hw->walk, header->format, header->enabled,
		       header->flags & PEBS_RAW_COMPACT && header->format != PEBS_FORMAT_ARCH);
	/* Samples are in our own buffers, so the walker may write to them. */
	pebs_walk_start(&hw->walk, (u8 *)records, header->records_size);
}

/* Returns false, having reported the damage, if the payload is unreadable. */
bool payload_open(struct payload *payload, const struct sample *sample)
{
	struct account *account = &payload->books->accounts[sample->rec->event->index];
	struct pebs_raw_header *header = &payload->header;
	size_t size = LENGTH_WORD + sample->raw.left;
	const char *broken = "is shorter than its header";
	const struct ledger *ledger;
	u64 offset;

	payload->rec = sample->rec;
	payload->start = sample->raw.pos - LENGTH_WORD;
	offset = perf_record_offset(sample->rec, payload->start);
	if (size >= sizeof(*header)) {
		memcpy(header, payload->start, sizeof(*header));
		broken = check_header(header, size);
	}
	if (broken) {
		damaged(payload->books->problems, offset, payload->start, size,
			"a raw payload %s", broken);
		return false;
	}

	account->has_records = true;
	account->has_totals = true;
	ledger = books_enter(payload->books, sample->rec->event, header, offset);
	payload->is_copy = ledger && ledger->was_duplicate;
	if (ledger)
		payload->hw.source = ledger->source;
	else
		pebs_source_init(&payload->hw.source, header->cpu_family, header->cpu_model,
				 header->core_type, header->config);
	start_walk(payload);
	return true;
}

static bool was_repaired(const struct payload *payload, u32 index)
{
	return payload->repaired && index < payload->header.nr_records &&
	       payload->repaired[index / 8] & BIT(index % 8);
}

/* The driver has judged and repaired already, so all should be in order. */
static void audit(const struct payload *payload, struct pebs_record *record)
{
	const char *fault = NULL;

	if (record->verdict == PEBS_REPAIRED) {
		fault = "has no status";
	} else if (record->verdict == PEBS_REJECTED) {
		fault = "is one that the driver would reject";
	} else if (!(record->owners & BIT_ULL(payload->header.counter))) {
		fault = "belongs to another counter";
		record->verdict = PEBS_REJECTED;
		record->reason = PEBS_REASON_NO_OWNER;
	}
	if (unlikely(fault))
		damaged(payload->books->problems, perf_record_offset(payload->rec, record->data),
			record->data, record->size, "a record in a raw payload %s", fault);
}

/* Pass over records that are as sound as the last, and count them. */
static void skip_alike(struct payload *payload, struct account *account,
		       const struct pebs_record *last)
{
	u32 nr = pebs_walk_skip_alike(&payload->hw.walk, last, U32_MAX), nr_repaired = 0;

	for (u32 i = 0; payload->repaired && i < nr; i++)
		nr_repaired += was_repaired(payload, payload->index + i);
	account->verdicts[PEBS_OK] += nr - nr_repaired;
	account->verdicts[PEBS_REPAIRED] += nr_repaired;
	payload->index += nr;
}

/*
 * Judge at once the records that are like the last, so that each is just a step
 * away.  Architectural ones may be alike and yet differ in their layout.
 */
static void find_alike(struct payload *payload, struct account *account)
{
	struct hardware *hw = &payload->hw;

	if (!hw->is_bulk || payload->repaired || hw->walk.format == PEBS_FORMAT_ARCH)
		return;
	payload->nr_alike = pebs_walk_skip_alike(&hw->walk, &hw->record, U32_MAX);
	account->verdicts[PEBS_OK] += payload->nr_alike;
}

/* payload_next(), for a record that needs a verdict of its own. */
bool payload_walk(struct payload *payload, bool problems_only)
{
	struct account *account = &payload->books->accounts[payload->rec->event->index];
	struct hardware *hw = &payload->hw;
	struct pebs_record found;

	while (pebs_walk_next(&hw->walk, &found)) {
		audit(payload, &found);
		hw->record = found;
		if (was_repaired(payload, payload->index++) && found.verdict == PEBS_OK)
			hw->record.verdict = PEBS_REPAIRED;
		hw->warnings = hw->walk.layout.unknown ? BIT(WARNING_UNKNOWN_BITS) : 0;
		account_add(account, &hw->record);

		if (!problems_only)
			find_alike(payload, account);
		if (!problems_only || hw->warnings || found.verdict == PEBS_REJECTED)
			return true;
		if (hw->is_bulk)
			skip_alike(payload, account, &found);
	}
	if (payload->index != payload->header.nr_records)
		damaged(payload->books->problems, perf_record_offset(payload->rec, payload->start),
			payload->start, sizeof(payload->header),
			"a raw payload does not hold the %u records that it claims",
			payload->header.nr_records);
	return false;
}

/* Complete @record, which has what the sample says of all its records. */
void payload_decode(const struct payload *payload, struct libpebs_record *record)
{
	const struct pebs_raw_header *header = &payload->header;
	const struct hardware *hw = &payload->hw;
	int tsc = hw->walk.layout.tsc;

	if (hw->is_bulk || !(record->has & LIBPEBS_HAS_PERIOD))
		record->period = header->period;
	if (hw->is_bulk || !(record->has & LIBPEBS_HAS_TIME))
		record->time = tsc < 0 ? header->time :
			       pebs_raw_time(header, pebs_field(hw->record.data, tsc));
	record->cpu = header->cpu;
	record->has |= LIBPEBS_HAS_PERIOD | LIBPEBS_HAS_TIME | LIBPEBS_HAS_CPU;
	if (header->flags & PEBS_RAW_TIME_APPROX)
		record->flags |= LIBPEBS_IS_TIME_APPROXIMATE;
	if (payload->phys && payload->index <= header->nr_records) {
		record->phys_addr = pebs_load(payload->phys + 8 * (payload->index - 1));
		record->has |= has_if(record->phys_addr, LIBPEBS_HAS_PHYS_ADDR);
	}
	hardware_decode(hw, record);
}

/* Put the record of a pebs:pebs_reject sample in @payload->hw.  Returns false if it has none. */
bool payload_open_reject(struct payload *payload, const struct sample *sample)
{
	const struct event *event = sample->rec->event;
	struct account *account = &payload->books->accounts[event->index];
	const u16 *offsets = event->tracepoint->reject_offsets;
	struct cursor raw = sample->raw;
	struct cursor bytes = tracepoint_dynamic(raw, offsets[REJECT_RECORD], false);
	struct hardware *hw = &payload->hw;
	u64 v[REJECT_RECORD];

	for (size_t i = 0; i < REJECT_RECORD; i++) {
		struct cursor field = raw;

		take(&field, offsets[i]);
		v[i] = i == REJECT_ENABLED ? take64(&field) : take8(&field);
		bytes.overrun |= field.overrun;
	}
	if (bytes.overrun || !offsets[REJECT_RECORD] || v[REJECT_FORMAT] > PEBS_FORMAT_ARCH ||
	    !pebs_format_known(v[REJECT_FORMAT])) {
		damaged(payload->books->problems, perf_record_offset(sample->rec, raw.pos), raw.pos,
			raw.left, "a pebs:pebs_reject sample holds no record of a known format");
		return false;
	}

	/*
	 * The walk is only for the layout: the verdict was the driver's to
	 * give.  With no counter enabled, nothing gets repaired.
	 */
	*hw = (struct hardware){};
	pebs_walk_init(&hw->walk, v[REJECT_FORMAT], 0, false);
	pebs_walk_start(&hw->walk, (u8 *)bytes.pos, bytes.left);
	if (!pebs_walk_next(&hw->walk, &hw->record) || pebs_reason_is_gap(v[REJECT_REASON])) {
		pebs_layout_clear(&hw->walk.layout);
		hw->record = (struct pebs_record){ .data = (u8 *)bytes.pos, .size = bytes.left };
	}
	hw->record.verdict = PEBS_REJECTED;
	hw->record.reason = min_u64(v[REJECT_REASON], PEBS_NR_REASONS);
	hardware_guess_source(hw, (u8)v[REJECT_FAMILY] << 8 | (u8)v[REJECT_MODEL],
			      v[REJECT_CORE_TYPE]);
	account->has_records = true;
	account_add(account, &hw->record);
	return true;
}
