/* SPDX-License-Identifier: GPL-2.0 */
/* Telling the heap logger's own samples from the program's. */
#ifndef PEBSDUMP_LOGGER_H
#define PEBSDUMP_LOGGER_H

#include "records/record.h"

#define LOGGER_SET_BITS	10

/**
 * struct logger - what is known of the logger in one capture
 * @is_loaded:	some process has mapped it
 * @nr_dsos:	how many of the machine's files have been looked at
 * @log:	the log, as the processes map it, or NULL
 * @copiers:	stretches of libc's code that have touched the log
 * @lines:	cache lines that the logger's code has touched
 */
struct logger {
	bool is_loaded;
	u32 nr_dsos;
	const struct dso *log;
	u64 copiers[1 << LOGGER_SET_BITS];
	u64 lines[1 << LOGGER_SET_BITS];
};

void logger_note_files(struct logger *logger, const struct dsos *dsos);

/* @record needs its context, but no names. */
bool logger_owns(struct logger *logger, const struct record *record);

#endif /* PEBSDUMP_LOGGER_H */
