// SPDX-License-Identifier: GPL-2.0
#include "records/chain.h"

struct chain chain_start(const struct record *record)
{
	struct chain chain = { .record = record, .context = record->context };

	if (record_has(record, FIELD_CALLCHAIN))
		chain.entries = record->sample->callchain;
	return chain;
}

/* Returns NULL at the end.  The result is valid until the next lookup. */
const struct place *chain_next(struct chain *chain, u64 *ip)
{
	static const struct place nowhere;
	bool is_return;

	for (;;) {
		*ip = take64(&chain->entries);
		if (chain->entries.overrun || *ip == CALLCHAIN_USER_DEFERRED)
			return NULL;
		if (*ip < (u64)PERF_CONTEXT_MAX)
			break;
		chain->context.kernel = *ip == (u64)PERF_CONTEXT_KERNEL;
		chain->guest = !chain->context.kernel && *ip != (u64)PERF_CONTEXT_USER;
		chain->is_return = false;
	}
	/* A call can be the last instruction of its function. */
	is_return = chain->is_return;
	chain->is_return = true;
	if (chain->guest)
		return &nowhere;
	return resolve_code(chain->record->machine, &chain->context, *ip - is_return);
}
