/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Everything that can be known of a record.  The names are promised for ever.
 */
#ifndef PEBSDUMP_FIELD_H
#define PEBSDUMP_FIELD_H

#include "util/name.h"

enum kind {
	KIND_DEC,
	KIND_SIGNED,
	KIND_CHANGE,	/* signed, of 64 bits */
	KIND_HEX,	/* a string in JSON, whose numbers have only 53 bits */
	KIND_TIME,	/* nanoseconds, which text shows as seconds */
	KIND_BOOL,
	KIND_PERCENT,	/* in hundredths */
	KIND_NAME,
	KIND_TREE,	/* not a single value: see output/tree.h */
};

union value {
	u64 n;
	const struct name *name;
};

/* In the order in which they are printed, unless the user gives another. */
enum field {
	FIELD_TIME,
	FIELD_TIME_APPROXIMATE,
	FIELD_CPU,
	FIELD_COMM,
	FIELD_PID,
	FIELD_TID,
	FIELD_CGROUP,
	FIELD_EVENT,
	FIELD_OFFSET,
	FIELD_VERDICT,
	FIELD_REASON,
	FIELD_IP,
	FIELD_SYMBOL,
	FIELD_SYMBOL_OFFSET,
	FIELD_DSO,
	FIELD_FILE,
	FIELD_LINE,
	FIELD_EXACT,
	FIELD_NEXT_IP,
	FIELD_PERIOD,
	FIELD_ADDR,
	FIELD_DATA_SYMBOL,
	FIELD_DATA_OFFSET,
	FIELD_MAPPING,
	FIELD_TYPE,
	FIELD_MEMBER,
	FIELD_MEMBER_OFFSET,
	FIELD_ALLOC_SYMBOL,
	FIELD_ALLOC_FILE,
	FIELD_ALLOC_LINE,
	FIELD_ALLOC_SIZE,
	FIELD_ALLOC_OFFSET,
	FIELD_PHYS_ADDR,
	FIELD_DATA_PAGE_SIZE,
	FIELD_CODE_PAGE_SIZE,
	FIELD_OP,
	FIELD_LEVEL,
	FIELD_SNOOP,
	FIELD_TLB,
	FIELD_LOCKED,
	FIELD_BLOCKED,
	FIELD_DATA_SRC,
	FIELD_HW_SOURCE,
	FIELD_LATENCY,
	FIELD_INSTRUCTION_LATENCY,
	FIELD_RETIRE_LATENCY,
	FIELD_WEIGHT,
	FIELD_TRANSACTION,
	FIELD_TSX_CYCLES,
	FIELD_STATUS,
	FIELD_TSC,
	FIELD_FORMAT,
	FIELD_SIZE,
	FIELD_WARNINGS,
	FIELD_TSX,
	FIELD_TRACE,
	FIELD_COUNTS,
	FIELD_REGS,
	FIELD_USER_REGS,
	FIELD_XMM,
	FIELD_BRANCHES,
	FIELD_COUNTERS,
	FIELD_INLINED,
	FIELD_CALLCHAIN,
	FIELD_BYTES,
	FIELD_NR
};

/* A set of fields.  There are too many for one word. */
#define fields_t		__uint128_t

#define FIELD_BIT(field)	((fields_t)1 << (field))
#define F(name)			FIELD_BIT(FIELD_##name)
#define FIELDS(first, last)	(2 * F(last) - F(first))
#define FIELDS_ALL		(FIELD_BIT(FIELD_NR) - 1)

/* Groups that are worked out together, and only if one of them is wanted. */
#define FIELDS_CODE		(FIELDS(SYMBOL, LINE) | F(INLINED))
#define FIELDS_SOURCE_LINE	FIELDS(FILE, LINE)
#define FIELDS_DATA		FIELDS(DATA_SYMBOL, MAPPING)
#define FIELDS_TYPE		FIELDS(TYPE, MEMBER_OFFSET)
#define FIELDS_ALLOC		FIELDS(ALLOC_SYMBOL, ALLOC_OFFSET)
#define FIELDS_OBJECT		(FIELDS_TYPE | FIELDS_ALLOC)
#define FIELDS_ACCESS		FIELDS(OP, BLOCKED)
#define FIELDS_NAMED		(F(COMM) | FIELDS_CODE | FIELDS_DATA | FIELDS_OBJECT | F(CALLCHAIN))
#define FIELDS_LARGE		FIELDS(REGS, BYTES)

/* The next record may change or free these names.  All others last as long as their source. */
#define FIELDS_FLEETING		(F(COMM) | F(CGROUP) | F(EVENT))
#define NR_FLEETING		3

struct field_info {
	const char *key;
	enum kind kind;
};

extern const struct field_info field_info[FIELD_NR];

struct field_list {
	u8 fields[FIELD_NR];
	unsigned int nr;
	fields_t mask;
};

void field_list_add(struct field_list *list, fields_t mask);
void field_list_parse(struct field_list *list, const char *text, fields_t defaults);

#endif /* PEBSDUMP_FIELD_H */
