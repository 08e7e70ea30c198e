// SPDX-License-Identifier: GPL-2.0
/* The places in the code that stacks are made of.  The profile has each once. */
#include "tables/collector.h"

/* Past this much, a new instruction is known only by its function's name. */
#define BYTE_LIMIT	(32 * SZ_1M)

/* Keyed by an address and place_owner(), or else by 0 and a name of the profile's. */
struct known_location {
	struct hash_key key;
	struct location *location;
};

void locations_init(struct collector *c)
{
	hash_init(&c->locations.known, sizeof(struct known_location));
}

static const struct name *name_of_place(struct names *names, const struct place *place)
{
	if (!place->dso)
		return names_add(names, "[unknown]");
	return names_keep(names, place->symbol ? &place->symbol->name : &place->dso->basename);
}

static struct location *add_location(struct collector *c, const struct place *place,
				     size_t nr_frames)
{
	size_t size = sizeof(struct location) + nr_frames * sizeof(struct source_frame);
	struct location *location = ezalloc(size);
	struct profile *profile = c->profile;

	location->index = profile->nr_locations;
	location->name = name_of_place(&profile->names, place);
	location->nr_frames = nr_frames;
	profile->locations = egrow(profile->locations, profile->nr_locations, &c->locations.room,
				   sizeof(location));
	profile->locations[profile->nr_locations++] = location;
	c->locations.bytes += size;
	return location;
}

static struct location *add_instruction(struct collector *c, const struct place *place)
{
	const struct build_id *id = &place->dso->identity.id;
	struct source_frame frames[MAX_SOURCE_FRAMES];
	struct names *names = &c->profile->names;
	struct location *location;
	char text[BUILD_ID_TEXT];

	location = add_location(c, place, place_frames(place, frames));
	location->address = place->vaddr;
	location->dso = names_keep(names, &place->dso->path);
	if (!id->size && place->dso->image)
		id = &place->dso->image->file.id;
	location->build_id = id->size ? names_add(names, build_id_text(id, text)) : NULL;
	for (u32 i = 0; i < location->nr_frames; i++)
		location->frames[i] = (struct source_frame){
			names_keep(names, frames[i].function), names_keep(names, frames[i].file),
			frames[i].line
		};
	return location;
}

static const struct location *get_function(struct collector *c, const struct place *place)
{
	const struct name *name = name_of_place(&c->profile->names, place);
	struct known_location *known = hash_get(&c->locations.known, 0, (uintptr_t)name);

	if (!known->location) {
		known->location = add_location(c, place, 1);
		known->location->frames[0].function = name;
	}
	return known->location;
}

const struct location *locations_get(struct collector *c, const struct place *place)
{
	struct known_locations *locations = &c->locations;
	struct known_location *known;

	if (!c->options.detailed_stacks || !place->dso)
		return get_function(c, place);
	known = hash_find(&locations->known, place->vaddr, place_owner(place));
	if (known)
		return known->location;
	if (locations->bytes > BYTE_LIMIT) {
		locations->is_full = true;
		return get_function(c, place);
	}
	known = hash_insert(&locations->known, place->vaddr, place_owner(place));
	known->location = add_instruction(c, place);
	return known->location;
}

void locations_finish(struct collector *c)
{
	if (c->locations.is_full)
		profile_add_note(c->profile, "locations_note",
				 "There were too many instructions, so those that came last have only their functions' names, without lines or inlined functions.");
}

void locations_free(struct collector *c)
{
	hash_free(&c->locations.known);
}
