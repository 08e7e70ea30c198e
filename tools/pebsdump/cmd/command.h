/* SPDX-License-Identifier: GPL-2.0 */
/* The commands, and what the command line tells them. */
#ifndef PEBSDUMP_COMMAND_H
#define PEBSDUMP_COMMAND_H

#include "cmd/record.h"
#include "output/out.h"
#include "records/source.h"
#include "tables/annotation.h"

enum command_id {
	CMD_RECORD,
	CMD_TOP,
	CMD_DUMP,
	CMD_CHECK,
	CMD_REPORT,
	CMD_ANNOTATE,
	CMD_DIFF,
	CMD_CONVERT,
	CMD_ARCHIVE,
	CMD_DOCTOR,
	CMD_NR
};

enum style { STYLE_TEXT, STYLE_JSON, STYLE_CSV, STYLE_HTML, STYLE_FOLDED, STYLE_PPROF };

enum color { COLOR_AUTO, COLOR_ALWAYS, COLOR_NEVER };

struct options {
	struct source_options source;
	struct record_options record;
	struct annotate_options annotate;
	const char *output;
	char *default_output;	/* if that was made up from the input's name */
	const char *fields;
	const char *type;
	const char *baseline;	/* the first of diff's two inputs */
	enum style style;
	enum color color;
	bool hex;
	bool no_pager;
	bool by_events;
	bool with_source;
	bool has_top;
	size_t top;
	unsigned int table;	/* top's; see struct view */
	u64 interval_ns, nr_intervals;
	bool has_limit;
	double limit;		/* of --fail-above, as a fraction */
};

struct command {
	const char *name;
	const char *synopsis;
	const char *summary;
	bool reads_input;
	/* Returns an exit status.  On STATUS_FAILED no output file is left. */
	int (*run)(const struct options *options, struct out *out);
};

extern const struct command commands[CMD_NR];

int cmd_record(const struct options *options, struct out *out);
int cmd_top(const struct options *options, struct out *out);
int cmd_dump(const struct options *options, struct out *out);
int cmd_check(const struct options *options, struct out *out);
int cmd_report(const struct options *options, struct out *out);
int cmd_annotate(const struct options *options, struct out *out);
int cmd_diff(const struct options *options, struct out *out);
int cmd_convert(const struct options *options, struct out *out);
int cmd_archive(const struct options *options, struct out *out);
int cmd_doctor(const struct options *options, struct out *out);

/* annotate.c */
bool annotate_is_input(const char *word);

/* convert.c and convert_pprof.c */
void convert_keep_private(const struct source *source, struct out *out);
int convert_to_pprof(const struct options *options, struct out *out);

/* options.c */
bool options_parse(struct options *options, enum command_id command, int argc,
		   char **argv);
void options_help(enum command_id command, struct out *out);

#endif /* PEBSDUMP_COMMAND_H */
