/* SPDX-License-Identifier: GPL-2.0 */
/* tour.h says what each loop does. */

#include <asm/unistd.h>

/* enum in linux/perf_event.h */
#define COND		1
#define UNCOND		2
#define IND		3
#define CALL		4
#define IND_CALL	5
#define RET		6

#define MADV_DONTNEED	4
#define PAGE_SIZE	4096

.macro function name
	.globl	\name
	.type	\name, @function
\name:
.endm

.macro end name
	.size	\name, . - \name
.endm

/* Hidden, so that perf does not take it for a function. */
.macro mark name
	.globl	\name
	.hidden	\name
\name:
.endm

	.text
function tour_loop
	lea	tour_other_leaf(%rip), %rsi
	lea	.Lhopped(%rip), %rdx
.Lround:
	call	tour_leaf
.Lreturned:
	call	*%rsi
.Lreturned_again:
	test	%rdi, %rdi
	jz	.Lnever
.Ljump:
	jmp	.Ljumped
.Lnever:
	ud2
.Ljumped:
	nop
.Lhop:
	jmp	*%rdx
	ud2
.Lhopped:
	.fill	4, 1, 0x90
	dec	%rdi
.Lagain:
	jnz	.Lround
	ret
end tour_loop

function tour_leaf
	.fill	3, 1, 0x90
.Lreturn:
	ret
end tour_leaf

function tour_other_leaf
	.fill	4, 1, 0x90
.Lother_return:
	ret
end tour_other_leaf

	.data
	.globl	tour_steps
tour_steps:
	.quad	.Lround, tour_leaf, CALL, 1
	.quad	.Lreturn, .Lreturned, RET, 4
	.quad	.Lreturned, tour_other_leaf, IND_CALL, 1
	.quad	.Lother_return, .Lreturned_again, RET, 5
	.quad	.Ljump, .Ljumped, UNCOND, 3
	.quad	.Lhop, .Lhopped, IND, 2
	.quad	.Lagain, .Lround, COND, 6

	.text
function zigzag_loop
	lea	.Lzig(%rip), %rax
	lea	.Lzag(%rip), %rdx
1:	xchg	%rax, %rdx
mark the_zigzag
	jmp	*%rax
.Lzig:	jmp	2f
.Lzag:	jmp	2f
	ud2
2:	dec	%rdi
	jnz	1b
	ret
end zigzag_loop

function kernel_loop
	mov	%rdi, %r8
1:	mov	$__NR_madvise, %eax
	lea	page(%rip), %rdi
	mov	$PAGE_SIZE, %esi
	mov	$MADV_DONTNEED, %edx
mark the_syscall
	syscall
mark after_the_syscall
	nop
mark the_fault
	mov	(%rdi), %rax
	dec	%r8
	jnz	1b
	ret
end kernel_loop

function descend
mark the_first_call
	call	recurse
	ret
end descend

function recurse
	call	tour_leaf
	call	1f
1:	pop	%rax
	sub	$1, %rsi
	jc	2f
mark the_next_call
	call	recurse
	ret
2:	mov	$__NR_sched_yield, %eax
	syscall
	mov	$1000, %ecx
mark in_the_depths
	dec	%ecx
	jnz	in_the_depths
	dec	%rdi
	jnz	2b
mark out_of_the_depths
	ret
end recurse

	.bss
	.balign	PAGE_SIZE
page:	.skip	PAGE_SIZE

	.section .note.GNU-stack, "", @progbits
