// SPDX-License-Identifier: GPL-2.0
#include "output/advice.h"
#include "output/fit.h"
#include "util/prose.h"

/* A function with a longer name is shown without its template arguments. */
#define LONG_NAME	60

static void put_share(struct prose *p, const struct profile *profile, u32 event, double weight)
{
	const struct tally *total = &profile->events[event].total;

	prose_percent(p, weight, tally_weight(total, profile->by_events));
	prose_add(p, " of the sampled %s",
		  total->cycles && !profile->by_events ? "cycles" : "events");
}

static void put_place(struct prose *p, const struct name *symbol, const struct name *file, u32 line)
{
	char *name = estrdup(symbol ? symbol->str : "code that has no name");

	if (strlen(name) > LONG_NAME)
		*fit_templates(name, name + strlen(name)) = '\0';
	prose_add(p, "%s", name);
	free(name);
	if (file)
		prose_add(p, " (%s:%u)", basename(file->str), line);
}

char *advice_share_words(const struct profile *profile, const struct advice *advice)
{
	struct prose p = {};

	put_share(&p, profile, advice->event, advice->weight);
	return p.text;
}

char *advice_data_words(const struct advice *advice)
{
	struct prose p = {};

	if (advice->type)
		prose_add(&p, "%s", advice->type->str);
	if (advice->type && advice->member)
		prose_add(&p, ".%s", advice->member->str);
	if (advice->data_symbol)
		prose_add(&p, "%sthe variable %s", p.len ? ", in " : "", advice->data_symbol->str);
	if (advice->mapping)
		prose_add(&p, "%sthe mapping %s", p.len ? ", in " : "", advice->mapping->str);
	if (advice->alloc_symbol || advice->alloc_file) {
		prose_add(&p, "%s in ", p.len ? ", allocated" : "what is allocated");
		put_place(&p, advice->alloc_symbol, advice->alloc_file, advice->alloc_line);
	}
	return p.text;
}

char *advice_code_words(const struct advice *advice)
{
	struct prose p = {};

	if (advice->symbol || advice->file)
		put_place(&p, advice->symbol, advice->file, advice->line);
	return p.text;
}

char *costliest_sentence(const struct profile *profile, const struct costliest *costliest)
{
	const struct rows *rows = &profile->tables[costliest->table];
	const struct table *cells = &rows->cells;
	size_t row = costliest->row - rows->list;
	struct prose p = {};

	prose_add(&p, "The costliest data is ");
	if (costliest->table == TABLE_types) {
		prose_add(&p, "of the type %s", table_name(cells, row, "type")->str);
	} else if (costliest->table == TABLE_allocations) {
		prose_add(&p, "allocated in ");
		put_place(&p, table_name(cells, row, "alloc_symbol"),
			  table_name(cells, row, "alloc_file"),
			  table_number(cells, row, "alloc_line"));
	} else if (table_name(cells, row, "data_symbol")) {
		prose_add(&p, "the variable %s", table_name(cells, row, "data_symbol")->str);
	} else {
		prose_add(&p, "in the mapping %s", table_name(cells, row, "mapping")->str);
	}
	prose_add(&p, ", with ");
	put_share(&p, profile, costliest->row->event,
		  tally_weight(&costliest->row->tally, profile->by_events));
	prose_add(&p, ".");
	return p.text;
}

bool listing_next(const char **rest, struct name *line)
{
	size_t len = *rest ? strcspn(*rest, "\n") : 0;

	if (!*rest || !**rest)
		return false;
	*line = name_bounded(*rest, len);
	*rest += len + ((*rest)[len] == '\n');
	return true;
}

size_t listing_take_tabs(struct name *line)
{
	size_t tabs = min_u64(strspn(line->str, "\t"), line->len);

	*line = name_bounded(line->str + tabs, line->len - tabs);
	return tabs;
}
