// SPDX-License-Identifier: GPL-2.0
/*
 * The best order is too costly to search for.  So a few are built greedily, each
 * in its own style, and the one whose footprints take the fewest lines wins.
 */
#include <stdlib.h>

#include "advice/packer.h"

#define MAX_RANKED	31	/* footprints that bear on the order */
#define MALLOC_ALIGN	16

enum style {
	BY_USE		= BIT(0),	/* what is used together goes together */
	TIGHT		= BIT(1),	/* cold members are packed, not left in their order */
	WHOLE_LINES	= BIT(2),	/* cold members keep a group from straddling two lines */
	HOT_LAST	= BIT(3),	/* for the sake of a hot array that must stay last */
};

/* Members that move as one: a run of bit-fields, or any other by itself. */
struct unit {
	size_t first, nr;
	u32 party, rank;	/* a higher rank goes first, and 0 is cold */
	bool is_placed;
};

struct packer {
	struct arrangement result;
	struct unit *units;
	size_t nr_units;
	u32 party;		/* that is being placed */
	u32 due_align;		/* for the next member */
};

static u64 round_up(u64 n, u64 multiple)
{
	return (n + multiple - 1) / multiple * multiple;
}

/* The System V rules: a bit-field moves on only if it would straddle a unit of its type. */
static u64 first_bit_after(u64 bit, const struct data_member *member, u32 asked_align)
{
	u64 unit = 8ULL * member->align;

	bit = round_up(bit, 8ULL * asked_align ?: 1);
	return member->width && bit % unit + member->width <= 8 * member->type->size ?
	       bit : round_up(bit, unit);
}

static u64 bits_of(const struct data_member *member)
{
	return member->width ?: 8 * member->type->size;
}

static struct arrangement arrangement_new(const struct declaration *declaration)
{
	return (struct arrangement){
		.declaration = declaration,
		.places = ereallocarray(NULL, declaration->nr_members, sizeof(struct member_place)),
		.end_bit = 8 * declaration->start,
		.align = declaration->least_align,
	};
}

static void append(struct arrangement *to, const struct data_member *member, u32 asked_align)
{
	struct member_place *place = &to->places[to->nr++];

	asked_align = max_u64(asked_align, member->asked_align);
	*place = (struct member_place){
		member, first_bit_after(to->end_bit, member, asked_align), asked_align
	};
	to->end_bit = place->first_bit + bits_of(member);
	to->align = max_u64(to->align, max_u64(member->align, asked_align));
	to->size = round_up(to->end_bit, 8ULL * to->align) / 8;
}

void arrangement_free(struct arrangement *arrangement)
{
	free(arrangement->places);
}

struct arrangement arrange_as_declared(const struct declaration *declaration)
{
	struct arrangement result = arrangement_new(declaration);

	for (size_t i = 0; i < declaration->nr_members; i++)
		append(&result, &declaration->members[i], 0);
	return result;
}

/* It does not for a packed struct, or one with unnamed bit-fields, which DWARF leaves out. */
bool packer_understands(const struct declaration *declaration)
{
	struct arrangement ours = arrange_as_declared(declaration);
	bool agrees = ours.size && ours.size == declaration->type->size;

	for (size_t i = 0; i < ours.nr; i++)
		agrees &= ours.places[i].first_bit == declaration->members[i].first_bit;
	arrangement_free(&ours);
	return agrees;
}

struct line_count {
	u64 nr, next;	/* the line after the last that was counted */
};

static void count_pieces(struct line_count *count, const struct footprint *footprint,
			 size_t member, u64 start)
{
	for (size_t i = 0; i < footprint->nr_pieces; i++) {
		const struct footprint_piece *piece = &footprint->pieces[i];
		u64 first = max_u64((start + piece->offset) / CACHE_LINE, count->next);
		u64 end = (start + piece->offset + piece->size - 1) / CACHE_LINE + 1;

		if (piece->member == member && first < end)
			*count = (struct line_count){ count->nr + end - first, end };
	}
}

/* The pieces of each member are by offset, so the lines come in order. */
static void count_object(struct line_count *count, const struct arrangement *arrangement,
			 const struct footprint *footprint, u64 start)
{
	const struct declaration *declaration = arrangement->declaration;

	count_pieces(count, footprint, declaration->nr_members, start);
	for (size_t i = 0; i < arrangement->nr; i++)
		count_pieces(count, footprint, arrangement->places[i].member - declaration->members,
			     start + arrangement->places[i].first_bit / 8);
}

/* Elements share lines with their neighbours, in a pattern that repeats. */
static double lines_from(const struct arrangement *arrangement, const struct footprint *footprint,
			 u64 start)
{
	u64 size = arrangement->size, period = CACHE_LINE / min_u64(size & -size, CACHE_LINE);
	struct line_count count = {};

	count_object(&count, arrangement, footprint, start);
	if (!footprint->is_sweep)
		return count.nr;
	count.nr = 0;
	for (u64 i = 1; i <= period; i++)
		count_object(&count, arrangement, footprint, start + i * size);
	return (double)count.nr / period;
}

double lines_if_aligned(const struct arrangement *arrangement, const struct footprint *footprint)
{
	return lines_from(arrangement, footprint, 0);
}

double lines_on_average(const struct arrangement *arrangement, const struct footprint *footprint)
{
	u64 size = arrangement->size;
	u64 step = max_u64(arrangement->align, min_u64(size & -size, MALLOC_ALIGN));
	unsigned int nr = 0;
	double sum = 0;

	for (u64 start = 0; start < CACHE_LINE; start += step, nr++)
		sum += lines_from(arrangement, footprint, start);
	return sum / nr;
}

/*
 * With a bit for each footprint that has the unit, the ranks follow the Gray code.
 * So what two footprints share lies between what each has to itself.
 */
static u32 rank_of(const struct unit *unit, const struct packing *packing)
{
	u32 rank = 0;

	for (size_t i = 0; i < min_u64(packing->nr_footprints, MAX_RANKED); i++) {
		const struct footprint *footprint = &packing->footprints[i];
		bool has = false;

		for (size_t j = 0; j < footprint->nr_pieces; j++)
			has |= footprint->pieces[j].member - unit->first < unit->nr;
		rank = rank << 1 | ((rank & 1) ^ has);
	}
	return rank;
}

static void list_units(struct packer *p, const struct packing *packing, unsigned int style)
{
	const struct declaration *declaration = p->result.declaration;
	const struct data_member *members = declaration->members;

	p->units = ereallocarray(NULL, declaration->nr_members, sizeof(*p->units));
	for (size_t i = 0; i < declaration->nr_members; i++) {
		u32 party = packing->parties ? packing->parties[i] : 0;

		if (!i || !members[i].width || !members[i - 1].width ||
		    party != p->units[p->nr_units - 1].party)
			p->units[p->nr_units++] = (struct unit){ i, 0, party };
		p->units[p->nr_units - 1].nr++;
	}
	for (size_t i = 0; style & BY_USE && i < p->nr_units; i++)
		p->units[i].rank = rank_of(&p->units[i], packing);
}

static const struct data_member *first_of(const struct packer *p, const struct unit *unit)
{
	return &p->result.declaration->members[unit->first];
}

static u64 start_of(const struct packer *p, const struct unit *unit)
{
	const struct data_member *member = first_of(p, unit);

	return first_bit_after(p->result.end_bit, member, member->asked_align);
}

static u64 end_after(const struct packer *p, const struct unit *unit, u64 bit)
{
	const struct data_member *member = first_of(p, unit);

	for (size_t i = 0; i < unit->nr; i++, member++)
		bit = first_bit_after(bit, member, member->asked_align) + bits_of(member);
	return bit;
}

static void place(struct packer *p, struct unit *unit)
{
	unit->is_placed = true;
	for (size_t i = 0; i < unit->nr; i++) {
		append(&p->result, first_of(p, unit) + i, p->due_align);
		p->due_align = 0;
	}
}

/* The first unit from @unit on that is of the party and has no place yet, or NULL. */
static struct unit *waiting_from(const struct packer *p, struct unit *unit)
{
	for (; unit < p->units + p->nr_units; unit++)
		if (!unit->is_placed && unit->party == p->party)
			return unit;
	return NULL;
}

#define for_each_waiting(unit, p) \
	for ((unit) = (p)->units; ((unit) = waiting_from(p, unit)); (unit)++)

/* Of a large hot member only a part is used, so it must not come between the small ones. */
static bool is_large_and_hot(const struct packer *p, const struct unit *unit)
{
	return unit->rank && first_of(p, unit)->type->size > CACHE_LINE / 2;
}

static u32 align_of(const struct packer *p, const struct unit *unit)
{
	const struct data_member *member = first_of(p, unit);

	return member->asked_align ?: member->width ? 1 : member->align;
}

static bool goes_before(const struct packer *p, const struct unit *a, const struct unit *b)
{
	return (cmp_u64(b->rank, a->rank) ?:
		cmp_u64(is_large_and_hot(p, a), is_large_and_hot(p, b)) ?:
		cmp_u64(round_up(start_of(p, a), 8), round_up(start_of(p, b), 8)) ?:
		cmp_u64(align_of(p, b), align_of(p, a))) < 0;
}

static struct unit *next_unit(const struct packer *p, unsigned int style)
{
	struct unit *unit, *best = NULL;

	for_each_waiting(unit, p)
		if (style & HOT_LAST && !unit->rank)
			return unit;
	for_each_waiting(unit, p)
		if (!best || ((unit->rank || style & TIGHT) && goes_before(p, unit, best)))
			best = unit;
	return best;
}

/* Fills the room before the bit @limit with units of at most @rank, the largest first. */
static void fill(struct packer *p, u64 limit, u32 rank)
{
	while (p->result.end_bit + 8 <= limit) {
		struct unit *unit, *best = NULL;
		u64 reached = 0;

		for_each_waiting(unit, p) {
			u64 end = end_after(p, unit, p->result.end_bit);

			if (unit->rank <= rank && end <= limit && end > reached) {
				best = unit;
				reached = end;
			}
		}
		if (!best)
			return;
		place(p, best);
	}
}

static void avoid_straddling(struct packer *p, u32 rank)
{
	u64 line = 8ULL * CACHE_LINE, boundary = round_up(p->result.end_bit, line), bits = 0;
	struct unit *unit;

	for_each_waiting(unit, p)
		if (unit->rank == rank)
			bits += end_after(p, unit, 0);
	if (bits <= line && p->result.end_bit + bits > boundary)
		fill(p, boundary, 0);
}

static void place_party(struct packer *p, unsigned int style)
{
	struct unit *unit;
	u32 rank = 0;

	while ((unit = next_unit(p, style))) {
		if (style & WHOLE_LINES && unit->rank && unit->rank != rank && !p->due_align)
			avoid_straddling(p, unit->rank);
		rank = unit->rank;
		if ((rank || style & TIGHT) && !p->due_align)
			fill(p, start_of(p, unit), rank);
		place(p, unit);
	}
}

static struct arrangement build(const struct declaration *declaration,
				const struct packing *packing, unsigned int style)
{
	struct packer p = { arrangement_new(declaration) };
	struct unit *tail = NULL;
	u32 last_party = 0;

	list_units(&p, packing, style);
	if (declaration->has_tail && p.units[p.nr_units - 1].party != NO_PARTY)
		tail = &p.units[--p.nr_units];
	p.due_align = packing->is_apart ? LINE_PAIR : 0;
	for (struct unit *unit = p.units; unit < p.units + p.nr_units; unit++) {
		if (unit->party == NO_PARTY)
			continue;
		last_party = max_u64(last_party, unit->party);
		if (unit->first < declaration->nr_leading)
			place(&p, unit);
	}
	for (; p.party <= last_party; p.party++) {
		p.due_align = p.party ? LINE_PAIR : p.due_align;
		place_party(&p, style);
	}
	if (tail) {
		p.due_align = tail->party != last_party ? LINE_PAIR : p.due_align;
		place(&p, tail);
	}
	free(p.units);
	return p.result;
}

u64 least_size(const struct declaration *declaration)
{
	struct arrangement tight = build(declaration, &(struct packing){}, TIGHT);

	arrangement_free(&tight);
	return tight.size;
}

/* Some objects do start a line, so that breaks ties. */
static double cost_of(const struct arrangement *arrangement, const struct packing *packing)
{
	double cost = 0;

	for (size_t i = 0; i < packing->nr_footprints; i++) {
		const struct footprint *footprint = &packing->footprints[i];

		cost += footprint->weight * (lines_on_average(arrangement, footprint) +
					     lines_if_aligned(arrangement, footprint) / 8);
	}
	return cost;
}

static u64 excess_of(const struct arrangement *arrangement, const struct packing *packing)
{
	return packing->max_size && arrangement->size > packing->max_size ? arrangement->size : 0;
}

/* Of equals the earliest style wins, which changes the source least. */
struct arrangement arrange(const struct declaration *declaration, const struct packing *packing)
{
	static const unsigned int styles[] = {
		BY_USE | TIGHT, BY_USE | WHOLE_LINES, BY_USE | WHOLE_LINES | TIGHT,
		BY_USE | HOT_LAST, TIGHT,
	};
	struct arrangement best = build(declaration, packing, BY_USE);

	for (size_t i = 0; i < ARRAY_SIZE(styles); i++) {
		struct arrangement other = build(declaration, packing, styles[i]);
		int order = cmp_u64(excess_of(&other, packing), excess_of(&best, packing));

		if (order < 0 || (!order && cost_of(&other, packing) < cost_of(&best, packing))) {
			arrangement_free(&best);
			best = other;
		} else {
			arrangement_free(&other);
		}
	}
	return best;
}
