/* SPDX-License-Identifier: GPL-2.0 */
/* Putting a struct's members in order, and working out where a compiler then has them. */
#ifndef PEBSDUMP_PACKER_H
#define PEBSDUMP_PACKER_H

#include "debuginfo/declaration.h"
#include "tables/lines.h"

/* The party of a member that is left out. */
#define NO_PARTY	U32_MAX

/**
 * struct footprint - what one loop or function touches of each object
 * @weight:	how much it matters
 * @is_sweep:	it goes from each element of an array to the next
 * @pieces:	bytes of a member; or of the bases, if that is the number of members
 * @nr_pieces:	their number
 */
struct footprint {
	double weight;
	bool is_sweep;
	struct footprint_piece {
		size_t member;
		u64 offset, size;
	} *pieces;
	size_t nr_pieces;
};

/**
 * struct arrangement - members in some order
 * @declaration: that has them
 * @places:	in that order
 * @nr:		their number
 * @end_bit:	of the last
 * @size:	of the struct
 * @align:	of the struct
 */
struct arrangement {
	const struct declaration *declaration;
	struct member_place {
		const struct data_member *member;
		u64 first_bit;
		u32 asked_align;
	} *places;
	size_t nr;
	u64 end_bit, size;
	u32 align;
};

/**
 * struct packing - what is wanted of an arrangement
 * @footprints:	to keep within few lines, the weightiest first
 * @nr_footprints: their number
 * @parties:	by member, or NULL if all are 0.  Each party after 0 starts a pair of lines.
 * @is_apart:	so does party 0
 * @max_size:	what it should fit in; 0 for any size.  If it cannot, it is the smallest.
 */
struct packing {
	const struct footprint *footprints;
	size_t nr_footprints;
	const u32 *parties;
	bool is_apart;
	u64 max_size;
};

/* Does our idea of the compiler's rules give the present layout?  If not, propose no other. */
bool packer_understands(const struct declaration *declaration);

u64 least_size(const struct declaration *declaration);
struct arrangement arrange_as_declared(const struct declaration *declaration);
struct arrangement arrange(const struct declaration *declaration, const struct packing *packing);
void arrangement_free(struct arrangement *arrangement);

/* The lines touched for each object: if it starts one, and on average wherever it can start. */
double lines_if_aligned(const struct arrangement *arrangement, const struct footprint *footprint);
double lines_on_average(const struct arrangement *arrangement, const struct footprint *footprint);

#endif /* PEBSDUMP_PACKER_H */
