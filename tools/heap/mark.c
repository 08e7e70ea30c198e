// SPDX-License-Identifier: GPL-2.0
#include "format.h"
#include "mark.h"

#define TEXT_OF(x)	#x
#define TEXT(x)		TEXT_OF(x)

/* %rbp is left for call chains.  No mark may remain for the program to run with. */
asm(".pushsection .text\n"
	".globl call_marked\n"
	".hidden call_marked\n"
	".type call_marked, @function\n"
"call_marked:\n"
	".cfi_startproc\n"
	"movabs $" TEXT(HEAP_MARK) ", %r8\n"
	".irp reg, rbx, r12, r13, r14, r15\n"
	"	push %\\reg\n"
	"	.cfi_adjust_cfa_offset 8\n"
	"	.cfi_rel_offset \\reg, 0\n"
	"	mov %r8, %\\reg\n"
	".endr\n"
	".irp reg, r9, r10, r11\n"
	"	mov %r8, %\\reg\n"
	".endr\n"
	"mov %rdi, %rax\n"
	"mov %rsi, %rdi\n"
	"call *%rax\n"
	".irp reg, r8d, r9d, r10d, r11d\n"
	"	xor %\\reg, %\\reg\n"
	".endr\n"
	".irp reg, r15, r14, r13, r12, rbx\n"
	"	pop %\\reg\n"
	"	.cfi_adjust_cfa_offset -8\n"
	"	.cfi_restore \\reg\n"
	".endr\n"
	"ret\n"
	".cfi_endproc\n"
	".size call_marked, . - call_marked\n"
	".popsection\n");
