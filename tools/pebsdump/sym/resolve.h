/* SPDX-License-Identifier: GPL-2.0 */
/* Addresses to names. */
#ifndef PEBSDUMP_RESOLVE_H
#define PEBSDUMP_RESOLVE_H

#include "sym/machine.h"

/* Whose address it is, and when. */
struct context {
	const struct thread *thread;	/* NULL if unknown */
	u64 time;			/* U64_MAX if unknown */
	bool kernel;
};

/**
 * struct place - what is known of an address
 * @dso: what is mapped there, or NULL
 * @symbol: the function or variable, or NULL
 * @vaddr: the address in the terms of @dso's symbols; for data outside any
 *	symbol, the start of its mapping
 */
struct place {
	struct dso *dso;
	const struct symbol *symbol;
	u64 vaddr;
};

struct resolver *resolver_new(void);
const struct place *resolve_code(struct machine *m, const struct context *ctx,
				 u64 ip);
void resolve_data(struct machine *m, const struct context *ctx, u64 addr,
		  struct place *place);

#endif /* PEBSDUMP_RESOLVE_H */
