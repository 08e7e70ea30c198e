// SPDX-License-Identifier: GPL-2.0
/*
 * The limit on what interrupts and drains may take of a CPU. The core's own
 * limits, perf_cpu_time_max_percent among them, do not reach a module.
 *
 * A throttled CPU writes no records, but its counters go on counting. Counts
 * therefore stay right, and the periods that pass can be reported as lost.
 */
#include <linux/math64.h>
#include <linux/moduleparam.h>
#include <asm/tsc.h>

#include "drain.h"

/* A CPU that has been quiet may spend the share of this much time at once. */
#define BURST_MS	100

/*
 * What entering and leaving an NMI is taken to cost, since no handler can time
 * that. It also caps the rate of interrupts, however short their drains.
 */
#define NMI_US		1
#define GUEST_NMI_US	10

/*
 * If so many come while the timer is overdue, each is being raised by the way
 * out of the one before. That would never end, so even a CPU with no limit is
 * then throttled, for long enough to catch up with its other work.
 */
#define MAX_STARVED	1000
#define REST_MS		500

static unsigned int pebs_budget = 50;

static int pebs_set_budget(const char *text, const struct kernel_param *param)
{
	return param_set_uint_minmax(text, param, 0, 100);
}

static const struct kernel_param_ops pebs_budget_ops = {
	.set = pebs_set_budget,
	.get = param_get_uint,
};

module_param_cb(budget, &pebs_budget_ops, &pebs_budget, 0644);
MODULE_PARM_DESC(budget, "Percent of a CPU's time that interrupts and drains may take before events are throttled; 0 for no limit (default 50)");

/* Return: whether the CPU is still over its budget after what it has earned. */
bool pebs_budget_exceeded(struct pebs_budget *budget)
{
	unsigned int percent = READ_ONCE(pebs_budget);
	u64 now = rdtsc();
	u64 earned = div_u64(now - budget->stamp, 100) * percent;

	budget->stamp = now;
	budget->debt = percent && budget->debt > earned ? budget->debt - earned : 0;
	/* With no limit, look now and then whether one has been set. */
	budget->burst = div_u64((u64)tsc_khz * BURST_MS * (percent ?: 1), 100);
	return budget->debt > budget->burst || now < budget->rest_until;
}

void pebs_budget_init(struct pebs_budget *budget)
{
	budget->nmi_cost = tsc_khz / 1024 * (pebs_machine.caps.guest ? GUEST_NMI_US : NMI_US);
}

/* The back end makes it so. Safe in an NMI, but not in the middle of a drain. */
void pebs_budget_set_throttled(struct pebs_drain *drain, bool throttled)
{
	drain->budget.throttled = throttled;
	drain->stats->books[PEBS_THROTTLES] += throttled;
	pebs_trace_throttle(throttled);
	if (throttled)
		pebs_timer_kick(drain);
}

/*
 * The interrupt may have found the CPU busy, and race with its holder for the
 * debt. That loses the charge for one interrupt at worst.
 */
void pebs_budget_charge_nmi(struct pebs_drain *drain, u64 start)
{
	struct pebs_budget *budget = &drain->budget;
	u64 now = rdtsc();

	budget->debt += now - start + budget->nmi_cost;
	if (likely(now < budget->timer_due)) {
		budget->starved = 0;
	} else if (++budget->starved == MAX_STARVED) {
		budget->starved = 0;
		budget->rest_until = now + (u64)tsc_khz * REST_MS;
		/* The debt is all that the next drain looks at. */
		budget->debt = max(budget->debt, budget->burst + 1);
	}
}
