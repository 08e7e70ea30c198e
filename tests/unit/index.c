// SPDX-License-Identifier: GPL-2.0
/* Draining a buffer that a CPU is writing to, when its index cannot be believed. */
#include "buffer.h"
#include "index.h"

#define ROOM	40
#define OURS	0x1
#define THEIRS	0x2

static const unsigned int formats[] = { 2, 3, 4, ARCH };

/**
 * struct machine - a CPU and its buffer
 * @buffer:	what the drain sees
 * @format:	of the records
 * @index:	where the CPU writes next
 * @late:	bit N: a record comes just before the drain's Nth use of the index
 * @written:	records so far; each has its number as its IP
 * @refused:	those that found no room
 * @seen:	how often the drain has been given each
 * @wild:	whether the drain was told that the index was broken
 * @full:	or that the buffer was full
 */
struct machine {
	struct pebs_buffer	buffer;
	unsigned int		format;
	s64			index;
	u64			late;
	unsigned int		written;
	unsigned int		refused;
	u8			seen[256];
	bool			wild;
	bool			full;
};

static void write_record(struct machine *m, u64 status)
{
	struct buffer record = {};

	add_record(&record, m->format, status);
	if (m->index < 0 || m->index + record.size > m->buffer.limit) {
		m->refused++;
		m->buffer.refused = true;
		return;
	}
	put(&record, m->buffer.ip, ++m->written);
	memcpy(m->buffer.data + m->index, record.bytes, record.size);
	m->index += record.size;
}

static void write_records(struct machine *m, unsigned int nr)
{
	while (nr--)
		write_record(m, OURS);
}

static s64 read_index(struct pebs_buffer *buffer)
{
	struct machine *m = (struct machine *)buffer;

	if (m->late & 1)
		write_record(m, OURS);
	m->late >>= 1;
	return m->index;
}

static bool move_index(struct pebs_buffer *buffer, s64 from, s64 to)
{
	if (read_index(buffer) != from)
		return false;
	((struct machine *)buffer)->index = to;
	return true;
}

static const struct pebs_buffer_ops ops = { .index = read_index, .move = move_index };

static bool take(struct pebs_buffer *buffer, const struct pebs_span *span)
{
	struct machine *m = (struct machine *)buffer;
	u32 at;

	m->wild |= span->wild;
	m->full |= span->full;
	for (at = span->from; at + buffer->stride <= span->top; at += buffer->stride) {
		u64 status = pebs_load(buffer->data + at + buffer->status);
		u64 number = pebs_load(buffer->data + at + buffer->ip);

		if (status & OURS && number < ARRAY_SIZE(m->seen))
			m->seen[number]++;
		if (status & THEIRS)
			pebs_buffer_keep(buffer, at, buffer->stride, OURS);
	}
	return at == span->top;
}

static void drain(struct machine *m)
{
	s64 index = pebs_buffer_index(&m->buffer);

	pebs_buffer_drain(&m->buffer, m->buffer.kept, index, take);
}

/* The buffer has its exact size, so that ASan sees any step outside it. */
static struct machine *machine_of(unsigned int format)
{
	static struct machine m;

	free(m.buffer.data);
	m = (struct machine){ .format = format };
	m.buffer.ops = &ops;
	m.buffer.limit = ROOM * plain_size(format);
	m.buffer.data = calloc(1, m.buffer.limit);
	pebs_buffer_set_layout(&m.buffer, format, plain_size(format));
	return &m;
}

#define for_each_machine(m) \
	for (size_t i = 0; i < ARRAY_SIZE(formats) && (m = machine_of(formats[i])); i++)

static void expect_each_once(const struct machine *m)
{
	for (unsigned int number = 1; number <= m->written; number++)
		check_row(m->format << 8 | number, m->seen[number], 1);
}

static void sound_index_is_believed(void **state)
{
	struct machine *m;

	for_each_machine(m) {
		write_records(m, 7);
		drain(m);
		write_records(m, 3);
		drain(m);
		expect_each_once(m);
		assert_int_equal(m->index, 0);
		assert_false(m->wild || m->full);
	}
}

static void full_buffer_is_reported(void **state)
{
	struct machine *m;

	for_each_machine(m) {
		write_records(m, ROOM + 1);
		drain(m);
		assert_int_equal(m->written, ROOM);
		expect_each_once(m);
		assert_true(m->full);
	}
}

/* An earlier, longer batch lies behind the new one, and must not come again. */
static void records_are_found_without_an_index(void **state)
{
	static const s64 indexes[] = { -1, -4096, 1 << 20, INT64_MAX, INT64_MIN };
	struct machine *m;

	for (size_t row = 0; row < ARRAY_SIZE(indexes); row++) {
		for_each_machine(m) {
			write_records(m, 9);
			drain(m);
			write_records(m, 4);
			m->index = indexes[row];
			drain(m);
			expect_each_once(m);
			assert_true(m->wild);
			assert_int_equal(m->index, 0);
		}
	}
}

static void jump_ahead_exposes_no_old_record(void **state)
{
	struct machine *m;

	for_each_machine(m) {
		write_records(m, 9);
		drain(m);
		write_records(m, 2);
		m->index = 6 * m->buffer.stride;
		/* Architectural records vary in size, so there the walk has to notice. */
		if (m->format == ARCH) {
			assert_int_equal(pebs_buffer_find_top(&m->buffer, 0), 2 * m->buffer.stride);
			continue;
		}
		drain(m);
		expect_each_once(m);
		assert_true(m->wild);
	}
}

static void truncated_record_does_not_come_back(void **state)
{
	struct machine *m;

	for_each_machine(m) {
		write_records(m, 3);
		m->index -= 8;
		drain(m);
		assert_int_equal(m->index, 0);
		assert_int_equal(m->seen[3], 0);

		/* With no index, this drain would run on into what was left of it. */
		write_records(m, 2);
		m->index = -1;
		drain(m);
		assert_memory_equal(m->seen + 1, ((u8[]){ 1, 1, 0, 1, 1 }), 5);
	}
}

static void late_record_is_taken_at_any_moment(void **state)
{
	struct machine *m;

	for (u64 late = 1; late < 256; late++) {
		for_each_machine(m) {
			write_records(m, 20);
			m->late = late;
			drain(m);
			assert_true(pebs_buffer_zero(&m->buffer, take));
			m->late = 0;
			drain(m);
			expect_each_once(m);
			assert_false(m->wild);
			assert_int_equal(m->refused, 0);
		}
	}
}

static void zeroing_leaves_nothing_behind_a_short_index(void **state)
{
	struct machine *m;

	for_each_machine(m) {
		write_records(m, 30);
		m->index = 5 * m->buffer.stride;
		drain(m);
		assert_true(pebs_buffer_zero(&m->buffer, take));
		for (u32 at = 0; at < m->buffer.limit; at++)
			check_row(at, m->buffer.data[at], 0);
	}
}

static void zeroing_gives_up_on_endless_records(void **state)
{
	struct machine *m;

	for_each_machine(m) {
		write_records(m, 1);
		drain(m);
		/* Each try then meets one, and each drain in between comes to an end. */
		m->late = 0x9249249249249249;
		assert_false(pebs_buffer_zero(&m->buffer, take));
	}
}

static void kept_records_are_packed_in_order(void **state)
{
	static const u64 owners[] = { OURS, THEIRS, OURS, OURS | THEIRS, THEIRS, OURS };
	static const u64 kept[] = { 2, 4, 5 };
	struct machine *m;

	for_each_machine(m) {
		struct pebs_buffer *buffer = &m->buffer;

		for (size_t n = 0; n < ARRAY_SIZE(owners); n++) {
			write_record(m, owners[n]);
			if (n == 3)
				drain(m);
		}
		drain(m);
		assert_memory_equal(m->seen + 1, ((u8[]){ 1, 0, 1, 1, 0, 1 }), 6);
		assert_int_equal(m->index, 3 * buffer->stride);
		for (size_t n = 0; n < ARRAY_SIZE(kept); n++) {
			u8 *record = buffer->data + n * buffer->stride;

			check_row(n, pebs_load(record + buffer->ip), kept[n]);
			check_row(n, (u32)pebs_load(record + buffer->status), THEIRS);
		}
		assert_false(pebs_buffer_pending(buffer));
	}
}

static void kept_records_outlast_a_broken_index(void **state)
{
	struct machine *m;

	for_each_machine(m) {
		write_record(m, THEIRS);
		drain(m);
		write_records(m, 2);
		m->index = -1;
		drain(m);
		assert_memory_equal(m->seen + 1, ((u8[]){ 0, 1, 1 }), 3);
		assert_int_equal(m->index, m->buffer.stride);
		assert_int_equal(pebs_load(m->buffer.data + m->buffer.ip), 1);
	}
}

/* The other driver says nothing when it rewinds, and the index can be back where it was. */
static void other_drivers_rewind_is_noticed(void **state)
{
	struct machine *m;

	for (unsigned int since = 0; since < 5; since++) {
		for_each_machine(m) {
			write_record(m, OURS | THEIRS);
			write_record(m, OURS | THEIRS);
			drain(m);
			m->index = 0;
			write_records(m, since);
			drain(m);
			expect_each_once(m);
			assert_int_equal(m->index, 0);
			assert_false(m->wild);
		}
	}
}

/* A status of garbage can look like the mark, even where a kept record once was. */
static void false_mark_hides_no_record(void **state)
{
	struct machine *m;

	for (int is_wild = 0; is_wild < 2; is_wild++) {
		for_each_machine(m) {
			write_record(m, OURS | THEIRS);
			drain(m);
			m->index = 0;
			drain(m);
			assert_true(pebs_buffer_zero(&m->buffer, take));

			write_record(m, OURS | PEBS_KEPT_MARK << PEBS_KEPT_SHIFT);
			if (is_wild) {
				write_records(m, 5);
				m->index = -1;
			}
			drain(m);
			expect_each_once(m);
			assert_int_equal(m->wild, is_wild);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sound_index_is_believed),
		cmocka_unit_test(full_buffer_is_reported),
		cmocka_unit_test(records_are_found_without_an_index),
		cmocka_unit_test(jump_ahead_exposes_no_old_record),
		cmocka_unit_test(truncated_record_does_not_come_back),
		cmocka_unit_test(late_record_is_taken_at_any_moment),
		cmocka_unit_test(zeroing_leaves_nothing_behind_a_short_index),
		cmocka_unit_test(zeroing_gives_up_on_endless_records),
		cmocka_unit_test(kept_records_are_packed_in_order),
		cmocka_unit_test(kept_records_outlast_a_broken_index),
		cmocka_unit_test(other_drivers_rewind_is_noticed),
		cmocka_unit_test(false_mark_hides_no_record),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
