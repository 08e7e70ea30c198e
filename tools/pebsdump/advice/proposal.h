/* SPDX-License-Identifier: GPL-2.0 */
/* A new arrangement of a struct, as source, as JSON and beside the present one. */
#ifndef PEBSDUMP_PROPOSAL_H
#define PEBSDUMP_PROPOSAL_H

#include "advice/survey.h"

/* These start the details of @advice.  The second also gives it the declaration as a listing. */
void proposal_begin(struct adviser *a, struct advice *advice,
		    const struct declaration *declaration);
void propose(struct adviser *a, struct advice *advice, const struct survey *survey,
	     const struct arrangement *proposed);

/* @suffix goes after the struct's name. */
void proposal_declare(struct prose *p, const struct adviser *a, const struct arrangement *proposed,
		      const char *suffix);

/* Sets a list in the details to the members of @arrangement. */
void proposal_list(struct advice *advice, const char *key, const struct arrangement *arrangement);

/* Such as "a, b and c".  Of a long list, only the first few. */
void prose_list(struct prose *p, const struct words *words);

/* Without the arguments of templates.  @symbol may be NULL. */
void prose_function(struct prose *p, const struct symbol *symbol);

/* Such as "A loop in sum (app.c:12)". */
void prose_visit(struct prose *p, const struct visit *visit);

/* The members that it touches, as a list. */
void prose_footprint(struct prose *p, const struct declaration *declaration,
		     const struct footprint *footprint);

#endif /* PEBSDUMP_PROPOSAL_H */
