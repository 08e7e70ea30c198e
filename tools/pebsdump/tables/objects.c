// SPDX-License-Identifier: GPL-2.0
/* Members of types, and allocation sites.  Each names the other where it can. */
#include "code/member.h"
#include "heap/site.h"
#include "tables/collector.h"

/* Boyer and Moore's vote: @choice has had at least @lead of the votes. */
struct majority {
	const void *choice;
	u64 id, lead;
};

struct member_entry {
	struct split split;
	const struct member *member;
	struct majority site;
};

struct site_entry {
	struct split split;
	const struct alloc_site *site;
	u64 min_size, max_size;
	struct majority type;
};

static void vote(struct majority *majority, const void *choice, u64 id)
{
	if (!majority->lead)
		*majority = (struct majority){ choice, id };
	majority->lead += majority->id == id ? 1 : -1;
}

/* The choice of nine samples in ten, or NULL. */
static const void *winner(const struct majority *majority, const struct counted *entry)
{
	return 10 * majority->lead >= 9 * entry->tally.samples ? majority->choice : NULL;
}

void objects_init(struct collector *c)
{
	counts_init(&c->objects.members, sizeof(struct member_entry), COUNTS_LIMIT(17));
	counts_init(&c->objects.sites, sizeof(struct site_entry), COUNTS_LIMIT(17));
}

void objects_add_member(struct collector *c, u32 event, const struct record *record,
			const struct tally *tally)
{
	const struct member *member = record->member;
	const struct alloc_site *site = record_site(record);
	struct member_entry *entry = counts_get(&c->objects.members, member->id,
						event_key(event, 0));

	entry->member = member;
	split_add(c, ROW_MEMBER, &entry->split, c->level, tally);
	c->profile->events[event].nr_typed++;
	if (site)
		vote(&entry->site, site, site->id);
	if (c->options.type)
		layout_add(c, event, member, tally);
}

void objects_add_site(struct collector *c, u32 event, const struct record *record,
		      const struct tally *tally)
{
	struct site_entry *entry = counts_get(&c->objects.sites, record->site->id,
					      event_key(event, 0));
	u64 size = record->value[FIELD_ALLOC_SIZE].n;

	entry->site = record->site;
	entry->min_size = min_u64(entry->min_size ?: size, size);
	entry->max_size = max_u64(entry->max_size, size);
	split_add(c, ROW_SITE, &entry->split, c->level, tally);
	c->profile->events[event].nr_allocated++;
	if (record_has(record, FIELD_TYPE))
		vote(&entry->type, record->member->type, record->member->type->id);
}

void row_set_member(struct names *names, struct row *row, const struct member *member)
{
	row->type = names_keep(names, &member->type->name);
	row->member = member->path.len ? names_keep(names, &member->path) : NULL;
}

static void describe_member(struct collector *c, const void *from, struct row *row)
{
	const struct member_entry *entry = from;
	const struct alloc_site *site = winner(&entry->site, &entry->split.counted);

	row_set_member(&c->profile->names, row, entry->member);
	row->offset = entry->member->offset;
	row->size = entry->member->size;
	row->symbol = site ? names_keep(&c->profile->names, site->symbol) : NULL;
	levels_describe(c, ROW_MEMBER, &entry->split, row);
	if (c->options.pictures)
		layout_add_listed(c, row, entry->member);
}

static void describe_site(struct collector *c, const void *from, struct row *row)
{
	const struct site_entry *entry = from;
	const struct type *type = winner(&entry->type, &entry->split.counted);
	struct names *names = &c->profile->names;

	row->symbol = names_keep(names, entry->site->symbol);
	row->file = names_keep(names, entry->site->file);
	row->line = entry->site->line;
	row->dso = names_keep(names, &entry->site->dso->path);
	row->address = entry->site->vaddr;
	row->size = entry->max_size;
	row->min_size = entry->min_size;
	row->type = type ? names_keep(names, &type->name) : NULL;
	levels_describe(c, ROW_SITE, &entry->split, row);
}

void objects_finish(struct collector *c)
{
	struct object_counts *objects = &c->objects;

	collector_add_rows(c, &c->profile->members, &objects->members.hash, describe_member);
	collector_add_rows(c, &c->profile->allocations, &objects->sites.hash, describe_site);
	if (objects->members.is_approximate || objects->sites.is_approximate)
		profile_add_note(c->profile, "members_note",
				 "Members and allocations are approximate: there were too many, so the coldest were forgotten along the way, and counts may be low.");
}

void objects_free(struct collector *c)
{
	hash_free(&c->objects.members.hash);
	hash_free(&c->objects.sites.hash);
}
