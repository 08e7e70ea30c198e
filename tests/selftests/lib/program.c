// SPDX-License-Identifier: GPL-2.0
#include <stddef.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <linux/bpf.h>
#include <linux/bpf_perf_event.h>

#include "program.h"

#define INSN(op, to, from, offset, value)	{ op, to, from, offset, value }
#define SET(to, value)		INSN(BPF_ALU64 | BPF_MOV, to, 0, 0, value)
#define MOVE(to, from)		INSN(BPF_ALU64 | BPF_MOV | BPF_X, to, from, 0, 0)
#define APPLY(op, to, value)	INSN(BPF_ALU64 | (op), to, 0, 0, value)

/* Register 6 has the context, and 7 the witness. */
#define FETCH(field)								\
	INSN(BPF_LDX | BPF_MEM | BPF_DW, 0, 6, offsetof(struct bpf_perf_event_data, field), 0)
#define TELL(field)								\
	INSN(BPF_STX | BPF_MEM | BPF_DW, 7, 0, offsetof(struct witness, field), 0)
#define RECALL(field)								\
	INSN(BPF_LDX | BPF_MEM | BPF_DW, 0, 7, offsetof(struct witness, field), 0)
#define ADD_TO(field)								\
	INSN(BPF_STX | BPF_ATOMIC | BPF_DW, 7, 0, offsetof(struct witness, field), BPF_ADD)

static int bpf(int command, union bpf_attr *attr)
{
	return syscall(SYS_bpf, command, attr, sizeof(*attr));
}

static int make_map(void)
{
	static union bpf_attr attr = {
		.map_type	= BPF_MAP_TYPE_ARRAY,
		.key_size	= sizeof(u32),
		.value_size	= sizeof(struct witness),
		.max_entries	= 1,
		.map_flags	= BPF_F_MMAPABLE,
	};
	int map = bpf(BPF_MAP_CREATE, &attr);

	if (map < 0)
		skip("cannot make a BPF map: %s", strerror(errno));
	return map;
}

struct program program_load(bool stack)
{
	int map = make_map();
	const struct bpf_insn get_stack = INSN(BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_get_stack);
	const struct bpf_insn code[] = {
		MOVE(6, 1),
		INSN(BPF_LD | BPF_IMM | BPF_DW, 7, BPF_PSEUDO_MAP_VALUE, 0, map),
		INSN(0, 0, 0, 0, 0),
		RECALL(running), ADD_TO(nested),
		SET(0, 1), ADD_TO(running), ADD_TO(runs),

		MOVE(2, 7),
		APPLY(BPF_ADD, 2, offsetof(struct witness, stack)),
		SET(3, sizeof(((struct witness *)0)->stack)),
		SET(4, BPF_F_USER_STACK),
		stack ? get_stack : (struct bpf_insn)SET(0, 0),

		SET(0, -1), ADD_TO(running),
		FETCH(regs.rip), TELL(ip),
		FETCH(regs.r8), TELL(r8),
		FETCH(sample_period), TELL(period),
		FETCH(addr), TELL(addr),
		APPLY(BPF_AND, 0, sizeof(u64)),
		INSN(BPF_JMP | BPF_EXIT, 0, 0, 0, 0),
	};
	static union bpf_attr attr;
	struct program program;

	attr.prog_type = BPF_PROG_TYPE_PERF_EVENT;
	attr.insns = (unsigned long)code;
	attr.insn_cnt = ARRAY_SIZE(code);
	attr.license = (unsigned long)"GPL";
	program.fd = bpf(BPF_PROG_LOAD, &attr);
	CHECK(program.fd >= 0);
	program.saw = mmap(NULL, sizeof(*program.saw), PROT_READ | PROT_WRITE, MAP_SHARED, map, 0);
	CHECK(program.saw != MAP_FAILED);
	close(map);
	return program;
}

int program_attach(const struct program *program, const struct event *event)
{
	return ioctl(event->fd, PERF_EVENT_IOC_SET_BPF, program->fd) ? errno : 0;
}

int program_link(const struct program *program, const struct event *event)
{
	static union bpf_attr attr;
	int link;

	attr.link_create.prog_fd = program->fd;
	attr.link_create.target_fd = event->fd;
	attr.link_create.attach_type = BPF_PERF_EVENT;
	link = bpf(BPF_LINK_CREATE, &attr);
	CHECK(link >= 0);
	return link;
}
