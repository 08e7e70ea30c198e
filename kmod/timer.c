// SPDX-License-Identifier: GPL-2.0
/*
 * Each CPU's timer. It bounds how long a record waits, ends throttling, and
 * reads counters before they wrap. It knows no event, so it can outlive one:
 * a task switch leaves it alone, and it lapses when it finds nothing to do.
 */
#include <linux/moduleparam.h>
#include <asm/tsc.h>

#include "pebs.h"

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

/* Return: the longest that the timer may sleep, or 0 if it is not needed. */
static u64 pebs_timer_interval(const struct pebs_cpu *cpu)
{
	if (cpu->holds & ~PEBS_HOLD_GUEST)
		return 0;
	if (cpu->budget.throttled)
		return THROTTLED_NS;
	return cpu->started ? READ_ONCE(pebs_flush_ms) * NSEC_PER_MSEC : 0;
}

static void pebs_timer_expect(struct pebs_cpu *cpu, u64 interval)
{
	cpu->timer_ns = interval;
	cpu->budget.timer_due = rdtsc() + div_u64(interval, NSEC_PER_MSEC) * tsc_khz;
}

static void pebs_timer_work(struct pebs_cpu *cpu)
{
	/* A PMI that met a masked LVT entry is lost, and may block the next. */
	if (cpu->live && (cpu->running || cpu->lingering))
		pebs_ack_threshold();
	pebs_budget_review(cpu);
	/* PERF_EVENT_IOC_REFRESH on a running event gives no other notice. */
	pebs_set_batch(cpu);

	pebs_drain(cpu, NULL);
	pebs_nmi_let_go(cpu);
	WRITE_ONCE(cpu->lingering, false);
	pebs_timer_expect(cpu, pebs_timer_interval(cpu));
}

static enum hrtimer_restart pebs_timer_fire(struct hrtimer *timer)
{
	struct pebs_cpu *cpu = container_of(timer, struct pebs_cpu, timer);

	/* A guest that failed to start leaves its hold; none runs in here. */
	pebs_guest_exit(cpu);

	if (WARN_ON_ONCE(!pebs_enter(cpu)))
		return HRTIMER_NORESTART;
	pebs_timer_work(cpu);
	pebs_leave(cpu);

	if (!cpu->timer_ns)
		return HRTIMER_NORESTART;
	hrtimer_set_expires(timer, ktime_add_ns(ktime_get(), cpu->timer_ns));
	return HRTIMER_RESTART;
}

/* Make sure that the timer fires soon enough. Not for NMIs. */
void pebs_timer_arm(struct pebs_cpu *cpu)
{
	u64 interval = pebs_timer_interval(cpu);

	if (!interval || (cpu->timer_ns && cpu->timer_ns <= interval))
		return;
	pebs_timer_expect(cpu, interval);
	hrtimer_start(&cpu->timer, ns_to_ktime(interval), HRTIMER_MODE_REL_PINNED_HARD);
}

/* Throttling has begun. */
static void pebs_timer_kick(struct irq_work *work)
{
	static DEFINE_RATELIMIT_STATE(limit, 60 * HZ, 1);
	struct pebs_cpu *cpu = container_of(work, struct pebs_cpu, kick);

	pebs_timer_arm(cpu);
	ratelimit_set_flags(&limit, RATELIMIT_MSG_ON_RELEASE);
	if (__ratelimit(&limit))
		pr_info("throttling CPU %u: use a longer period or bulk=1, or raise /sys/module/pebs/parameters/budget\n",
			cpu->id);
}

void pebs_timer_init(struct pebs_cpu *cpu)
{
	hrtimer_setup(&cpu->timer, pebs_timer_fire, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL_PINNED_HARD);
	cpu->kick = IRQ_WORK_INIT_HARD(pebs_timer_kick);
}

/* For a CPU that has no events left, or is held, and so does not arm it again. */
void pebs_timer_cancel(struct pebs_cpu *cpu)
{
	irq_work_sync(&cpu->kick);
	hrtimer_cancel(&cpu->timer);
	cpu->timer_ns = 0;
}
