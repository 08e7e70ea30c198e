/* SPDX-License-Identifier: GPL-2.0 */
/* Loops whose events are known exactly. */
#ifndef LOOPS_H
#define LOOPS_H

#define SMALL_WORDS	1024		/* fits L1 */
#define LARGE_WORDS	(2 << 20)	/* fits no cache, nor the TLB */

/* What load_loop() keeps in two registers that the layouts order differently. */
#define MARK_RBX	0xb0b0
#define MARK_RCX	0xc0c0

extern unsigned long small[SMALL_WORDS], large[LARGE_WORDS], shared_word;
extern const char the_load[], the_branch[];

/* A round is five instructions, among them the_load from @small, and the_branch. */
void load_loop(unsigned long rounds);

/* A round has one store to @small. */
void store_loop(unsigned long rounds);

/* A round has one load of 16 bytes. */
void vector_loop(unsigned long rounds);

/* A round has one load from @large, which misses everything. */
void miss_loop(unsigned long rounds);

/* The same, but the line was prefetched @ahead rounds before. */
void prefetch_loop(unsigned long rounds, unsigned long ahead);

/* A round has a branch that no predictor can learn. */
void coin_loop(unsigned long rounds);

/* CPUs 0 and 1 each add to @shared_word, once a round. */
void share_between_two_cpus(unsigned long rounds);

#endif /* LOOPS_H */
