// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "records/field.h"
#include "util/diag.h"

const struct field_info field_info[FIELD_NR] = {
	[FIELD_TIME]			= { "time", KIND_TIME },
	[FIELD_TIME_APPROXIMATE]	= { "time_approximate", KIND_BOOL },
	[FIELD_CPU]			= { "cpu", KIND_DEC },
	[FIELD_COMM]			= { "comm", KIND_NAME },
	[FIELD_PID]			= { "pid", KIND_SIGNED },
	[FIELD_TID]			= { "tid", KIND_SIGNED },
	[FIELD_CGROUP]			= { "cgroup", KIND_NAME },
	[FIELD_EVENT]			= { "event", KIND_NAME },
	[FIELD_OFFSET]			= { "offset", KIND_DEC },
	[FIELD_VERDICT]			= { "verdict", KIND_NAME },
	[FIELD_REASON]			= { "reason", KIND_NAME },
	[FIELD_IP]			= { "ip", KIND_HEX },
	[FIELD_SYMBOL]			= { "symbol", KIND_NAME },
	[FIELD_SYMBOL_OFFSET]		= { "symbol_offset", KIND_HEX },
	[FIELD_DSO]			= { "dso", KIND_NAME },
	[FIELD_FILE]			= { "file", KIND_NAME },
	[FIELD_LINE]			= { "line", KIND_DEC },
	[FIELD_EXACT]			= { "exact", KIND_BOOL },
	[FIELD_NEXT_IP]			= { "next_ip", KIND_HEX },
	[FIELD_PERIOD]			= { "period", KIND_DEC },
	[FIELD_ADDR]			= { "addr", KIND_HEX },
	[FIELD_DATA_SYMBOL]		= { "data_symbol", KIND_NAME },
	[FIELD_DATA_OFFSET]		= { "data_offset", KIND_HEX },
	[FIELD_MAPPING]			= { "mapping", KIND_NAME },
	[FIELD_TYPE]			= { "type", KIND_NAME },
	[FIELD_MEMBER]			= { "member", KIND_NAME },
	[FIELD_MEMBER_OFFSET]		= { "member_offset", KIND_DEC },
	[FIELD_ALLOC_SYMBOL]		= { "alloc_symbol", KIND_NAME },
	[FIELD_ALLOC_FILE]		= { "alloc_file", KIND_NAME },
	[FIELD_ALLOC_LINE]		= { "alloc_line", KIND_DEC },
	[FIELD_ALLOC_SIZE]		= { "alloc_size", KIND_DEC },
	[FIELD_ALLOC_OFFSET]		= { "alloc_offset", KIND_DEC },
	[FIELD_PHYS_ADDR]		= { "phys_addr", KIND_HEX },
	[FIELD_DATA_PAGE_SIZE]		= { "data_page_size", KIND_DEC },
	[FIELD_CODE_PAGE_SIZE]		= { "code_page_size", KIND_DEC },
	[FIELD_OP]			= { "op", KIND_NAME },
	[FIELD_LEVEL]			= { "level", KIND_NAME },
	[FIELD_SNOOP]			= { "snoop", KIND_NAME },
	[FIELD_TLB]			= { "tlb", KIND_NAME },
	[FIELD_LOCKED]			= { "locked", KIND_BOOL },
	[FIELD_BLOCKED]			= { "blocked", KIND_NAME },
	[FIELD_DATA_SRC]		= { "data_src", KIND_HEX },
	[FIELD_HW_SOURCE]		= { "hw_source", KIND_HEX },
	[FIELD_LATENCY]			= { "latency", KIND_DEC },
	[FIELD_INSTRUCTION_LATENCY]	= { "instruction_latency", KIND_DEC },
	[FIELD_RETIRE_LATENCY]		= { "retire_latency", KIND_DEC },
	[FIELD_WEIGHT]			= { "weight", KIND_DEC },
	[FIELD_TRANSACTION]		= { "transaction", KIND_HEX },
	[FIELD_TSX_CYCLES]		= { "tsx_cycles", KIND_DEC },
	[FIELD_STATUS]			= { "status", KIND_HEX },
	[FIELD_TSC]			= { "tsc", KIND_DEC },
	[FIELD_FORMAT]			= { "format", KIND_NAME },
	[FIELD_SIZE]			= { "size", KIND_DEC },
	[FIELD_WARNINGS]		= { "warnings", KIND_TREE },
	[FIELD_TSX]			= { "tsx", KIND_TREE },
	[FIELD_TRACE]			= { "trace", KIND_TREE },
	[FIELD_COUNTS]			= { "counts", KIND_TREE },
	[FIELD_REGS]			= { "regs", KIND_TREE },
	[FIELD_USER_REGS]		= { "user_regs", KIND_TREE },
	[FIELD_XMM]			= { "xmm", KIND_TREE },
	[FIELD_BRANCHES]		= { "branches", KIND_TREE },
	[FIELD_COUNTERS]		= { "counters", KIND_TREE },
	[FIELD_INLINED]			= { "inlined", KIND_TREE },
	[FIELD_CALLCHAIN]		= { "callchain", KIND_TREE },
	[FIELD_BYTES]			= { "bytes", KIND_TREE },
};

/* Append those of @mask that are not in the list yet. */
void field_list_add(struct field_list *list, fields_t mask)
{
	for (unsigned int field = 0; field < FIELD_NR; field++)
		if (mask & ~list->mask & FIELD_BIT(field))
			list->fields[list->nr++] = field;
	list->mask |= mask;
}

static void field_list_remove(struct field_list *list, fields_t mask)
{
	struct field_list old = *list;

	*list = (struct field_list){};
	for (unsigned int i = 0; i < old.nr; i++)
		field_list_add(list, FIELD_BIT(old.fields[i]) & ~mask);
}

static fields_t lookup(const char *key)
{
	if (!strcmp(key, "all"))
		return FIELDS_ALL;
	if (!strcmp(key, "sym"))	/* as perf script has it */
		return F(SYMBOL);
	for (unsigned int field = 0; field < FIELD_NR; field++)
		if (!strcmp(key, field_info[field].key))
			return FIELD_BIT(field);
	die("--fields: there is no field \"%s\"; \"pebsdump dump --help\" lists them",
	    key);
}

/* "a,b" is exactly those; "+a,-b" changes the defaults. */
void field_list_parse(struct field_list *list, const char *text, fields_t defaults)
{
	char *copy = estrdup(text), *rest = copy, *item;

	*list = (struct field_list){};
	if (*text == '+' || *text == '-')
		field_list_add(list, defaults);
	while ((item = strsep(&rest, ","))) {
		if (*item == '-')
			field_list_remove(list, lookup(item + 1));
		else
			field_list_add(list, lookup(item + (*item == '+')));
	}
	free(copy);
	if (!list->nr)
		die("--fields: \"%s\" leaves nothing to print", text);
}
