// SPDX-License-Identifier: GPL-2.0
#include "records/chain.h"
#include "util/diag.h"

struct chain chain_start(const struct record *record)
{
	struct chain chain = { .record = record, .context = record->context };

	if (!record_has(record, FIELD_CALLCHAIN)) {
		chain.part = CHAIN_ENDED;
		return chain;
	}
	/* What a bulk sample lists is the IP of its last record. */
	if (record->event->attr.sample_type & PERF_SAMPLE_CALLCHAIN &&
	    !(record->hardware && record->hardware->is_bulk))
		chain.entries = record->sample->callchain;
	if (unlikely(is_call_stack(record->event))) {
		chain.calls = branch_stack_of(record);
		chain.has_call = branch_next(&chain.calls, &chain.call);
	}
	return chain;
}

/* A call can be the last instruction of its function, so look just before a return address. */
static const struct place *resolve(struct chain *chain, u64 ip, bool is_return)
{
	static const struct place nowhere;

	if (chain->guest)
		return &nowhere;
	chain->has_user_part |= !chain->context.kernel;
	return resolve_code(chain->record->machine, &chain->context, ip - is_return);
}

static void enter_context(struct chain *chain, u64 context)
{
	const struct sample *sample = chain->record->sample;

	/* The cookie that follows is the end of the sample's own chain. */
	if (context == CALLCHAIN_USER_DEFERRED) {
		chain->entries = chain->has_deferred ? (struct cursor){} : sample->deferred;
		chain->has_deferred = true;
		context = PERF_CONTEXT_USER;
	}
	chain->context.kernel = context == (u64)PERF_CONTEXT_KERNEL;
	chain->guest = !chain->context.kernel && context != (u64)PERF_CONTEXT_USER;
	chain->is_return = false;
}

/* With an LBR stack, only the first of the listed user frames is to be believed. */
static const struct place *next_listed(struct chain *chain, u64 *ip)
{
	bool is_return;

	if (chain->has_user_part && chain->has_call)
		return NULL;
	while (*ip = take64(&chain->entries), *ip >= (u64)PERF_CONTEXT_MAX)
		enter_context(chain, *ip);
	if (chain->entries.overrun)
		return NULL;
	is_return = chain->is_return;
	chain->is_return = true;
	chain->has_begun = true;
	return resolve(chain, *ip, is_return);
}

/* With nothing listed, a call stack in the LBR still needs the sampled instruction on top. */
static const struct place *sampled_frame(struct chain *chain, u64 *ip)
{
	chain->has_begun = true;
	chain->guest = chain->record->is_guest;
	chain->context.kernel = chain->record->context.kernel;
	*ip = record_get(chain->record, FIELD_IP);
	return resolve(chain, *ip, false);
}

/* Each entry is a call that has not returned, the latest first. */
static const struct place *next_branch(struct chain *chain, u64 *ip)
{
	const struct record *record = chain->record;

	if (!chain->has_call)
		return NULL;
	if (chain->has_user_part) {
		*ip = chain->call.from;
		chain->has_call = branch_next(&chain->calls, &chain->call);
	} else {
		*ip = record->context.kernel ? chain->call.to : record_get(record, FIELD_IP);
	}
	return resolve(chain, *ip, false);
}

static const struct place *next_unwound(struct chain *chain, u64 *ip)
{
	const struct place *place;

	*ip = chain->unwinder.regs.value[REG_IP];
	place = resolve(chain, *ip, chain->unwinder.is_return);
	if (!unwind_step(&chain->unwinder, place))
		chain->part = CHAIN_ENDED;
	return place;
}

static bool can_unwind(const struct record *record)
{
	const u64 needed = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	const struct sample *sample = record->sample;

	if ((record->event->attr.sample_type & needed) != needed || !sample->user_regs.values.left)
		return false;
	if (record->file->is_other_arch || sample->user_regs.is_32bit) {
		if (!record->machine->has_refused_stack)
			pr_notice("warning: only x86-64 stacks are unwound; for others use perf, or record with --call-graph fp");
		record->machine->has_refused_stack = true;
		return false;
	}
	return true;
}

static enum chain_part choose_user_part(struct chain *chain)
{
	const struct record *record = chain->record;
	const struct sample *sample = record->sample;

	if (record->is_guest)
		return CHAIN_ENDED;
	enter_context(chain, PERF_CONTEXT_USER);
	if (chain->has_call)
		return CHAIN_BRANCHES;
	if (!chain->has_user_part && can_unwind(record) &&
	    unwind_start(&chain->unwinder, &sample->user_regs, sample->user_stack))
		return CHAIN_UNWOUND;
	return CHAIN_ENDED;
}

/* Returns NULL at the end.  The result is valid until the next lookup. */
const struct place *chain_next(struct chain *chain, u64 *ip)
{
	if (chain->part == CHAIN_LISTED) {
		const struct place *place = next_listed(chain, ip);

		if (place)
			return place;
		if (!chain->has_begun && is_call_stack(chain->record->event))
			return sampled_frame(chain, ip);
		chain->part = choose_user_part(chain);
	}
	if (chain->part == CHAIN_BRANCHES)
		return next_branch(chain, ip);
	return chain->part == CHAIN_UNWOUND ? next_unwound(chain, ip) : NULL;
}
