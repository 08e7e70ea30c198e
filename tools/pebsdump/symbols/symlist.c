// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "symbols/symlist.h"

#define LINE_LIMIT	(NAME_LIMIT + 64)

/*
 * kallsyms has no sizes; a gap this wide is the end of the image or a module.
 */
#define KERNEL_GAP	(16 * SZ_1M)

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

static void close_gaps(struct symtab *tab)
{
	symtab_sort(tab);
	for (size_t i = 0; i < tab->nr; i++) {
		struct symbol *sym = &tab->symbols[i];

		if (sym->end - sym->start > KERNEL_GAP)
			sym->end = sym->start + 4 * SZ_1K;
	}
}

/*
 * Lines are "ADDRESS TYPE NAME", with "\t[MODULE]" after some.  Of several
 * names for one address the last wins, as in perf.
 */
void kallsyms_read(FILE *file, struct symtab *code, struct symtab *data,
		   struct anchor *anchor)
{
	char line[LINE_LIMIT];

	while (read_line(file, line)) {
		char *pos = line, *name, type;
		struct symtab *tab;
		u64 addr;

		/* Readers without privilege see every address as 0. */
		if (!take_hex(&pos, &addr) || !addr || !pos[0] || pos[1] != ' ')
			continue;
		type = pos[0];
		name = pos + 2;
		name[strcspn(name, " \t")] = '\0';
		if (!strcmp(name, anchor->name))
			anchor->addr = addr;
		tab = strchr("tTwW", type) ? code : data;
		if (*name && *name != '$' && strchr("tTwWdDbBrR", type))
			symtab_add(tab, addr, 0, name, tab->nr);
	}
	close_gaps(code);
	close_gaps(data);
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
	symtab_sort(code);
}
