// SPDX-License-Identifier: GPL-2.0
/*
 * Threads that find nearly all of some data on another node.  If each finds a part
 * of it there, the data is interleaved, which is the best that shared data can do.
 */
#include "advice/kind.h"
#include "records/access.h"
#include "tables/examples.h"
#include "tables/homes.h"
#include "tables/sharing.h"

/* Interleaving over eight nodes makes 87% remote. */
#define FAR_SHARE		0.9
#define MIN_THREAD_SAMPLES	10

static const char change_for_private[] =
	"Let each thread be the first to write the part that it uses, and pin it to that node.";
static const char change_for_shared[] =
	"Run the threads that use it on one node or, if they only read it, give each node a copy.";

static const struct column columns[] = {
	{ "tid", NULL, KIND_SIGNED },
	{ "remote_threads", NULL, KIND_DEC },
	{ "first_tid", NULL, KIND_SIGNED },
	{}
};

/* One piece of data, by its data_id(), and the threads that are far from it. */
struct exile {
	struct hash_key key;
	struct tally all, remote;	/* of what RAM served to those threads */
	u64 nr_threads;
	const struct home *worst;
	bool is_judged;
};

static u32 tid_of(const struct home *home)
{
	return home->counted.key.b;
}

static void add_home(struct hash *exiles, const struct home *home)
{
	struct exile *exile;

	if (home->remote.samples < MIN_THREAD_SAMPLES ||
	    home->remote.period < FAR_SHARE * home->counted.tally.period)
		return;
	exile = hash_get(exiles, home->counted.key.a, 0);
	tally_add(&exile->all, &home->counted.tally);
	tally_add(&exile->remote, &home->remote);
	if (!exile->nr_threads++ || (cmp_u64(home->remote.period, exile->worst->remote.period) ?:
				     cmp_u64(tid_of(exile->worst), tid_of(home))) > 0)
		exile->worst = home;
}

static int by_value(const void *a, const void *b)
{
	return cmp_u64(*(const u64 *)a, *(const u64 *)b);
}

/*
 * Do local and remote loads go to the same parts of the data?  Then, in the order
 * of their addresses, they alternate about as often as they would by chance.
 */
static bool is_shared(const struct adviser *a, u64 id)
{
	const struct builder *examples = &a->builders[TABLE_examples];
	u64 *loads = ereallocarray(NULL, examples_of(examples)->nr + 1, sizeof(*loads));
	size_t nr = 0, nr_remote = 0, nr_changes = 0;

	for_each_example(example, examples) {
		const struct subject *subject = &example->access.subject;
		unsigned int rank = access_level_rank(example->access.data_src);

		if (rank_level(rank) == LIBPEBS_LEVEL_RAM &&
		    data_id(subject->site, &subject->data) == id)
			loads[nr++] = subject->addr << 1 | rank_is_remote(rank);
	}
	sort(loads, nr, sizeof(*loads), by_value);
	for (size_t i = 0; i < nr; i++) {
		nr_remote += loads[i] & 1;
		nr_changes += i && (loads[i] ^ loads[i - 1]) & 1;
	}
	free(loads);
	return nr_changes >= MIN_THREAD_SAMPLES && nr_changes * nr > nr_remote * (nr - nr_remote);
}

static void say_first_store(struct prose *p, const struct adviser *a, const struct subject *first)
{
	const struct sharing *sharing = a->builders[TABLE_shared_lines].state;
	const struct name *file;
	u32 line;

	if (!first) {
		prose_add(p, sharing->uses.has_stores ? " No store to it was sampled." :
			  " \"pebsdump record sharing\" samples stores, and would show who that is.");
		return;
	}
	prose_add(p, " The first sampled store is by thread %d", (int)first->tid);
	if (first->symbol)
		prose_add(p, ", in %s", first->symbol->name.str);
	file = first->dso ? dso_user_line(first->dso, first->vaddr, &line) : NULL;
	if (file)
		prose_add(p, " (%s:%u)", basename(file->str), line);
	prose_add(p, ".");
}

static void give_advice(struct adviser *a, const struct exile *exile, const struct spot *spot)
{
	const struct subject *first = homes_first_store(&a->builders[TABLE_homes], exile->key.a);
	struct advice *advice = advice_add(a, &exile->remote);
	bool shared = is_shared(a, exile->key.a);
	struct prose p = {};

	advice_set_code(a, advice, spot);
	advice_set_data(a, advice, spot);
	advice->change = estrdup(shared ? change_for_shared : change_for_private);
	prose_add(&p, "Another node serves ");
	prose_percent(&p, exile->remote.period, exile->all.period);
	prose_add(&p, " of what thread %d", (int)tid_of(exile->worst));
	if (exile->nr_threads > 1)
		prose_add(&p, " and %llu more", exile->nr_threads - 1);
	prose_add(&p, " load%s of it from RAM.%s", exile->nr_threads > 1 ? "" : "s",
		  shared ? " Threads on that node use the same parts." : "");
	prose_add(&p, " Linux puts a page on the node of the thread that touches it first.");
	say_first_store(&p, a, first);
	advice->evidence = p.text;
	advice->details.columns = columns;
	table_add_row(&advice->details);
	table_set(&advice->details, "tid", (int)tid_of(exile->worst));
	table_set(&advice->details, "remote_threads", exile->nr_threads);
	table_set_if(&advice->details, "first_tid", first, first ? (int)first->tid : 0);
}

static void advise(struct adviser *a)
{
	const struct home *home;
	struct exile *exile;
	struct hash exiles;

	hash_init(&exiles, sizeof(*exile));
	hash_for_each(&a->builders[TABLE_homes].entries.hash, home)
		if (counted_event(&home->counted) == a->event)
			add_home(&exiles, home);
	for_each_spot(spot, a) {
		exile = hash_find(&exiles, data_id(spot->site, &spot->data), 0);
		if (!exile || placement_is_kernels(&spot->data) ||
		    !adviser_is_worthwhile(a, &exile->remote))
			continue;
		if (!exile->is_judged)
			give_advice(a, exile, spot);
		exile->is_judged = true;
	}
	hash_free(&exiles);
}

const struct advice_kind numa_advice = { "numa", FOR_REPORT, advise };
