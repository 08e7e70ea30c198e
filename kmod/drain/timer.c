// SPDX-License-Identifier: GPL-2.0
/*
 * Each CPU's timer. It bounds how long a record waits, ends throttling, and
 * reads counters before they wrap. It knows no event, so it can outlive one:
 * a task switch leaves it alone, and it lapses when it finds nothing to do.
 */
#include <linux/moduleparam.h>
#include <asm/tsc.h>

#include "drain.h"

#define THROTTLED_NS	(10 * NSEC_PER_MSEC)

/* pebs_raw_time() takes a record that is older than 2^32 cycles for garbage. */
#define MAX_FLUSH_MS	500

static unsigned int pebs_flush_ms = 100;

static int pebs_set_flush_ms(const char *text, const struct kernel_param *param)
{
	return param_set_uint_minmax(text, param, 1, MAX_FLUSH_MS);
}

static const struct kernel_param_ops pebs_flush_ms_ops = {
	.set = pebs_set_flush_ms,
	.get = param_get_uint,
};

module_param_cb(flush_ms, &pebs_flush_ms_ops, &pebs_flush_ms, 0644);
MODULE_PARM_DESC(flush_ms, "Longest that a record waits in the buffer, 1 to 500 milliseconds (default 100)");

/* Return: the longest that the timer may sleep, in nanoseconds. */
static u64 pebs_timer_interval(const struct pebs_drain *drain)
{
	return drain->budget.throttled ? THROTTLED_NS : READ_ONCE(pebs_flush_ms) * NSEC_PER_MSEC;
}

/* From the back end's tick: have the timer fire again. */
void pebs_timer_renew(struct pebs_drain *drain)
{
	u64 interval = pebs_timer_interval(drain);

	drain->timer.interval = interval;
	drain->budget.timer_due = rdtsc() + div_u64(interval, NSEC_PER_MSEC) * tsc_khz;
}

/* Make sure that the timer fires soon enough. Not for NMIs, or for the tick. */
void pebs_timer_arm(struct pebs_drain *drain)
{
	struct pebs_timer *timer = &drain->timer;

	if (timer->interval && timer->interval <= pebs_timer_interval(drain))
		return;
	pebs_timer_renew(drain);
	hrtimer_start(&timer->hrtimer, ns_to_ktime(timer->interval), HRTIMER_MODE_REL_PINNED_HARD);
}

static enum hrtimer_restart pebs_timer_fire(struct hrtimer *hrtimer)
{
	struct pebs_drain *drain = container_of(hrtimer, struct pebs_drain, timer.hrtimer);

	drain->timer.interval = 0;
	drain->ops->tick(drain);
	if (!drain->timer.interval)
		return HRTIMER_NORESTART;
	hrtimer_set_expires(hrtimer, ktime_add_ns(ktime_get(), drain->timer.interval));
	return HRTIMER_RESTART;
}

/* Have the back end called as soon as interrupts are on. Safe in any context. */
void pebs_timer_kick(struct pebs_drain *drain)
{
	irq_work_queue(&drain->timer.kick);
}

static void pebs_timer_kicked(struct irq_work *work)
{
	static struct ratelimit_state limit =
		RATELIMIT_STATE_INIT_FLAGS(limit, 60 * HZ, 1, RATELIMIT_MSG_ON_RELEASE);
	struct pebs_drain *drain = container_of(work, struct pebs_drain, timer.kick);

	drain->ops->kick(drain);
	if (drain->budget.throttled && __ratelimit(&limit))
		pr_info("throttling CPU %u: use a longer period or bulk=1, or raise /sys/module/pebs/parameters/budget\n",
			drain->cpu);
}

void pebs_timer_init(struct pebs_drain *drain)
{
	hrtimer_setup(&drain->timer.hrtimer, pebs_timer_fire, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL_PINNED_HARD);
	drain->timer.kick = IRQ_WORK_INIT_HARD(pebs_timer_kicked);
}

/* For a CPU that has no events left, or is held, and so does not arm it again. */
void pebs_timer_cancel(struct pebs_drain *drain)
{
	irq_work_sync(&drain->timer.kick);
	hrtimer_cancel(&drain->timer.hrtimer);
	drain->timer.interval = 0;
}
