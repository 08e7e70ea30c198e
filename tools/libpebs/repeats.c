// SPDX-License-Identifier: GPL-2.0
#include "repeats.h"

/* The samples of a round past this many are not remembered.  That is 8 MiB. */
#define ROUND_LIMIT	524288

#define LOOK_AHEAD	64

struct fingerprint {
	u64 hash;
	u64 time;
};

struct index_entry {
	struct hash_key key;
	size_t position;
};

static u64 add_to_hash(u64 hash, u64 first, u64 second)
{
	return (hash << 23 | hash >> 41) +
	       (first * 0x9e3779b97f4a7c15ULL + second * 0xff51afd7ed558ccdULL);
}

/* Every sample comes through here, so the multiplications do not wait for each other. */
static u64 hash_sample(const u8 *data, size_t size)
{
	u64 hash = size & 8 ? add_to_hash(0, load64(data, false), 0) : 0;

	for (size_t i = size & 8; i + 16 <= size; i += 16)
		hash = add_to_hash(hash, load64(data + i, false), load64(data + i + 8, false));
	return hash;
}

static void make_index(struct repeats *repeats, struct problems *problems)
{
	for (size_t i = 0; i < repeats->last.nr; i++) {
		u64 hash = repeats->last.samples[i].hash;
		struct index_entry *entry;

		if (hash_find(&repeats->index, hash, 0)) {
			repeats->has_twins = true;
			continue;
		}
		entry = hash_try_insert(&repeats->index, hash, 0);
		if (!entry) {
			fail_memory(problems);
			return;
		}
		entry->position = i;
	}
}

/* Hash the next sample at or after @pos, if it has been read, and move past it. */
static bool peek(const struct splitter *splitter, const u8 **pos, u64 *hash)
{
	bool swap = splitter->events->swap;

	for (int i = 0; i < LOOK_AHEAD && splitter->end - *pos >= 8; i++) {
		const u8 *data = *pos;
		u32 type = load32(data, swap);
		u16 size = load16(data + 6, swap);

		if (size < 8 || size > splitter->end - data || type == RECORD_FINISHED_ROUND)
			break;
		*pos += size;
		if (type == PERF_RECORD_SAMPLE) {
			*hash = hash_sample(data, size);
			return true;
		}
	}
	return false;
}

/*
 * Time never goes back in a ring, so samples that repeat two different times
 * are a copy.  If they all have one time, they must repeat all that the last
 * round had from there on, and nothing may suggest that this is chance.
 */
static bool starts_copy(const struct repeats *repeats, const struct splitter *splitter,
			size_t position)
{
	const struct fingerprint *first = &repeats->last.samples[position];
	size_t left = repeats->last.nr - position;
	const u8 *pos = splitter->pos;
	u64 hash;

	for (size_t i = 1; i < LOOK_AHEAD && peek(splitter, &pos, &hash); i++) {
		if (i == left || hash != first[i].hash)
			return !repeats->has_twins && hash != first->hash &&
			       (i == left || first[i].time != first->time);
		if (first[i].time > first->time)
			return true;
	}
	return !repeats->has_twins;
}

static noinline bool is_in_last_round(struct repeats *repeats, const struct splitter *splitter,
				      u64 hash, size_t next_copy)
{
	const struct index_entry *entry;

	if (next_copy && next_copy < repeats->last.nr &&
	    repeats->last.samples[next_copy].hash == hash) {
		repeats->next_copy = next_copy + 1;
		return true;
	}
	if (!repeats->index.nr)
		make_index(repeats, splitter->events->problems);
	entry = hash_find(&repeats->index, hash, 0);
	if (!entry || !starts_copy(repeats, splitter, entry->position))
		return false;
	repeats->next_copy = entry->position + 1;
	return true;
}

static void remember(struct repeats *repeats, struct fingerprint print, struct problems *problems)
{
	struct round *round = &repeats->now;
	struct fingerprint *samples;

	if (unlikely(round->nr == ROUND_LIMIT))
		return;
	samples = grow(round->samples, round->nr, &round->room, sizeof(print));
	if (unlikely(!samples)) {
		fail_memory(problems);
		return;
	}
	round->samples = samples;
	samples[round->nr++] = print;
	round->newest = max_u64(round->newest, print.time);
}

bool repeats_is_copy(struct repeats *repeats, const struct splitter *splitter,
		     const struct perf_record *rec)
{
	struct fingerprint print = {
		.hash = hash_sample(rec->data, rec->size),
		.time = load64(rec->data + rec->event->sample.time, splitter->events->swap),
	};
	const struct round *now = &repeats->now;
	size_t next_copy = repeats->next_copy;

	repeats->has_twins |= now->nr && now->samples[now->nr - 1].hash == print.hash;
	repeats->next_copy = 0;
	if (unlikely(print.time <= repeats->last.newest) &&
	    is_in_last_round(repeats, splitter, print.hash, next_copy))
		return true;
	remember(repeats, print, splitter->events->problems);
	return false;
}

void repeats_end_round(struct repeats *repeats)
{
	struct round spare = repeats->last;

	repeats->last = repeats->now;
	repeats->now = (struct round){ .samples = spare.samples, .room = spare.room };
	repeats->next_copy = 0;
	hash_free(&repeats->index);
}

void repeats_init(struct repeats *repeats)
{
	*repeats = (struct repeats){};
	hash_init(&repeats->index, sizeof(struct index_entry));
}

void repeats_free(struct repeats *repeats)
{
	free(repeats->now.samples);
	free(repeats->last.samples);
	hash_free(&repeats->index);
}
