/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that QEMU sees of the model; hooks.patch adds the calls.  QEMU's cpu.h
 * includes this file, so a change here rebuilds the whole x86 target.
 */
#ifndef PMULAB_HOOKS_H
#define PMULAB_HOOKS_H

typedef unsigned char u8;
typedef unsigned int u32;
typedef unsigned long u64;

/* A spare bit of hflags, which selects the instrumented translations. */
#define HF_PMULAB_MASK	BIT(29)

enum pmulab_branch {
	BRANCH_NONE,
	BRANCH_CONDITIONAL,
	BRANCH_JUMP,
	BRANCH_CALL,
	BRANCH_RETURN,
	BRANCH_INDIRECT_JUMP,
	BRANCH_INDIRECT_CALL,
	BRANCH_FAR,
};

enum pmulab_prefetch { PREFETCH_NONE, PREFETCH_TO_L1, PREFETCH_TO_L2 };

/* The instruction in flight.  Translated code notes here what it does. */
struct pmulab_insn {
	u64 ip;
	u64 load_address;	/* or what it prefetches */
	u64 store_address;
	union {
		struct {
			u8 loaded;
			u8 stored;
			u8 locked;
			u8 branch;
			u8 prefetch;
		};
		u64 notes;
	};
	u8 length;		/* of a conditional branch */
	bool user;
	bool started;
};

void pmulab_reset(CPUArchState *env);
void pmulab_cpuid(CPUArchState *env);
bool pmulab_rdmsr(CPUArchState *env, uintptr_t return_address);
bool pmulab_wrmsr(CPUArchState *env, uintptr_t return_address);
bool pmulab_rdpmc(CPUArchState *env);
void pmulab_interrupt(CPUArchState *env, int vector, bool exception);
u64 pmulab_tsc(void);
u64 pmulab_turn_ns(void);

#endif /* PMULAB_HOOKS_H */
