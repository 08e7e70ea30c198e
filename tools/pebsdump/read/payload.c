// SPDX-License-Identifier: GPL-2.0
/*
 * The PEBS records inside samples: our raw payload, and the reject tracepoint.
 */
#include "read/tracepoint.h"
#include "read/yield.h"

#define LENGTH_WORD	sizeof(u32)

/*
 * What a sample says of the drain or of its last record, and not of each one.
 */
#define FIELDS_OF_THE_DRAIN	(FIELDS_ALL & ~FIELDS(TIME, OFFSET))

/* What an ordinary sample says that its raw record says better. */
#define FIELDS_OF_THE_RECORD	(F(ADDR) | F(DATA_SRC) | FIELDS(LATENCY, RETIRE_LATENCY))

struct payload {
	struct pebs_raw_header header;
	const u8 *start;	/* of the header */
	const u8 *repaired;	/* the bitmap, or NULL */
	const struct frame *frame;
};

bool payload_is_ours(const struct sample *sample)
{
	return sample->raw.left >= sizeof(u32) && !sample->swap &&
	       load32(sample->raw.pos, false) == PEBS_RAW_MAGIC &&
	       sample->frame->event->attr.type != PERF_TYPE_TRACEPOINT;
}

static u64 offset_of(const struct frame *frame, const u8 *p)
{
	return frame->offset + (frame->packed ? 0 : p - frame->data);
}

/* Returns the rule that the payload breaks, or NULL. */
static const char *check_header(const struct pebs_raw_header *header,
				size_t size)
{
	u64 bitmap = header->flags & PEBS_RAW_REPAIRED ?
			     (header->nr_records + 63ULL) / 64 * 8 :
			     0;

	if (header->version != PEBS_RAW_VERSION)
		return "has a version that this pebsdump does not know";
	if (header->header_size < sizeof(*header) || header->header_size % 8)
		return "has an impossible header size";
	if ((u64)header->header_size + header->records_size + bitmap > size)
		return "is shorter than its records";
	if (!pebs_format_known(header->format) ||
	    (header->format == PEBS_FORMAT_ARCH &&
	     header->flags & PEBS_RAW_COMPACT))
		return "has a record format that this pebsdump does not know";
	if (header->counter >= 64)
		return "names an impossible counter";
	if (!header->nr_records ||
	    header->nr_records > header->records_size / PEBS_MIN_RECORD_SIZE)
		return "has an impossible number of records";
	return NULL;
}

static bool open_payload(struct source *source, struct payload *payload,
			 const struct sample *sample)
{
	struct pebs_raw_header *header = &payload->header;
	size_t size = LENGTH_WORD + sample->raw.left;
	const char *broken = "is shorter than its header";

	payload->frame = sample->frame;
	payload->start = sample->raw.pos - LENGTH_WORD;
	if (size >= sizeof(*header)) {
		memcpy(header, payload->start, sizeof(*header));
		broken = check_header(header, size);
	}
	if (broken) {
		damaged(&source->problems,
			offset_of(sample->frame, payload->start),
			payload->start, size, "a raw payload %s", broken);
		return false;
	}
	payload->repaired = header->flags & PEBS_RAW_REPAIRED ?
				    payload->start + header->header_size +
					    header->records_size :
				    NULL;
	return true;
}

static bool was_repaired(const struct payload *payload, u32 index)
{
	return payload->repaired && index < payload->header.nr_records &&
	       payload->repaired[index / 8] & BIT(index % 8);
}

/* The driver has judged and repaired already, so all should be in order. */
static void audit(struct source *source, const struct payload *payload,
		  struct pebs_record *record)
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
		damaged(&source->problems,
			offset_of(payload->frame, record->data), record->data,
			record->size, "a record in a raw payload %s", fault);
}

static void yield_hardware(struct source *source, struct record *record,
			   const struct hardware *hw)
{
	record_set(record, FIELD_OFFSET,
		   offset_of(record->sample->frame, hw->record.data));
	hardware_decode(record, hw);
	record->context.kernel = record_get(record, FIELD_IP) >> 63;
	source_yield(source, record);
}

static void yield_delivered(struct source *source, struct record *record,
			    const struct pebs_raw_header *header,
			    const struct hardware *hw)
{
	int tsc = hw->walk.layout.tsc;

	if (hw->is_bulk || !record_has(record, FIELD_PERIOD))
		record_set(record, FIELD_PERIOD, header->period);
	if (hw->is_bulk || !record_has(record, FIELD_TIME))
		record_set(record, FIELD_TIME,
			   tsc < 0 ? header->time :
				     pebs_raw_time(header,
						   pebs_field(hw->record.data,
							      tsc)));
	if (header->flags & PEBS_RAW_TIME_APPROX)
		record_set(record, FIELD_TIME_APPROXIMATE, true);
	record_set(record, FIELD_CPU, header->cpu);
	yield_hardware(source, record, hw);
}

/* Pass over records that are as sound as the last, and count them. */
static u32 skip_alike(struct account *account, const struct payload *payload,
		      struct hardware *hw, const struct pebs_record *last,
		      u32 index)
{
	u32 nr = pebs_walk_skip_alike(&hw->walk, last, U32_MAX),
	    nr_repaired = 0;

	for (u32 i = 0; payload->repaired && i < nr; i++)
		nr_repaired += was_repaired(payload, index + i);
	account->verdicts[PEBS_OK] += nr - nr_repaired;
	account->verdicts[PEBS_REPAIRED] += nr_repaired;
	return nr;
}

static u32 walk_payload(struct source *source, const struct payload *payload,
			struct hardware *hw, struct record *record)
{
	struct account *account = books_account(&source->books, record->event);
	u64 shared = record->has & ~(hw->is_bulk ? FIELDS_OF_THE_DRAIN :
						   FIELDS_OF_THE_RECORD);
	struct pebs_record found;
	u32 index = 0;

	account->has_records = true;
	account->has_totals = true;
	while (pebs_walk_next(&hw->walk, &found)) {
		audit(source, payload, &found);
		hw->record = found;
		if (was_repaired(payload, index++) && found.verdict == PEBS_OK)
			hw->record.verdict = PEBS_REPAIRED;
		hw->warnings =
			hw->walk.layout.unknown ? BIT(WARNING_UNKNOWN_BITS) : 0;
		account_add(account, &hw->record);

		if (!source->consumer->problems_only || hw->warnings ||
		    found.verdict == PEBS_REJECTED) {
			record->has = shared;
			yield_delivered(source, record, &payload->header, hw);
		} else if (hw->is_bulk) {
			index +=
				skip_alike(account, payload, hw, &found, index);
		}
	}
	return index;
}

/*
 * Yield each record of a sample.  Returns false if its payload is unreadable.
 */
bool payload_read(struct source *source, struct record *record)
{
	const struct sample *sample = record->sample;
	const struct pebs_raw_header *header;
	const struct ledger *ledger;
	struct payload payload;
	struct hardware hw;
	u64 offset;

	if (!open_payload(source, &payload, sample))
		return false;
	header = &payload.header;
	offset = offset_of(sample->frame, payload.start);
	ledger = books_enter(&source->books, record->event, header, offset);
	if (ledger)
		hw.source = ledger->source;
	else
		pebs_source_init(&hw.source, header->cpu_family,
				 header->cpu_model, header->core_type,
				 header->config);

	hw.is_bulk = header->flags & PEBS_RAW_BULK;
	pebs_walk_init(&hw.walk, header->format, header->enabled,
		       header->flags & PEBS_RAW_COMPACT);
	/* Frames are in our own buffers, so the walker may write to them. */
	pebs_walk_start(&hw.walk, (u8 *)payload.start + header->header_size,
			header->records_size);
	if (walk_payload(source, &payload, &hw, record) != header->nr_records)
		damaged(&source->problems, offset, payload.start,
			sizeof(*header),
			"a raw payload does not hold the %u records that it claims",
			header->nr_records);
	return true;
}

enum {
	REJECT_REASON,
	REJECT_FORMAT,
	REJECT_FAMILY,
	REJECT_MODEL,
	REJECT_CORE_TYPE,
	REJECT_ENABLED,
	REJECT_NR
};

/*
 * Yield the record in a pebs:pebs_reject sample.  Returns false if it has none.
 */
bool payload_read_reject(struct source *source, struct record *record)
{
	static const char *const names[REJECT_NR] = {
		"reason", "format", "cpu_family", "cpu_model", "core_type", "enabled",
	};
	struct account *account = books_account(&source->books, record->event);
	struct cursor raw = record->sample->raw;
	struct cursor bytes = tracepoint_bytes(record->event, raw, "record");
	struct hardware hw = {};
	u64 v[REJECT_NR];

	for (size_t i = 0; i < REJECT_NR; i++)
		bytes.overrun |=
			!tracepoint_number(record->event, raw, names[i], &v[i]);
	if (bytes.overrun || v[REJECT_FORMAT] > PEBS_FORMAT_ARCH ||
	    !pebs_format_known(v[REJECT_FORMAT])) {
		damaged(&source->problems,
			offset_of(record->sample->frame, raw.pos), raw.pos,
			raw.left,
			"a pebs:pebs_reject sample holds no record of a known format");
		return false;
	}

	/*
	 * The walk is only for the layout: the verdict was the driver's to
	 * give.  With no counter enabled, nothing gets repaired.
	 */
	pebs_walk_init(&hw.walk, v[REJECT_FORMAT], 0, false);
	pebs_walk_start(&hw.walk, (u8 *)bytes.pos, bytes.left);
	if (!pebs_walk_next(&hw.walk, &hw.record) ||
	    pebs_reason_is_gap(v[REJECT_REASON])) {
		pebs_layout_clear(&hw.walk.layout);
		hw.record = (struct pebs_record){
			.data = (u8 *)bytes.pos,
			.size = bytes.left,
		};
	}
	hw.record.verdict = PEBS_REJECTED;
	hw.record.reason = min_u64(v[REJECT_REASON], PEBS_NR_REASONS);
	bare_guess_source(&hw, (u8)v[REJECT_FAMILY] << 8 | (u8)v[REJECT_MODEL],
			  v[REJECT_CORE_TYPE]);

	account->has_records = true;
	account_add(account, &hw.record);
	record->has &= ~FIELDS_OF_THE_DRAIN;
	yield_hardware(source, record, &hw);
	return true;
}
