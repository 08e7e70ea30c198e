/* SPDX-License-Identifier: GPL-2.0 */
/* Loops whose branches are known exactly. */
#ifndef TOUR_H
#define TOUR_H

#define TOUR_STEPS	7

/* A taken branch. */
struct step {
	unsigned long from, to;
	unsigned long type;		/* PERF_BR_* */
	unsigned long instructions;	/* since the step before, this one included */
};

/* A round takes each branch of @tour_steps in turn, and passes one that is not taken. */
extern const struct step tour_steps[TOUR_STEPS];
void tour_loop(unsigned long rounds);

/* A round takes the_zigzag, never twice to the same place, and two steady branches. */
extern const char the_zigzag[];
void zigzag_loop(unsigned long rounds);

/* A round makes a system call and takes a page fault. */
extern const char the_syscall[], after_the_syscall[], the_fault[];
void kernel_loop(unsigned long rounds);

/*
 * Go through the_first_call and @depth times through the_next_call. Then, in each of
 * @rounds, give up the CPU and spin in_the_depths. Calls that are over come on the way.
 */
extern const char the_first_call[], the_next_call[], in_the_depths[], out_of_the_depths[];
void descend(unsigned long rounds, unsigned long depth);

#endif /* TOUR_H */
