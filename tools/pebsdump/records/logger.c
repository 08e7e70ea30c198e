// SPDX-License-Identifier: GPL-2.0
/*
 * The logger's own code is easy to tell.  But it shares libc, the vDSO and the
 * kernel with the program, and the real allocator is the program's although the
 * logger calls it.
 *
 * So the logger marks the registers when it calls out for itself.  Samples
 * without registers, and those of release 0.1, which made no marks, are judged
 * by what they touch and by when the thread wrote to the log.
 */
#include "heap/heap.h"
#include "records/fill.h"
#include "records/logger.h"

/* Between a sample in the clock's code and the time that it returns, there may be an NMI. */
#define CLOCK_NS	50000

/* The most that a fault on a page of the log, and the mapping of a chunk, should take. */
#define FAULT_NS	1000000
#define CHUNK_NS	50000000

#define COPIER_SHIFT	8

#define PERF_REG_DI		5
#define PERF_REGS_GENERAL	0xff00ff

static bool is_logger(const struct dso *dso)
{
	return dso && dso->basename.len == strlen(HEAP_LOGGER) &&
	       !strcmp(dso->basename.str, HEAP_LOGGER);
}

/* The logger maps its log before the program can map any file of its own. */
void logger_note_files(struct logger *logger, const struct dsos *dsos)
{
	for (const struct dso *dso = dsos->list; dso && dso->number > logger->nr_dsos;
	     dso = dso->next) {
		logger->is_loaded |= is_logger(dso);
		if (logger->is_loaded && !logger->log && dso->kind == DSO_MEMORY &&
		    strstr(dso->basename.str, HEAP_LOG_SUFFIX))
			logger->log = dso;
	}
	logger->nr_dsos = dsos->nr;
}

/* Only the mapping is looked up, so that no file is opened for the sake of a dropped sample. */
static const struct dso *dso_at(const struct record *record, u64 addr)
{
	const struct map *map = space_find(&record->context.thread->process->space,
					   &record->machine->history, addr, record->context.time);

	return map ? map->dso : NULL;
}

static bool is_in_log(const struct logger *logger, const struct record *record, u64 addr)
{
	return logger->log && dso_at(record, addr) == logger->log;
}

/* The registers that matter here. */
struct telltales {
	bool has_regs;
	bool is_marked;
	u64 first_argument;
};

static struct telltales read_regs(const struct record *record)
{
	const struct hardware *hw = record->hardware;
	struct telltales found = {};

	if (hw && hw->walk.layout.regs >= 0) {
		const struct pebs_layout *layout = &hw->walk.layout;

		for (int reg = PEBS_REG_AX; reg <= PEBS_REG_R15; reg++)
			if (pebs_record_reg(hw->record.data, layout, reg) == HEAP_MARK)
				found.is_marked = true;
		found.first_argument = pebs_record_reg(hw->record.data, layout, PEBS_REG_DI);
		found.has_regs = true;
	} else if (record_has(record, FIELD_REGS)) {
		const struct sample_regs *regs = &record->sample->regs;
		struct cursor values = regs->values;

		for (u64 mask = regs->mask; mask && values.left; mask &= mask - 1) {
			u64 value = take64(&values);

			found.is_marked |= value == HEAP_MARK;
			if (__builtin_ctzll(mask) == PERF_REG_DI)
				found.first_argument = value;
		}
		found.has_regs = (regs->mask & PERF_REGS_GENERAL) == PERF_REGS_GENERAL;
	}
	return found;
}

static bool find_gap(const struct record *record, struct heap_gap *gap)
{
	return record->heap && record_has_log_time(record) &&
	       heap_find_gap(record->heap, record_get(record, FIELD_TID), record->context.time,
			     gap);
}

/* Where the thread entered the kernel, or 0 if the sample does not say. */
static u64 user_ip(const struct record *record)
{
	struct cursor entries = record->sample->callchain;

	if (!(record->event->attr.sample_type & PERF_SAMPLE_CALLCHAIN) ||
	    !record_has(record, FIELD_CALLCHAIN))
		return 0;
	while (entries.left >= sizeof(u64))
		if (take64(&entries) == (u64)PERF_CONTEXT_USER)
			return take64(&entries);
	return 0;
}

/* The kernel works for the logger when that takes a chunk, or first writes to a page of one. */
static bool owns_kernel_sample(const struct record *record)
{
	const struct dso *caller = dso_at(record, user_ip(record));
	struct heap_gap gap;

	if (caller && !starts_with(caller->basename.str, "libc."))
		return is_logger(caller);
	return find_gap(record, &gap) &&
	       record->context.time - gap.start < (gap.takes_chunk ? CHUNK_NS :
						   gap.takes_page ? FAULT_NS : 0);
}

static bool is_clock(const struct record *record, const struct dso *dso)
{
	const struct symbol *symbol;

	if (!strcmp(dso->path.str, "[vdso]"))
		return true;
	symbol = resolve_code(record->machine, &record->context,
			      record->value[FIELD_IP].n)->symbol;
	return symbol && strstr(symbol->name.str, "clock_gettime");
}

static bool is_timing_a_record(const struct record *record)
{
	u64 time = record->context.time;
	struct heap_gap gap;

	return find_gap(record, &gap) && min_u64(time - gap.start, gap.end - time) < CLOCK_NS;
}

static u64 *slot_of(u64 *set, u64 value)
{
	return &set[hash_small(value, LOGGER_SET_BITS)];
}

/* A sample in libc, the dynamic loader or the vDSO. */
static bool owns_shared_sample(struct logger *logger, const struct record *record,
			       const struct dso *dso)
{
	u64 copier = record->value[FIELD_IP].n >> COPIER_SHIFT;
	u64 addr = record_get(record, FIELD_ADDR), line = addr / CACHE_LINE;
	struct telltales regs = read_regs(record);

	if (regs.is_marked || (regs.has_regs && heap_has_marks(record->heap)))
		return regs.is_marked;
	if (is_clock(record, dso))
		return is_timing_a_record(record);
	/* Release 0.1 had memcpy() and memcmp() move words from its stack to the log. */
	if (is_in_log(logger, record, addr)) {
		*slot_of(logger->copiers, copier) = copier;
		return true;
	}
	if (regs.has_regs)
		return is_in_log(logger, record, regs.first_argument);
	return *slot_of(logger->copiers, copier) == copier && line &&
	       *slot_of(logger->lines, line) == line;
}

static bool is_shared_code(const struct dso *dso)
{
	const char *name = dso->basename.str;

	return starts_with(name, "libc.") || starts_with(name, "libc-2.") ||
	       starts_with(name, "ld-") || !strcmp(name, "[vdso]");
}

bool logger_owns(struct logger *logger, const struct record *record)
{
	u64 line = record_get(record, FIELD_ADDR) / CACHE_LINE;
	const struct dso *dso;

	if (!record->context.thread || record->is_guest || !record_has(record, FIELD_IP))
		return false;
	if (record->context.kernel)
		return owns_kernel_sample(record);
	dso = dso_at(record, record->value[FIELD_IP].n);
	if (!is_logger(dso))
		return dso && is_shared_code(dso) && owns_shared_sample(logger, record, dso);
	*slot_of(logger->lines, line) = line;
	return true;
}
