// SPDX-License-Identifier: GPL-2.0
/*
 * Which functions get an annotation.  That is known only at the end, so every
 * instruction is counted until then.  This table has no rows.
 */
#include "records/filter.h"
#include "tables/annotator.h"

/* An event has skid if more than one in this many of its samples are not exact. */
#define SKID_CUTOFF	100

/* Keyed by the event. */
struct inexact {
	struct hash_key key;
	u64 samples;
};

/* The hits of one function in one event. */
struct run {
	struct counted counted;
	const struct hit *hits;
	size_t nr;
};

typedef bool run_test_fn(const struct run *run, const char *pattern);

static void init(struct builder *b)
{
	hash_init(b->state, sizeof(struct inexact));
}

static void add_record(struct builder *b, const struct record *record, const struct access *access)
{
	if (!record_get(record, FIELD_EXACT))
		((struct inexact *)hash_get(b->state, access->subject.event, 0))->samples++;
}

static bool has_skid(const struct builder *b, u32 event)
{
	const struct inexact *inexact = hash_find(b->state, event, 0);

	return inexact && inexact->samples > b->profile->events[event].total.samples / SKID_CUTOFF;
}

static void add_group(struct builder *b, const struct group *group)
{
	const struct subject *s = &group->subject;
	u64 code = hash_mix(hash_mix((uintptr_t)s->dso, (uintptr_t)s->symbol), s->vaddr);
	u32 flags = s->level << 2 | s->misses_tlb << 1 | s->has_data;
	struct hit *hit;

	if (!s->has_code)
		return;
	hit = counts_get(&b->entries, hash_mix(code, (uintptr_t)s->member),
			 event_key(s->event, flags));
	*hit = (struct hit){
		hit->counted, s->dso, s->symbol, s->vaddr, s->member, s->level, s->misses_tlb,
		s->has_data,
	};
	tally_add(&hit->counted.tally, &group->counted.tally);
}

/* It breaks ties between functions, so it has no pointers. */
static struct hash_key function_key(const struct hit *hit)
{
	return (struct hash_key){
		hit->symbol ? hit->symbol->start : U64_MAX,
		event_key(counted_event(&hit->counted), hit->dso ? hit->dso->number : 0),
	};
}

static int by_function(const struct hit *a, const struct hit *b)
{
	struct hash_key ka = function_key(a), kb = function_key(b);

	return cmp_u64(ka.b, kb.b) ?: cmp_u64(ka.a, kb.a) ?:
	       cmp_u64((uintptr_t)a->symbol, (uintptr_t)b->symbol);
}

static int by_address(const void *pa, const void *pb)
{
	const struct hit *a = pa, *b = pb;

	return by_function(a, b) ?: cmp_u64(a->vaddr, b->vaddr);
}

/* "walk" is "walk.isra.0" and "walk.cold" too. */
static bool is_called(const struct run *run, const char *pattern)
{
	const struct symbol *symbol = run->hits->symbol;
	bool matches;
	char *stem;

	if (!pattern || !symbol)
		return !pattern;
	stem = symbol_stem(symbol->name.str);
	matches = filter_matches(pattern, symbol->name.str) || filter_matches(pattern, stem);
	free(stem);
	return matches;
}

static bool has_inlined(const struct run *run, const char *pattern)
{
	for (const struct hit *hit = run->hits; hit < run->hits + run->nr; hit++) {
		struct source_frame frames[MAX_SOURCE_FRAMES];
		size_t nr;

		if (hit > run->hits && hit->vaddr == hit[-1].vaddr)
			continue;
		nr = place_frames(&(struct place){ hit->dso, hit->symbol, hit->vaddr }, frames);
		for (size_t i = 0; i + 1 < nr; i++)
			if (frames[i].function && filter_matches(pattern, frames[i].function->str))
				return true;
	}
	return false;
}

/* Offer each function that passes @test to its event's ranking.  Returns whether any did. */
static bool offer(struct builder *b, struct ranking *rankings, const struct hit *hit,
		  run_test_fn *test)
{
	const struct hit *end = hit + b->entries.hash.nr;
	bool is_found = false;

	while (hit < end) {
		struct run run = { .counted.key = function_key(hit), .hits = hit };

		for (; hit < end && !by_function(hit, run.hits); hit++, run.nr++)
			tally_add(&run.counted.tally, &hit->counted.tally);
		if (!test(&run, b->options->annotate->function))
			continue;
		ranking_offer(&rankings[counted_event(&run.counted)], &run);
		is_found = true;
	}
	return is_found;
}

static void annotate_event(struct builder *b, struct ranking *rankings, u32 event,
			   struct srcfiles *srcfiles)
{
	struct profile *profile = b->profile;
	const struct run *run;

	ranking_drain(&rankings[event], run) {
		struct annotation *annotation;

		profile->annotations = ereallocarray(profile->annotations,
						     profile->nr_annotations + 1,
						     sizeof(*annotation));
		annotation = &profile->annotations[profile->nr_annotations++];
		annotation_make(annotation, b, srcfiles, run->hits, run->nr);
		annotation->has_skid = has_skid(b, event);
	}
}

static void finish(struct builder *b)
{
	struct hit *hits = ereallocarray(NULL, b->entries.hash.nr, sizeof(*hits));
	const struct collector_options *options = b->options;
	u32 first = profile_main_event(b->profile);
	size_t nr_events = b->profile->nr_events, nr = 0;
	struct ranking *rankings;
	struct srcfiles srcfiles;
	const struct hit *hit;

	hash_for_each(&b->entries.hash, hit)
		hits[nr++] = *hit;
	sort(hits, nr, sizeof(*hits), by_address);
	rankings = rankings_new(nr_events, sizeof(struct run), options->top, options->by_events);
	/* A function that was inlined wherever it was sampled is shown in its callers. */
	if (!offer(b, rankings, hits, is_called))
		offer(b, rankings, hits, has_inlined);

	srcfiles_init(&srcfiles, &options->annotate->trees);
	for (size_t i = 0; i < nr_events; i++)
		annotate_event(b, rankings, (first + i) % nr_events, &srcfiles);
	srcfiles_free(&srcfiles);
	free(rankings);
	free(hits);
	if (b->entries.is_approximate)
		profile_note_forgotten(b->profile, b->type->key, b->type->title);
}

static void free_inexact(struct builder *b)
{
	hash_free(b->state);
}

const struct table_type annotations_table = {
	.key = "annotations",
	.title = "Annotated instructions",
	.purposes = FOR_ANNOTATE,
	.fields = FIELDS_OBJECT,
	.entry_size = sizeof(struct hit),
	.limit = COUNTS_LIMIT(19),
	.state_size = sizeof(struct hash),
	.init = init,
	.add_record = add_record,
	.add_group = add_group,
	.finish = finish,
	.free = free_inexact,
};
