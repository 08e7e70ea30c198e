/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between the supported kernels. features.sh sets HAVE_*. */
#ifndef PEBS_COMPAT_H
#define PEBS_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/perf_event.h>
#include <linux/syscore_ops.h>
#include <asm/msr.h>

#include "features.h"

#ifdef HAVE_CPUID_API		/* moved out of asm/processor.h after 6.12 */
#include <asm/cpuid/api.h>
#endif

#if !defined(CONFIG_X86_64) || !defined(CONFIG_CPU_SUP_INTEL)
#error "pebs needs an x86-64 kernel with CONFIG_CPU_SUP_INTEL"
#endif
#ifndef HAVE_SAMPLE_FLAGS
#error "pebs needs Linux 6.1 or later"
#endif
#if !defined(CONFIG_EVENT_TRACING) || !defined(CONFIG_PERF_EVENTS)
#error "pebs needs CONFIG_PERF_EVENTS and CONFIG_EVENT_TRACING"
#endif
#if defined(CONFIG_CFI_CLANG) || defined(CONFIG_CFI)
#error "pebs attaches to tracepoints whose prototypes are private, which CFI forbids"
#endif

#ifndef HAVE_WRMSRQ		/* renamed after 6.12 */
#define wrmsrq		wrmsrl
#define rdmsrq		rdmsrl
#define rdmsrq_safe	rdmsrl_safe
#endif

#ifndef PERF_PMU_CAP_MEDIATED_VPMU	/* new after 6.12 */
#define PERF_PMU_CAP_MEDIATED_VPMU	0
#endif

#ifndef HAVE_HRTIMER_SETUP	/* new after 6.12 */
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

/* The callbacks gained an argument; Debian's 6.12 has that already. */
#ifdef HAVE_SYSCORE
#define PEBS_SYSCORE_ARGS	void *data
#define PEBS_DEFINE_SYSCORE(name, ...)					\
	static const struct syscore_ops name##_ops = { __VA_ARGS__ };	\
	static struct syscore name = { .ops = &name##_ops }
#else
#define PEBS_SYSCORE_ARGS	void
#define PEBS_DEFINE_SYSCORE(name, ...)					\
	static struct syscore_ops name = { __VA_ARGS__ }
#define register_syscore	register_syscore_ops
#define unregister_syscore	unregister_syscore_ops
#endif

#ifdef HAVE_PMU_CONTEXT
static inline int pebs_prepare_task_context(struct task_struct *task)
{
	return 0;
}
#else
/*
 * On 6.1 a task's context points to the PMU that created it for as long as the
 * task lives, and the scheduler follows that pointer. Have a PMU that cannot be
 * unloaded create it.
 */
static inline int pebs_prepare_task_context(struct task_struct *task)
{
	struct perf_event_attr attr = {
		.type		= PERF_TYPE_SOFTWARE,
		.size		= sizeof(attr),
		.config		= PERF_COUNT_SW_DUMMY,
		.disabled	= 1,
	};
	struct perf_event *dummy;

	dummy = perf_event_create_kernel_counter(&attr, -1, task, NULL, NULL);
	if (IS_ERR(dummy))
		return PTR_ERR(dummy);
	return perf_event_release_kernel(dummy);
}
#endif /* HAVE_PMU_CONTEXT */

/* 6.1 works out the size of a sample itself; later kernels keep a total. */
static inline void pebs_save_raw(struct perf_sample_data *data,
				 struct perf_event *event,
				 struct perf_raw_record *raw)
{
#if defined(HAVE_RAW_WITH_EVENT)
	perf_sample_save_raw_data(data, event, raw);
#elif defined(HAVE_DYN_SIZE)
	perf_sample_save_raw_data(data, raw);
#else
	data->raw = raw;
	data->sample_flags |= PERF_SAMPLE_RAW;
#endif
}

static inline void pebs_save_callchain(struct perf_sample_data *data,
				       struct perf_callchain_entry *chain)
{
	data->callchain = chain;
	data->sample_flags |= PERF_SAMPLE_CALLCHAIN;
#ifdef HAVE_DYN_SIZE
	data->dyn_size += (chain->nr + 1) * sizeof(u64);
#endif
}

/* Ask the core to disable an event, from any context. */
static inline void pebs_disable_later(struct perf_event *event)
{
	event->pending_disable = 1;
#ifdef HAVE_DISABLE_IRQ		/* split from pending_irq after 6.1 */
	irq_work_queue(&event->pending_disable_irq);
#else
	irq_work_queue(&event->pending_irq);
#endif
}

static inline bool pebs_attr_uses_aux(const struct perf_event_attr *attr)
{
#ifdef HAVE_AUX_ACTION		/* new after 6.1 */
	if (attr->aux_action)
		return true;
#endif
	return attr->aux_sample_size || attr->aux_output;
}

#endif /* PEBS_COMPAT_H */
