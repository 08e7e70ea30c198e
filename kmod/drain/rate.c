// SPDX-License-Identifier: GPL-2.0
/*
 * The rate= term: one ceiling on the records of an event as its user sees it.
 * perf opens that event once for each CPU, and for each thread that it attaches
 * to, so all that one process opens with the same terms share the ceiling.
 *
 * Each record costs 1/rate seconds, which are paid off as time passes. While
 * little is owed, the period is the user's. Beyond that it grows exponentially
 * with the debt, and so settles wherever the records come at the given rate.
 */
#include <linux/bitfield.h>
#include <linux/math64.h>
#include <linux/mutex.h>
#include <linux/pid.h>
#include <linux/slab.h>

#include "output.h"

/* What may be owed at the user's period, so that a short run is not thinned out. */
#define FREE_DEBT_NS	(10 * NSEC_PER_SEC)

/*
 * The period doubles with every 2^28 ns of debt, in 16 steps. A record may be
 * charged as much as flush_ms late, so a steeper rise would oscillate.
 */
#define DOUBLING_SHIFT	28
#define STEP_BITS	4
#define MAX_DOUBLINGS	31

/*
 * Users choose a period that is not in step with short loops. Adding a multiple
 * of 2 * 3 * 5 * 7 keeps that so.
 */
#define PERIOD_GRAIN	210

/**
 * struct pebs_rate - one ceiling
 * @node:	in pebs_rates
 * @users:	the root events that share it; under pebs_rates_lock
 * @opener:	their process
 * @terms:	their config words and period
 * @cost:	of one record, in nanoseconds
 * @paid_at:	when the records so far will have been paid off
 * @rcu:	a drain may still be using it when its last event is closed
 */
struct pebs_rate {
	struct list_head	node;
	unsigned int		users;
	struct pid		*opener;
	u64			terms[4];
	u64			cost;
	atomic64_t		paid_at;
	struct rcu_head		rcu;
};

static LIST_HEAD(pebs_rates);
static DEFINE_MUTEX(pebs_rates_lock);

/* Safe in an NMI, and cheap. */
static u64 pebs_rate_now(void)
{
	return get_jiffies_64() * TICK_NSEC;
}

static struct pebs_rate *pebs_rate_find(const struct perf_event_attr *attr)
{
	const u64 terms[] = { attr->config, attr->config1, attr->config2, attr->sample_period };
	struct pebs_rate *rate;

	list_for_each_entry(rate, &pebs_rates, node)
		if (rate->opener == task_tgid(current) &&
		    !memcmp(rate->terms, terms, sizeof(terms)))
			return rate;

	rate = kzalloc(sizeof(*rate), GFP_KERNEL_ACCOUNT);
	if (!rate)
		return NULL;
	rate->opener = get_pid(task_tgid(current));
	memcpy(rate->terms, terms, sizeof(terms));
	rate->cost = DIV_ROUND_UP(NSEC_PER_SEC, FIELD_GET(PEBS_TERM_RATE, attr->config2));
	atomic64_set(&rate->paid_at, pebs_rate_now());
	list_add(&rate->node, &pebs_rates);
	return rate;
}

/* Give an event that is being opened its ceiling, if it asks for one. */
int pebs_rate_join(struct pebs_event *pe)
{
	if (!is_sampling_event(pe->root) || !(pe->root->attr.config2 & PEBS_TERM_RATE))
		return 0;

	mutex_lock(&pebs_rates_lock);
	pe->rate = pebs_rate_find(&pe->root->attr);
	if (pe->rate)
		pe->rate->users++;
	mutex_unlock(&pebs_rates_lock);
	return pe->rate ? 0 : -ENOMEM;
}

void pebs_rate_leave(struct pebs_event *pe)
{
	struct pebs_rate *rate = pe->rate;

	if (!rate)
		return;
	mutex_lock(&pebs_rates_lock);
	if (!--rate->users) {
		list_del(&rate->node);
		put_pid(rate->opener);
		kfree_rcu(rate, rcu);
	}
	mutex_unlock(&pebs_rates_lock);
}

/* Return: what to use in place of the user's @period at present. */
u64 pebs_rate_stretch(const struct pebs_rate *rate, u64 period)
{
	s64 excess = atomic64_read(&rate->paid_at) - pebs_rate_now() - FREE_DEBT_NS;
	u64 longer, room = pebs_machine.max_period;
	unsigned int doublings, step;

	if (likely(excess <= 0))
		return period;
	doublings = min_t(s64, excess >> DOUBLING_SHIFT, MAX_DOUBLINGS);
	step = excess >> (DOUBLING_SHIFT - STEP_BITS) & (BIT(STEP_BITS) - 1);
	longer = period > room >> doublings ? room : period << doublings;
	longer = min(longer + (longer * step >> STEP_BITS), room);
	return period + rounddown(longer - period, PERIOD_GRAIN);
}

/* The event whose samples are being made has had @nr more records. */
void pebs_rate_charge(struct pebs_drain *drain, u32 nr)
{
	struct pebs_rate *rate = drain->out->pe->rate;
	s64 now = pebs_rate_now(), old = atomic64_read(&rate->paid_at), paid_at;

	/* An idle time earns nothing for later. */
	do {
		paid_at = (old - now > 0 ? old : now) + nr * rate->cost;
	} while (!atomic64_try_cmpxchg(&rate->paid_at, &old, paid_at));

	if (paid_at - now > FREE_DEBT_NS)
		drain->ops->set_period(drain, drain->out->slot);
}
