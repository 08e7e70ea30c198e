// SPDX-License-Identifier: GPL-2.0
#include "tables/locations.h"

/* Past this much, a new instruction is known only by its function's name. */
#define BYTE_LIMIT	(32 * SZ_1M)

/* Keyed by an address and place_owner(), or else by 0 and a name of the profile's. */
struct known_location {
	struct hash_key key;
	struct location *location;
};

void locations_init(struct locations *locations, struct profile *profile, bool is_detailed)
{
	*locations = (struct locations){ profile, is_detailed };
	hash_init(&locations->known, sizeof(struct known_location));
}

static const struct name *name_of_place(struct names *names, const struct place *place)
{
	if (!place->dso)
		return names_add(names, "[unknown]");
	return names_keep(names, place->symbol ? &place->symbol->name : &place->dso->basename);
}

static struct location *add_location(struct locations *locations, const struct place *place,
				     size_t nr_frames)
{
	size_t size = sizeof(struct location) + nr_frames * sizeof(struct source_frame);
	struct location *location = ezalloc(size);
	struct profile *profile = locations->profile;

	location->index = profile->nr_locations;
	location->name = name_of_place(&profile->names, place);
	location->nr_frames = nr_frames;
	profile->locations = egrow(profile->locations, profile->nr_locations, &locations->room,
				   sizeof(location));
	profile->locations[profile->nr_locations++] = location;
	locations->bytes += size;
	return location;
}

static struct location *add_instruction(struct locations *locations, const struct place *place)
{
	const struct build_id *id = &place->dso->identity.id;
	struct source_frame frames[MAX_SOURCE_FRAMES];
	struct names *names = &locations->profile->names;
	struct location *location;
	char text[BUILD_ID_TEXT];

	location = add_location(locations, place, place_frames(place, frames));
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

static const struct location *get_function(struct locations *locations, const struct place *place)
{
	const struct name *name = name_of_place(&locations->profile->names, place);
	struct known_location *known = hash_get(&locations->known, 0, (uintptr_t)name);

	if (!known->location) {
		known->location = add_location(locations, place, 1);
		known->location->frames[0].function = name;
	}
	return known->location;
}

const struct location *locations_get(struct locations *locations, const struct place *place)
{
	struct known_location *known;

	if (!locations->is_detailed || !place->dso)
		return get_function(locations, place);
	known = hash_find(&locations->known, place->vaddr, place_owner(place));
	if (known)
		return known->location;
	if (locations->bytes > BYTE_LIMIT) {
		locations->is_full = true;
		return get_function(locations, place);
	}
	known = hash_insert(&locations->known, place->vaddr, place_owner(place));
	known->location = add_instruction(locations, place);
	return known->location;
}

void locations_finish(struct locations *locations)
{
	if (locations->is_full)
		profile_add_note(locations->profile, "locations_note",
				 "There were too many instructions, so those that came last have only their functions' names, without lines or inlined functions.");
}

void locations_free(struct locations *locations)
{
	hash_free(&locations->known);
}
