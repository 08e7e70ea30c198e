// SPDX-License-Identifier: GPL-2.0
/* The row of a shared line, and the accesses that go under it. */
#include <stdio.h>

#include "code/member.h"
#include "heap/site.h"
#include "tables/sharing.h"

/* Of one line, in a page.  A lock can have thousands. */
#define PAGE_ACCESSES	32

const struct column shared_line_columns[] = {
	{ "samples", "Samples", KIND_DEC },
	{ "kind", NULL, KIND_NAME },
	{ "sharing", "Sharing", KIND_NAME },
	{ "threads", "Threads", KIND_DEC },
	{ "writer", "Writer", KIND_DEC },
	{ "writer_byte", "at byte", KIND_DEC },
	{ "other", "Other", KIND_DEC },
	{ "other_byte", "at byte", KIND_DEC },
	{ "hitm", NULL, KIND_BOOL },
	{ "hitm_samples", "With HITM", KIND_DEC },
	{ "one_cpu", NULL, KIND_BOOL },
	{ "phys_addr", NULL, KIND_HEX },
	{ "alloc_symbol", "Allocated in", KIND_NAME },
	{ "pid", "PID", KIND_DEC },
	{ "address", "Address", KIND_HEX },
	{ "data_symbol", "Variable", KIND_NAME },
	{ "data_offset", "Offset", KIND_HEX },
	{ "mapping", "In", KIND_NAME },
	{ "folded_accesses", "Accesses not shown", KIND_DEC },
	{ "accesses", NULL, KIND_NAME },
	{}
};

static const struct column access_columns[] = {
	{ "samples", "Samples", KIND_DEC },
	{ "pid", NULL, KIND_DEC },
	{ "tid", "Thread", KIND_SIGNED },
	{ "byte", "Byte", KIND_DEC },
	{ "size", "Size", KIND_DEC },
	{ "op", "Op", KIND_NAME },
	{ "hitm", NULL, KIND_BOOL },
	{ "hitm_samples", "With HITM", KIND_DEC },
	{ "role", NULL, KIND_NAME },
	{ "type", "Type", KIND_NAME },
	{ "member", "Member", KIND_NAME },
	{ "symbol", NULL, KIND_NAME },
	{ "file", NULL, KIND_NAME },
	{ "line", NULL, KIND_DEC },
	{ "address", "Code at", KIND_HEX },
	{ "frames", "Source", KIND_NAME },
	{}
};

static const struct column frame_columns[] = {
	{ "symbol", NULL, KIND_NAME },
	{ "file", NULL, KIND_NAME },
	{ "line", NULL, KIND_DEC },
	{}
};

/* One thread, byte, operation and source line. */
struct shared_access {
	const struct use *use;
	u64 samples, nr_hitm;
	const struct name *type, *member;
	u64 address;			/* of code that has no name */
	const char *role;		/* of the two that the line's row names, or NULL */
	struct source_frame *frames;	/* at least one, from the innermost inlined one out */
	size_t nr_frames;
};

static struct shared_access describe_access(struct names *names, const struct use_entry *entry)
{
	const struct use *use = &entry->use;
	struct place place = { use->dso, use->symbol, use->vaddr };
	struct source_frame frames[MAX_SOURCE_FRAMES] = {};
	struct shared_access access = {
		use, entry->counted.tally.samples, entry->nr_hitm,
		.nr_frames = use->dso ? place_frames(&place, frames) : 1,
	};

	for (size_t i = 0; i < access.nr_frames; i++) {
		frames[i].function = names_keep(names, frames[i].function);
		frames[i].file = names_keep(names, frames[i].file);
	}
	access.frames = ememdup(frames, access.nr_frames * sizeof(*frames));
	if (!use->symbol && !frames->file)
		access.address = use->vaddr;
	if (use->member) {
		access.type = names_keep(names, &use->member->type->name);
		if (use->member->path.len)
			access.member = names_keep(names, &use->member->path);
	}
	return access;
}

static int by_names(const void *pa, const void *pb)
{
	const struct shared_access *a = pa, *b = pb;
	int order = cmp_u64(use_byte(a->use), use_byte(b->use)) ?:
		    cmp_u64(a->use->tid, b->use->tid) ?:
		    cmp_u64(a->use->is_store, b->use->is_store) ?:
		    cmp_u64(a->use->size, b->use->size) ?:
		    cmp_u64(a->use->writes, b->use->writes) ?: cmp_names(a->type, b->type) ?:
		    cmp_names(a->member, b->member) ?: cmp_u64(a->address, b->address) ?:
		    cmp_u64(a->nr_frames, b->nr_frames);

	for (size_t i = 0; !order && i < a->nr_frames; i++)
		order = cmp_names(a->frames[i].function, b->frames[i].function) ?:
			cmp_names(a->frames[i].file, b->frames[i].file) ?:
			cmp_u64(a->frames[i].line, b->frames[i].line);
	return order;
}

/* The instructions of one source line become one access.  Returns how many are left. */
static size_t merge_accesses(struct shared_access *list, size_t nr)
{
	struct shared_access *last = list;

	sort(list, nr, sizeof(*list), by_names);
	for (size_t i = 1; i < nr; i++) {
		if (by_names(last, &list[i])) {
			*++last = list[i];
			continue;
		}
		last->samples += list[i].samples;
		last->nr_hitm += list[i].nr_hitm;
		free(list[i].frames);
	}
	return last - list + 1;
}

/* The busiest access of a thread at a byte.  The line's row came from these, so there is one. */
static struct shared_access *find_party(struct shared_access *list, size_t nr,
					const struct use *use, bool must_write)
{
	struct shared_access *top = NULL;

	for (struct shared_access *access = list; access < list + nr; access++)
		if (access->use->tid == use->tid && use_byte(access->use) == use_byte(use) &&
		    (access->use->writes || !must_write) &&
		    (!top || access->samples > top->samples))
			top = access;
	return top;
}

static int most_telling_first(const void *pa, const void *pb)
{
	const struct shared_access *a = pa, *b = pb;

	return cmp_u64(!a->role, !b->role) ?: cmp_u64(b->samples, a->samples) ?: by_names(a, b);
}

/* Text gives the innermost first, as in "add (count.h:4) < main (app.c:31)". */
static void set_frames(struct table *table, const struct shared_access *access)
{
	struct table frames = { .columns = frame_columns };
	size_t length;
	char *summary;
	FILE *text = must(open_memstream(&summary, &length));

	for (size_t i = 0; i < access->nr_frames; i++) {
		const struct source_frame *frame = &access->frames[i];

		table_add_row(&frames);
		table_set_name(&frames, "symbol", frame->function);
		table_set_name(&frames, "file", frame->file);
		table_set_if(&frames, "line", frame->file, frame->line);
		fprintf(text, "%s%s", i ? " < " : "", frame->function ? frame->function->str : "?");
		if (frame->file)
			fprintf(text, " (%s:%u)", basename(frame->file->str), frame->line);
	}
	fclose(text);
	table_set_parts(table, "frames", &frames, must(summary));
	free(summary);
}

static void add_access(struct table *table, const struct shared_access *access)
{
	const struct use *use = access->use;

	table_add_row(table);
	table_set(table, "samples", access->samples);
	table_set_nonzero(table, "pid", use->pid == KERNEL_PID ? 0 : use->pid);
	table_set(table, "tid", use->tid);
	table_set(table, "byte", use_byte(use));
	table_set_if(table, "size", use->has_size, use->size);
	table_set_string(table, "op", use->is_store ? "store" : "load");
	table_set_if(table, "hitm", access->nr_hitm, true);
	table_set_nonzero(table, "hitm_samples", access->nr_hitm);
	table_set_string(table, "role", access->role);
	table_set_name(table, "type", access->type);
	table_set_name(table, "member", access->member);
	table_set_name(table, "symbol", access->frames[access->nr_frames - 1].function);
	table_set_name(table, "file", access->frames->file);
	table_set_if(table, "line", access->frames->file, access->frames->line);
	table_set_nonzero(table, "address", access->address);
	set_frames(table, access);
}

/* Sets the accesses of the last row, and returns the writer's. */
static const struct use *set_accesses(struct builder *b, const struct shared_line *line)
{
	struct shared_access *list = ereallocarray(NULL, line->nr_uses, sizeof(*list)), *writer;
	size_t nr, nr_shown = max_u64(b->options->top, builder_is_for(b, FOR_HTML) ?
						       PAGE_ACCESSES : 2);
	struct table accesses = { .title = "Accesses", .columns = access_columns };
	const struct use *written;

	for (size_t i = 0; i < line->nr_uses; i++)
		list[i] = describe_access(&b->profile->names, line->uses[i].entry);
	nr = merge_accesses(list, line->nr_uses);
	find_party(list, nr, line->main.other, false)->role = "other";
	writer = find_party(list, nr, line->main.writer, true);
	writer->role = "writer";
	written = writer->use;

	nr_shown = min_u64(nr_shown, nr);
	sort(list, nr, sizeof(*list), most_telling_first);
	sort(list, nr_shown, sizeof(*list), by_names);
	for (size_t i = 0; i < nr; i++) {
		if (i < nr_shown)
			add_access(&accesses, &list[i]);
		free(list[i].frames);
	}
	free(list);
	row_set_nonzero(b, "folded_accesses", nr - nr_shown);
	table_set_parts(&b->rows->cells, "accesses", &accesses, NULL);
	return written;
}

/* The line is named as its writer saw it. */
void sharing_add_row(struct builder *b, const struct shared_line *line)
{
	struct table *cells = &b->rows->cells;
	const struct use *written;

	builder_add_row(b, 0, NULL);
	written = set_accesses(b, line);
	row_set(b, "samples", line->samples);
	table_set_string(cells, "kind", line->is_true ? "true" : "false");
	table_set_string(cells, "sharing", line->is_on_one_cpu ? "on one CPU" :
					   line->is_true ? "true sharing" : "false sharing");
	row_set(b, "threads", line->nr_threads);
	row_set(b, "writer", line->main.writer->tid);
	row_set(b, "writer_byte", use_byte(line->main.writer));
	row_set(b, "other", line->main.other->tid);
	row_set(b, "other_byte", use_byte(line->main.other));
	row_set_if(b, "hitm", line->nr_hitm, true);
	row_set_nonzero(b, "hitm_samples", line->nr_hitm);
	row_set_if(b, "one_cpu", line->is_on_one_cpu, true);
	row_set_nonzero(b, "phys_addr", line->uses->phys_line << LINE_SHIFT);
	row_set_name(b, "alloc_symbol", written->site ? written->site->symbol : NULL);
	block_describe(b, written->addr - use_byte(written), written->pid, written->placement);
}
