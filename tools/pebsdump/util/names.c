// SPDX-License-Identifier: GPL-2.0
#include "util/names.h"

struct pooled {
	struct hash_key key;	/* a hash of the text, and a count of those that share it */
	struct name *name;
};

void names_init(struct names *names)
{
	hash_init(&names->table, sizeof(struct pooled));
}

void names_free(struct names *names)
{
	struct pooled *entry;

	hash_for_each(&names->table, entry)
		free(entry->name);
	hash_free(&names->table);
}

static const struct name *intern(struct names *names, const char *str, size_t len)
{
	u64 hash = hash_bytes(str, len);

	for (u64 nr = 0;; nr++) {
		struct pooled *entry = hash_get(&names->table, hash, nr);

		if (!entry->name)
			entry->name = name_copy(str, len);
		if (entry->name->len == len && !memcmp(entry->name->str, str, len))
			return entry->name;
	}
}

const struct name *names_add(struct names *names, const char *str)
{
	return str ? intern(names, str, min_u64(strlen(str), NAME_LIMIT)) : NULL;
}

const struct name *names_keep(struct names *names, const struct name *name)
{
	return name ? intern(names, name->str, name->len) : NULL;
}
