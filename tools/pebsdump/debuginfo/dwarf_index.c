// SPDX-License-Identifier: GPL-2.0
/*
 * Finding DIEs by address and by name.  Most of a large program is never sampled,
 * so a unit is indexed when an address in it is first asked about, and a search
 * of all the units stops as soon as it has its answer.
 */
#include <endian.h>

#include "debuginfo/die.h"

/*
 * How much of a unit is searched.  Most of its DIEs are inside functions, or in C++
 * inside classes, and few of those are of a function or a static variable.
 */
enum depth { NOT_SEARCHED, TOP_LEVEL, IN_FUNCTIONS, IN_CLASSES };

struct unit_functions {
	struct hash_key key;	/* where the unit is */
	struct extents extents;
	enum depth depth;
};

struct known_variable {
	struct hash_key key;	/* its address */
	debug_ref type;
};

struct definition {
	struct hash_key key;	/* of its qualified name */
	Dwarf_Die die;
	bool is_ambiguous;
};

static void extents_add(struct extents *extents, u64 start, u64 end, const Dwarf_Die *die)
{
	extents->list = egrow(extents->list, extents->nr, &extents->room, sizeof(*extents->list));
	extents->list[extents->nr++] = (struct extent){ start, end, *die };
}

static void add_extents(struct extents *extents, Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t pos = 0;

	while ((pos = dwarf_ranges(die, pos, &base, &start, &end)) > 0) {
		/* The linker moves the functions that it discards to 0. */
		if (start && start < end)
			extents_add(extents, start, end, die);
	}
}

static int by_start(const void *a, const void *b)
{
	return cmp_u64(((const struct extent *)a)->start, ((const struct extent *)b)->start);
}

/* The first of those that start at or after @pc. */
static struct extent *extents_from(const struct extents *extents, u64 pc)
{
	size_t low = 0, high = extents->nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (extents->list[middle].start < pc)
			low = middle + 1;
		else
			high = middle;
	}
	return extents->list + low;
}

#define for_each_extent_at(extent, extents, pc)						\
	for (extent = (extents)->nr ? extents_from(extents, pc) : NULL;			\
	     extent && extent < (extents)->list + (extents)->nr && extent->start == (pc); extent++)

static Dwarf_Die *find_extent(const struct extents *extents, u64 pc)
{
	struct extent *after = extents->nr ? extents_from(extents, pc + 1) : NULL;

	return after != extents->list && after && pc < after[-1].end ? &after[-1].die : NULL;
}

static bool next_unit(struct dwarf_info *d, struct scan *scan, Dwarf_Die *unit)
{
	scan->is_done = scan->is_done ||
			dwarf_get_units(d->dwarf, scan->cu, &scan->cu, NULL, NULL, unit, NULL);
	return !scan->is_done;
}

/* Clang writes no .debug_aranges, which libdw's own index of units depends on. */
void index_init(struct dwarf_info *d)
{
	Elf *elf = d->info.dso->image->file.elf;
	struct scan scan = {};
	Dwarf_Die unit;

	hash_init(&d->functions, sizeof(struct unit_functions));
	hash_init(&d->variables, sizeof(struct known_variable));
	hash_init(&d->definitions, sizeof(struct definition));
	hash_init(&d->typedefs, sizeof(struct hash_key));
	d->is_from_gold = elffile_has_section(elf, ".note.gnu.gold-version");
	while (d->dwarf && next_unit(d, &scan, &unit))
		add_extents(&d->units, &unit);
	sort(d->units.list, d->units.nr, sizeof(struct extent), by_start);
}

void index_free(struct dwarf_info *d)
{
	struct unit_functions *functions;

	hash_for_each(&d->functions, functions)
		free(functions->extents.list);
	hash_free(&d->functions);
	hash_free(&d->variables);
	hash_free(&d->definitions);
	hash_free(&d->typedefs);
	free(d->units.list);
	free(d->mentions.list);
}

Dwarf_Die *index_unit(struct dwarf_info *d, u64 pc)
{
	return find_extent(&d->units, pc);
}

/* With -gsplit-dwarf, all of a unit but its lines is in a .dwo file. */
static Dwarf_Die unit_contents(struct dwarf_info *d, Dwarf_Die *unit)
{
	Dwarf_Die contents = {};
	u8 type = 0;

	dwarf_cu_info(unit->cu, NULL, &type, NULL, &contents, NULL, NULL, NULL);
	if (type != DW_UT_skeleton)
		return *unit;
	if (contents.addr &&
	    !elffile_has_endless_string(dwarf_getelf(dwarf_cu_getdwarf(contents.cu))))
		return contents;
	if (!d->lacks_split_unit)
		dsos_warn(d->info.dso->dsos,
			  "cannot read %s, the split DWARF of %s, so types and inlined functions are missing; keep the .dwo files, as libdw reads a .dwp only from 0.191",
			  die_string(unit, DW_AT_dwo_name) ?:
			  die_string(unit, DW_AT_GNU_dwo_name) ?: "a .dwo file",
			  d->info.dso->path.str);
	d->lacks_split_unit = true;
	return *unit;
}

static void add_variable(struct dwarf_info *d, Dwarf_Die *die)
{
	Dwarf_Attribute attr, indexed;
	struct known_variable *known;
	Dwarf_Addr addr;
	Dwarf_Op *op;
	size_t nr;

	if (!die_location(die, DW_AT_location, &attr) || attr.form != DW_FORM_exprloc ||
	    dwarf_getlocation(&attr, &op, &nr) || nr != 1)
		return;
	addr = op->number;
	if (op->atom != DW_OP_addr &&
	    ((op->atom != DW_OP_addrx && op->atom != DW_OP_GNU_addr_index) ||
	     dwarf_getlocation_attr(&attr, op, &indexed) || dwarf_formaddr(&indexed, &addr)))
		return;
	known = hash_get(&d->variables, addr, 0);
	known->type = known->type ?: die_type(die);
}

/* Functions and static variables can be in namespaces, in classes, and in other functions. */
static void index_scope(struct dwarf_info *d, struct extents *functions, Dwarf_Die *scope,
			bool in_functions, bool in_classes, unsigned int depth)
{
	Dwarf_Die die;

	if (depth == DEPTH_LIMIT)
		return;
	for_each_child(&die, scope) {
		switch (dwarf_tag(&die)) {
		case DW_TAG_variable:
			add_variable(d, &die);
			break;
		case DW_TAG_subprogram:
			if (dwarf_hasattr(&die, DW_AT_low_pc) || dwarf_hasattr(&die, DW_AT_ranges))
				add_extents(functions, &die);
			if (in_functions && (in_classes || !dwarf_hasattr(&die, DW_AT_declaration)))
				index_scope(d, functions, &die, true, true, depth + 1);
			break;
		case DW_TAG_class_type:
		case DW_TAG_structure_type:
		case DW_TAG_union_type:
			if (in_classes)
				index_scope(d, functions, &die, in_functions, true, depth + 1);
			break;
		case DW_TAG_lexical_block:
		case DW_TAG_namespace:
		case DW_TAG_module:
			index_scope(d, functions, &die, in_functions, in_classes, depth + 1);
		}
	}
}

static const struct extents *functions_of(struct dwarf_info *d, Dwarf_Die *unit, enum depth depth)
{
	struct unit_functions *functions = hash_get(&d->functions, die_ref(unit), 0);
	Dwarf_Die contents;
	bool in_classes;

	if (functions->depth >= depth)
		return &functions->extents;
	contents = unit_contents(d, unit);
	in_classes = depth == IN_CLASSES || !die_is_cxx(&contents);
	functions->depth = depth == IN_FUNCTIONS && in_classes ? IN_CLASSES : depth;
	functions->extents.nr = 0;
	index_scope(d, &functions->extents, &contents, depth >= IN_FUNCTIONS, in_classes, 0);
	sort(functions->extents.list, functions->extents.nr, sizeof(struct extent), by_start);
	return &functions->extents;
}

/* The result is valid until the next call. */
Dwarf_Die *index_function(struct dwarf_info *d, u64 pc)
{
	Dwarf_Die *unit = index_unit(d, pc), *found = NULL;

	for (enum depth depth = TOP_LEVEL; unit && !found && depth <= IN_CLASSES; depth++)
		found = find_extent(functions_of(d, unit, depth), pc);
	return found;
}

/* Many units can describe one inline function of C++. */
static bool is_same_function(Dwarf_Die *a, Dwarf_Die *b)
{
	const char *name = die_string(a, DW_AT_linkage_name);

	return a->addr == b->addr ||
	       (name && !strcmp(name, die_string(b, DW_AT_linkage_name) ?: ""));
}

/*
 * Do other functions have the code of @function?  Most linkers show that in the
 * symbols.  gold drops those of static functions, but leaves their DIEs in place.
 */
bool index_is_folded(struct dwarf_info *d, Dwarf_Die *function)
{
	Dwarf_Addr base, start, end;
	struct extent *unit, *other;

	if (!d->is_from_gold || dwarf_ranges(function, 0, &base, &start, &end) <= 0)
		return false;
	for_each_extent_at(unit, &d->units, start) {
		const struct extents *functions = functions_of(d, &unit->die, IN_FUNCTIONS);

		for_each_extent_at(other, functions, start)
			if (!is_same_function(function, &other->die))
				return true;
	}
	return false;
}

/*
 * A variable's location is most often an expression of nine bytes: DW_OP_addr and
 * the address.  To look for those among the raw bytes is far quicker than
 * to parse every unit, and a false match costs only the parsing of its unit.
 * Returns false if the file is of a kind that spells them in another way.
 */
static bool find_mentions(struct dwarf_info *d)
{
	const struct dso_image *image = d->info.dso->image;
	Elf *elf = dwarf_getelf(d->dwarf);
	GElf_Shdr shdr;
	Elf_Data *data = elf_getdata(elffile_section(elf, ".debug_info", &shdr), NULL);
	const u8 start[] = { 1 + sizeof(u64), DW_OP_addr };
	Dwarf_Die inside, unit;

	if (!data || !data->d_buf || !elffile_is_x86_64(elf))
		return false;
	for (u8 *p = data->d_buf, *end = p + data->d_size; end - p > start[0]; p++) {
		u64 addr;

		if (likely(memcmp(p, start, sizeof(start))))
			continue;
		addr = le64toh(load64(p + sizeof(start), false));
		if (addr && addr >= image->vaddr_start && addr < image->vaddr_end &&
		    dwarf_offdie(d->dwarf, p - (u8 *)data->d_buf, &inside) &&
		    dwarf_diecu(&inside, &unit, NULL, NULL))
			extents_add(&d->mentions, addr, addr + 1, &unit);
	}
	sort(d->mentions.list, d->mentions.nr, sizeof(struct extent), by_start);
	return true;
}

/* Such a unit has its addresses in a table, in another section. */
static bool hides_addresses(Dwarf_Die *unit)
{
	return dwarf_hasattr(unit, DW_AT_addr_base) || dwarf_hasattr(unit, DW_AT_GNU_addr_base);
}

debug_ref index_variable(struct debuginfo *info, u64 vaddr)
{
	struct dwarf_info *d = to_dwarf(info);
	const struct known_variable *known = hash_find(&d->variables, vaddr, 0);
	struct extent *mention;
	Dwarf_Die unit;

	if (!known && !d->has_sought_mentions) {
		d->has_sought_mentions = true;
		d->has_mentions = find_mentions(d);
	}
	for (enum depth depth = TOP_LEVEL; depth <= IN_FUNCTIONS; depth++)
		for_each_extent_at(mention, &d->mentions, vaddr)
			if (!hash_find(&d->variables, vaddr, 0))
				functions_of(d, &mention->die, depth);
	while (!(known = hash_find(&d->variables, vaddr, 0)) &&
	       next_unit(d, &d->variable_scan, &unit))
		if (!d->has_mentions || hides_addresses(&unit))
			functions_of(d, &unit, IN_FUNCTIONS);
	return known ? known->type : 0;
}

/* Copies of one definition come from one line of the source. */
static bool same_definition(Dwarf_Die *a, Dwarf_Die *b)
{
	int line_a = 0, line_b = 0;

	dwarf_decl_line(a, &line_a);
	dwarf_decl_line(b, &line_b);
	return line_a == line_b && dwarf_bytesize(a) == dwarf_bytesize(b);
}

/* A name hashes the same whole or in pieces, so qualified names need not be spelled. */
static u64 hash_more(u64 hash, const char *text)
{
	while (*text)
		hash = hash * 0x100000001b3ULL + (u8)*text++;
	return hash;
}

static void index_definitions(struct dwarf_info *d, Dwarf_Die *scope, u64 prefix,
			      unsigned int depth)
{
	struct definition *definition;
	Dwarf_Die die;

	for_each_child(&die, scope) {
		bool is_namespace = dwarf_tag(&die) == DW_TAG_namespace;
		const char *name;

		if (!is_namespace &&
		    (!die_is_compound(&die) || dwarf_hasattr(&die, DW_AT_declaration)))
			continue;
		name = dwarf_diename(&die);
		if (name && !is_namespace) {
			definition = hash_get(&d->definitions, hash_more(prefix, name), 0);
			if (!definition->die.addr)
				definition->die = die;
			definition->is_ambiguous |= !same_definition(&definition->die, &die);
		} else if (name && depth < DEPTH_LIMIT) {
			index_definitions(d, &die, hash_more(hash_more(prefix, name), "::"),
					  depth + 1);
		}
	}
}

/*
 * The definition of a struct that some unit only declares.  C++ allows just one
 * for each name.  In C, every unit has to be read to know that there is no other.
 */
bool index_definition(struct dwarf_info *d, const char *name, bool is_cxx, Dwarf_Die *die)
{
	const struct definition *definition;
	u64 hash = hash_more(0, name);
	Dwarf_Die unit;

	while (!(is_cxx && hash_find(&d->definitions, hash, 0)) &&
	       next_unit(d, &d->definition_scan, &unit)) {
		unit = unit_contents(d, &unit);
		index_definitions(d, &unit, 0, 0);
	}
	definition = hash_find(&d->definitions, hash, 0);
	if (!definition || definition->is_ambiguous)
		return false;
	*die = definition->die;
	return true;
}

static u64 typedef_key(const char *type_name)
{
	return hash_string(type_name) >> 1 | 1;
}

static void index_typedefs(struct dwarf_info *d, Dwarf_Die *scope, const char *wanted,
			   unsigned int depth)
{
	Dwarf_Die die;

	for_each_child(&die, scope) {
		int tag = dwarf_tag(&die);
		char *name, *meaning;

		if (depth < DEPTH_LIMIT && (tag == DW_TAG_namespace || die_is_compound(&die)))
			index_typedefs(d, &die, wanted, depth + 1);
		if (tag != DW_TAG_typedef || !name_ends_with(wanted, dwarf_diename(&die) ?: ""))
			continue;
		name = die_qualified_name(d, &die, NULL);
		meaning = die_type_name(d, &die);
		if (name_ends_with(name, wanted))
			hash_get(&d->typedefs, hash_string(wanted), typedef_key(meaning));
		free(meaning);
		free(name);
	}
}

/* The table has a key for each name that was looked for, and one for each of its meanings. */
bool index_has_typedef(struct debuginfo *info, const struct type *type, const char *name)
{
	struct dwarf_info *d = to_dwarf(info);
	u64 hash = hash_string(name);
	struct scan scan = {};
	Dwarf_Die unit;

	if (!hash_find(&d->typedefs, hash, 0)) {
		hash_insert(&d->typedefs, hash, 0);
		while (next_unit(d, &scan, &unit)) {
			unit = unit_contents(d, &unit);
			index_typedefs(d, &unit, name, 0);
		}
	}
	return hash_find(&d->typedefs, hash, typedef_key(type->name.str));
}
