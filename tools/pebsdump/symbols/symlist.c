// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "symbols/symlist.h"

#define LINE_LIMIT	(NAME_LIMIT + 64)

/* kallsyms has no sizes.  A gap wider than these is not all one symbol's. */
#define DATA_LIMIT	(16 * SZ_1M)
#define CODE_LIMIT	(256 * SZ_1K)
#define PAGE		(4 * SZ_1K)

/* Reads one line without its ending, and drops what does not fit. */
static bool read_line(FILE *file, char line[LINE_LIMIT])
{
	size_t len = 0;
	int c;

	while ((c = getc_unlocked(file)) != EOF && c != '\n')
		if (len < LINE_LIMIT - 1)
			line[len++] = c;
	if (len && line[len - 1] == '\r')
		len--;
	line[len] = '\0';
	return c != EOF || len;
}

/* Parse a hexadecimal number and the blanks that must follow it. */
static bool take_hex(char **pos, u64 *value)
{
	char *end;

	if (hex_digit(**pos) < 0)
		return false;
	*value = strtoull(*pos, &end, 16);
	*pos = end + strspn(end, " \t");
	return *pos != end;
}

/* The same for "[snd_pcm]" and "/lib/modules/6.1/snd-pcm.ko.xz". */
u64 module_key(const char *path)
{
	const char *name = strrchr(path, '/') ?: path;
	u64 key = 0;

	for (name += *name == '/' || *name == '['; *name && *name != ']' && *name != '.'; name++)
		key = hash_mix(key, *name == '-' ? '_' : *name);
	return key;
}

static struct kallsyms_module *get_module(struct kallsyms *list, const char *tag)
{
	struct kallsyms_module *module = hash_get(&list->modules, module_key(tag), 0);

	if (!module->number) {
		module->number = list->modules.nr;
		module->first = U64_MAX;
		snprintf(module->name, sizeof(module->name), "%.*s", (int)strcspn(tag + 1, "]/"),
			 tag + 1);
		if (starts_with(tag, "[bpf]") || starts_with(tag, "[__builtin__"))
			module->number |= MODULE_IS_GENERATED;
	}
	return module;
}

/* These say where something ends, and name nothing. */
static bool is_end_marker(const char *name)
{
	static const char *const markers[] = {
		"_etext", "_einittext", "_edata", "_end", "__bss_stop", "__brk_limit", "__init_end",
	};
	const char *suffix = name + strlen(name) - min_u64(strlen(name), strlen("_text_end"));

	for (size_t i = 0; i < ARRAY_SIZE(markers); i++)
		if (!strcmp(name, markers[i]))
			return true;
	return starts_with(name, "__stop__") || starts_with(name, "__end_") ||
	       !strcmp(suffix, "_text_end");
}

/* The linker's name for the start of a section says less than that of the variable there. */
static bool is_start_marker(const char *name)
{
	return starts_with(name, "__") && strstr(name, "_start");
}

struct entry {
	u64 addr;
	char *name;		/* NULL if it only ends the one before */
	u32 order, module;
	bool is_code, is_marker;
};

static int by_address(const void *pa, const void *pb)
{
	const struct entry *a = pa, *b = pb;

	return cmp_u64(a->addr, b->addr) ?: cmp_u64(a->is_marker, b->is_marker) ?:
	       cmp_u64(b->order, a->order);
}

/* Lines are "ADDRESS TYPE NAME", with "\t[MODULE]" after some. */
static bool parse_line(char *pos, struct kallsyms *list, struct anchor *anchor, struct entry *entry)
{
	struct kallsyms_module *module;
	char *name, *tag, type;

	/* Readers without privilege see every address as 0. */
	if (!take_hex(&pos, &entry->addr) || !entry->addr || !pos[0] || pos[1] != ' ')
		return false;
	type = pos[0];
	name = pos + 2;
	tag = strchr(name, '[');
	module = tag ? get_module(list, tag) : NULL;
	name[strcspn(name, " \t")] = '\0';
	if (!module && !strcmp(name, anchor->name))
		anchor->addr = entry->addr;
	/* Before Linux 6.15, per-CPU variables count from 0 and are absolute. */
	if (!*name || *name == '$' || !strchr("tTwWdDbBrRA", type))
		return false;

	entry->is_code = strchr("tTwW", type);
	entry->is_marker = !entry->is_code && is_start_marker(name);
	entry->module = module ? module->number : 0;
	entry->name = is_end_marker(name) ? NULL : estrdup(name);
	if (module && entry->is_code)
		module->first = min_u64(module->first, entry->addr);
	return true;
}

/* Nothing says where the last symbol of a module ends, but its page is the module's. */
static void add_entry(struct kallsyms *list, const struct entry *entry, const struct entry *next)
{
	u64 size = next ? next->addr - entry->addr : U64_MAX;
	struct symtab *tab;

	if (!next || next->module != entry->module ||
	    (entry->module && entry->is_code != next->is_code) ||
	    size > (entry->is_code ? CODE_LIMIT : DATA_LIMIT))
		size = min_u64(size, PAGE - entry->addr % PAGE);
	if (entry->module)
		tab = entry->is_code ? &list->module_code : &list->module_data;
	else
		tab = entry->is_code ? &list->code : &list->data;
	symtab_add(tab, entry->addr, size, entry->name, entry->module);
}

/* Of several names for one address the last wins, as in perf. */
void kallsyms_read(FILE *file, struct kallsyms *list, struct anchor *anchor)
{
	struct entry *entries = NULL;
	size_t nr = 0, room = 0, next = 0;
	char line[LINE_LIMIT];

	hash_init(&list->modules, sizeof(struct kallsyms_module));
	while (read_line(file, line)) {
		entries = egrow(entries, nr, &room, sizeof(*entries));
		entries[nr].order = nr;
		nr += parse_line(line, list, anchor, &entries[nr]);
	}
	sort(entries, nr, sizeof(*entries), by_address);
	for (size_t i = 0; i < nr; i++) {
		while (next < nr && entries[next].addr <= entries[i].addr)
			next++;
		if (entries[i].name)
			add_entry(list, &entries[i], next < nr ? &entries[next] : NULL);
		free(entries[i].name);
	}
	free(entries);
	symtab_sort(&list->code);
	symtab_sort(&list->data);
	symtab_sort(&list->module_code);
	symtab_sort(&list->module_data);
}

void kallsyms_free(struct kallsyms *list)
{
	symtab_free(&list->code);
	symtab_free(&list->data);
	symtab_free(&list->module_code);
	symtab_free(&list->module_data);
	hash_free(&list->modules);
}

/* Lines are "START SIZE NAME".  Code is recompiled in place: the last wins. */
void jit_map_read(FILE *file, struct symtab *code)
{
	char line[LINE_LIMIT];

	while (read_line(file, line)) {
		char *pos = line;
		u64 start, size;

		if (take_hex(&pos, &start) && take_hex(&pos, &size) && size &&
		    *pos)
			symtab_add(code, start, size, pos, code->nr);
	}
	symtab_sort_latest(code);
}
