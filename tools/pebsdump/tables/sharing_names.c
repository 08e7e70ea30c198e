// SPDX-License-Identifier: GPL-2.0
/* Naming a shared line, and each access to it. */
#include "heap/site.h"
#include "tables/sharing.h"

/* Of one line, in a page.  A lock can have thousands. */
#define PAGE_ACCESSES	32

static struct shared_access describe_access(struct names *names, const struct use_entry *entry)
{
	const struct use *use = &entry->use;
	struct place place = { use->dso, use->symbol, use->vaddr };
	struct source_frame frames[MAX_SOURCE_FRAMES] = {};
	struct shared_access access = {
		.row = { .pid = use->pid == KERNEL_PID ? 0 : use->pid, .tid = use->tid,
			 .tally = entry->counted.tally, .offset = use_byte(use) },
		.is_store = use->is_store,
		.hitm = use->hitm,
		.nr_frames = use->dso ? place_frames(&place, frames) : 1,
	};

	for (size_t i = 0; i < access.nr_frames; i++) {
		frames[i].function = names_keep(names, frames[i].function);
		frames[i].file = names_keep(names, frames[i].file);
	}
	access.frames = ememdup(frames, access.nr_frames * sizeof(*frames));
	/* Code without a name is told apart by its address. */
	if (!use->symbol && !frames->file)
		access.row.address = use->vaddr;
	if (use->member)
		row_set_member(names, &access.row, use->member);
	return access;
}

static int cmp_names(const struct name *a, const struct name *b)
{
	return strcmp(a ? a->str : "", b ? b->str : "");
}

static int by_names(const void *pa, const void *pb)
{
	const struct shared_access *a = pa, *b = pb;
	int order = cmp_u64(a->row.offset, b->row.offset) ?: cmp_u64(a->row.tid, b->row.tid) ?:
		    cmp_u64(a->is_store, b->is_store) ?: cmp_names(a->row.type, b->row.type) ?:
		    cmp_names(a->row.member, b->row.member) ?:
		    cmp_u64(a->row.address, b->row.address) ?: cmp_u64(a->nr_frames, b->nr_frames);

	for (size_t i = 0; !order && i < a->nr_frames; i++)
		order = cmp_names(a->frames[i].function, b->frames[i].function) ?:
			cmp_names(a->frames[i].file, b->frames[i].file) ?:
			cmp_u64(a->frames[i].line, b->frames[i].line);
	return order;
}

/* The instructions of one source line become one access. */
static void list_accesses(struct names *names, const struct line_use *uses, size_t nr,
			  struct shared_line *line)
{
	struct shared_access *list = ereallocarray(NULL, nr, sizeof(*list)), *last = list;

	for (size_t i = 0; i < nr; i++)
		list[i] = describe_access(names, uses[i].entry);
	sort(list, nr, sizeof(*list), by_names);
	for (size_t i = 1; i < nr; i++) {
		if (by_names(last, &list[i])) {
			*++last = list[i];
			continue;
		}
		tally_add(&last->row.tally, &list[i].row.tally);
		last->hitm |= list[i].hitm;
		free(list[i].frames);
	}
	line->accesses = list;
	line->nr_accesses = last - list + 1;
}

static int busiest_first(const void *pa, const void *pb)
{
	const struct shared_access *a = pa, *b = pb;

	return cmp_u64(b->row.tally.samples, a->row.tally.samples) ?: by_names(a, b);
}

static void fold_accesses(struct shared_line *line)
{
	sort(line->accesses, line->nr_accesses, sizeof(*line->accesses), busiest_first);
	for (; line->nr_accesses > PAGE_ACCESSES; line->nr_folded++)
		free(line->accesses[--line->nr_accesses].frames);
	sort(line->accesses, line->nr_accesses, sizeof(*line->accesses), by_names);
}

/* The line is named as its writer saw it. */
void sharing_describe(struct collector *c, const struct line_use *uses, size_t nr,
		      struct shared_line *line)
{
	for (size_t i = 0; i < nr; i++) {
		const struct use *use = &uses[i].entry->use;
		struct block block = { .placement = use->placement };

		tally_add(&line->row.tally, &uses[i].entry->counted.tally);
		line->hitm |= use->hitm;
		if (use->tid != line->writer || use_byte(use) != line->writer_byte || !use->writes)
			continue;
		block.counted.key = (struct hash_key){ use->addr - use_byte(use), use->pid };
		block_describe(c, &block, &line->row);
		line->site = use->site ? names_keep(&c->profile->names, use->site->symbol) : NULL;
	}
	line->phys_addr = uses->phys_line << LINE_SHIFT;
	list_accesses(&c->profile->names, uses, nr, line);
	if (c->options.pictures && c->options.top != TOP_ALL)
		fold_accesses(line);
}
