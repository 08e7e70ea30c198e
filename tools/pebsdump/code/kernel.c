// SPDX-License-Identifier: GPL-2.0
#include "code/kernel.h"
#include "symbols/kernel.h"

#define MAX_STEPS	64

/* Does the code of @dso mean by @vaddr the kernel's own symbol @name? */
static bool is_named(struct dso *dso, u64 vaddr, const char *name)
{
	struct kernel *kernel = dso->dsos->kernel;
	u64 named;

	return dso_is_in_kernel(dso) && kernel && dso_defining(dso, &vaddr) == kernel->dso &&
	       kernel_find_named(kernel, name, &named) && named == vaddr;
}

/* A call through this table may become anything, such as the store that frees a lock. */
static bool is_paravirtual(struct dso *dso, const struct insn *insn)
{
	u64 vaddr = insn->address.disp;
	const struct symbol *table;

	if (!dso_is_in_kernel(dso) || !insn->is_relative)
		return false;
	dso = dso_defining(dso, &vaddr);
	table = symtab_find(&dso->image->data, vaddr);
	return table && starts_with(table->name.str, "pv_ops");
}

/* Make an instruction of a file what Linux makes of it when it boots. */
void kernel_patch(struct dso *dso, struct insn *insn)
{
	if (insn->op == OP_CALL && is_named(dso, insn->imm, "__fentry__")) {
		*insn = (struct insn){
			insn->pc, .address = insn->address, .op = OP_NOP, .length = insn->length,
			.dest = GPR_NONE, .source = GPR_NONE,
		};
	} else if (insn->op == OP_JUMP && is_named(dso, insn->imm, "__x86_return_thunk")) {
		insn->op = OP_STOP;
		insn->uses_stack = true;
	} else if (insn->op == OP_CALL && is_paravirtual(dso, insn)) {
		insn->size = 0;
		insn->uses_stack = false;
	}
}

/* BTF does not say.  These are those that ordinary functions call. */
bool kernel_never_returns(struct dso *dso, const struct insn *call)
{
	static const char *const names[] = {
		"__stack_chk_fail", "__fortify_panic", "fortify_panic", "usercopy_abort", "panic",
		"do_exit", "do_group_exit", "kthread_exit", "do_task_dead", "make_task_dead",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (is_named(dso, call->imm, names[i]))
			return true;
	return false;
}

/* That is what takes the address of a per-CPU variable to one CPU's copy of it. */
bool loads_cpu_offset(const struct function *fn, u32 node)
{
	const struct insn *insn = &fn->nodes[node].insn;

	return (insn->op == OP_LOAD || insn->op == OP_ADD_LOADED) &&
	       is_named(fn->info->dso, insn->address.disp,
			insn->is_per_cpu ? "this_cpu_off" : "__per_cpu_offset");
}

/* Before @node.  If it does on one way there, it does on all. */
bool holds_cpu_offset(const struct function *fn, u32 node, u8 reg)
{
	for (int i = 0; dso_is_in_kernel(fn->info->dso) && reg < NR_GPRS && i < MAX_STEPS; i++) {
		const struct insn *insn;

		node = fn->nodes[node].follows ? node - 1 : fn->nodes[node].first_jump;
		if (node == NO_NODE)
			break;
		if (!(function_written(fn, node) & BIT(reg)))
			continue;
		insn = &fn->nodes[node].insn;
		if (insn->op != OP_COPY)
			return insn->op == OP_LOAD && loads_cpu_offset(fn, node);
		reg = insn->source;
	}
	return false;
}
