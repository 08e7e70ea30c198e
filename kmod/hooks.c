// SPDX-License-Identifier: GPL-2.0
/*
 * The moments that the perf core does not tell a module about, caught at the
 * kernel's tracepoints. None of those is exported, so they are found by name.
 *
 * The probes take no argument but their own, whatever the tracepoint passes:
 * the prototypes are private, and change from one kernel to the next.
 */
#include <linux/module.h>
#include <linux/tracepoint.h>

#include "pebs.h"
#include "resident.h"

struct pebs_hook {
	const char		*name;
	void			(*probe)(void *unused);
	bool			required;
	struct tracepoint	*attached;
};

/* A module that has KVM's tracepoints, to which we failed to attach. */
static struct module *pebs_unguarded;

/*
 * Records do not say whose they are. Between threads with cloned contexts the
 * core switches without calling del(), and a CPU-wide event never leaves.
 */
static void pebs_task_leaves(void *unused)
{
	unsigned long flags;

	local_irq_save(flags);
	pebs_backend->flush();
	local_irq_restore(flags);
}

/*
 * When a hardware event joins a group of software events, as ours are, the core
 * moves the group: it takes off the leader, and then each sibling, with interrupts
 * on in between. A task switch in that time misses the siblings, which stay on
 * the CPU without their task and are later deleted from another CPU. So we take
 * them off ourselves.
 */
static void pebs_evict_strays(void)
{
	struct perf_event *event, *next;

	list_for_each_entry_safe(event, next, pebs_these_residents(), active_entry) {
		if (likely(event->group_leader->state == PERF_EVENT_STATE_ACTIVE))
			continue;
		event->pmu->pmu_disable(event->pmu);
		event->pmu->del(event, PEBS_EF_EVICT);
		event->pmu->pmu_enable(event->pmu);
	}
}

/* The scheduler has interrupts off. */
static void pebs_task_switches(void *unused)
{
	pebs_evict_strays();
	pebs_backend->switches();
}

/* KVM keeps interrupts off from this tracepoint until the next. */
static void pebs_kvm_entry(void *unused)
{
	unsigned long flags;

	local_irq_save(flags);
	pebs_backend->guest_enter();
	local_irq_restore(flags);
}

static void pebs_kvm_exit(void *unused)
{
	unsigned long flags;

	local_irq_save(flags);
	if (pebs_backend->guest_exit)
		pebs_backend->guest_exit();
	local_irq_restore(flags);
}

static struct pebs_hook pebs_hooks[] = {
	{ "sched_switch", pebs_task_switches, true },
	/* By its last switch a task has no memory, and no ID in a namespace. */
	{ "sched_process_exit", pebs_task_leaves, true },
	/* Not in 6.1; keeps records without a TSC out of the next program. */
	{ "sched_prepare_exec", pebs_task_leaves },
	{ "kvm_entry", pebs_kvm_entry },
	{ "kvm_exit", pebs_kvm_exit },
	{ }
};

static void pebs_attach_hook(struct tracepoint *tp, void *result)
{
	struct pebs_hook *hook;
	int err;

	for (hook = pebs_hooks; hook->name; hook++) {
		if (strcmp(tp->name, hook->name))
			continue;
		err = hook->attached ? -EEXIST :
		      tracepoint_probe_register(tp, hook->probe, NULL);
		if (err)
			*(int *)result = err;
		else
			hook->attached = tp;
	}
}

/* Detach from the tracepoints of one module, or from all. */
static void pebs_detach_hooks(const struct module *mod)
{
	struct pebs_hook *hook;
	bool any = false;

	for (hook = pebs_hooks; hook->name; hook++) {
		if (!hook->attached ||
		    (mod && !within_module((unsigned long)hook->attached, mod)))
			continue;
		tracepoint_probe_unregister(hook->attached, hook->probe, NULL);
		hook->attached = NULL;
		any = true;
	}
	if (any)
		tracepoint_synchronize_unregister();
}

/* Following modules as they come and go keeps kvm.ko from being a dependency. */
static int pebs_module_event(struct notifier_block *nb, unsigned long state,
			     void *data)
{
	struct module *mod = ((struct tp_module *)data)->mod;
	unsigned int i;
	int err = 0;

	if (state == MODULE_STATE_COMING) {
		for (i = 0; i < mod->num_tracepoints; i++)
			pebs_attach_hook(tracepoint_ptr_deref(&mod->tracepoints_ptrs[i]), &err);
		if (err) {
			pr_err("cannot attach to the tracepoints of %s (%d): close all pebs events before running a guest\n",
			       mod->name, err);
			WRITE_ONCE(pebs_unguarded, mod);
		}
	} else if (state == MODULE_STATE_GOING) {
		pebs_detach_hooks(mod);
		if (pebs_unguarded == mod)
			WRITE_ONCE(pebs_unguarded, NULL);
	}
	return NOTIFY_OK;
}

static struct notifier_block pebs_module_notifier = {
	.notifier_call = pebs_module_event,
};

bool pebs_guests_unguarded(void)
{
	return READ_ONCE(pebs_unguarded);
}

/* At load, since attaching patches the kernel's text and waits for every CPU. */
int __init pebs_hooks_init(void)
{
	struct pebs_hook *hook;
	int err = 0;

	for_each_kernel_tracepoint(pebs_attach_hook, &err);
	for (hook = pebs_hooks; hook->name; hook++) {
		if (!err && hook->required && !hook->attached) {
			pr_err("the kernel has no %s tracepoint\n", hook->name);
			err = -ENODEV;
		}
	}
	if (!err)
		err = register_tracepoint_module_notifier(&pebs_module_notifier);
	if (err)
		pebs_detach_hooks(NULL);
	return err;
}

void pebs_hooks_exit(void)
{
	unregister_tracepoint_module_notifier(&pebs_module_notifier);
	pebs_detach_hooks(NULL);
}
