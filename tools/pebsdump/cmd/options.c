// SPDX-License-Identifier: GPL-2.0
/* One table gives both the parser and --help. */
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/command.h"
#include "input/archive.h"
#include "output/view.h"
#include "records/fill.h"
#include "tables/profile.h"
#include "util/diag.h"

#define RECORD		BIT(CMD_RECORD)
#define TOP		BIT(CMD_TOP)
#define DUMP		BIT(CMD_DUMP)
#define CHECK		BIT(CMD_CHECK)
#define REPORT		BIT(CMD_REPORT)
#define ANNOTATE	BIT(CMD_ANNOTATE)
#define DIFF		BIT(CMD_DIFF)
#define CONVERT		BIT(CMD_CONVERT)
#define ARCHIVE		BIT(CMD_ARCHIVE)
#define DOCTOR		BIT(CMD_DOCTOR)
#define SAMPLERS	(RECORD | TOP)
#define READERS		(DUMP | CHECK | REPORT)
#define NAMERS		(DUMP | REPORT | ANNOTATE | CONVERT)
#define EVERY		(READERS | ANNOTATE | DIFF | CONVERT | ARCHIVE | DOCTOR)

#define DEFAULT_TOP	10
#define DEFAULT_INTERVAL (2 * NSEC_PER_SEC)
#define HELP_COLUMN	27
#define LONG_BASE	256	/* getopt's value for the first option */
#define OPERAND		1	/* and for a word that is no option */

struct parser {
	struct options *options;
	const struct option_info *option;
	const char *style_option;
	const char *buffer_option;	/* one that needs --raw */
	const char *pprof_option;	/* one that convert has only for pprof */
	bool has_enabled, has_sort;
};

struct option_info {
	const char *name;
	char letter;
	const char *argument;	/* in brackets if it is optional */
	unsigned int commands;
	void (*set)(struct parser *parser, const char *text);
	int which;		/* for setters that serve several options */
	const char *help;
	bool letter_is_flag;	/* so that other letters may follow it */
};

static __noreturn void reject(const struct parser *parser, const char *text,
			      const char *wanted)
{
	die("--%s: \"%s\" is not %s", parser->option->name, text, wanted);
}

static u64 parse_number(const struct parser *parser, const char *text, int base,
			u64 max, const char *wanted)
{
	char *end;
	u64 n;

	errno = 0;
	n = strtoull(text, &end, base);
	if (!isxdigit((u8)*text) || *end || errno || n > max)
		reject(parser, text, wanted);
	return n;
}

/* @words ends with NULL. */
static int parse_choice(const struct parser *parser, const char *text,
			const char *const *words, const char *wanted)
{
	for (int i = 0; words[i]; i++)
		if (!strcmp(text, words[i]))
			return i;
	reject(parser, text, wanted);
}

static void set_output(struct parser *parser, const char *text)
{
	if (!*text)
		reject(parser, text, "a file name");
	parser->options->output = text;
}

static void set_style(struct parser *parser, const char *text)
{
	if (parser->style_option &&
	    parser->style_option != parser->option->name)
		die("--%s and --%s cannot be used together",
		    parser->style_option, parser->option->name);
	parser->style_option = parser->option->name;
	parser->options->style = parser->option->which;
	if (text)
		set_output(parser, text);
}

static void set_fields(struct parser *parser, const char *text)
{
	parser->options->fields = text;
}

static void set_hex(struct parser *parser, const char *text __maybe_unused)
{
	parser->options->hex = true;
}

static void set_no_pager(struct parser *parser, const char *text __maybe_unused)
{
	parser->options->no_pager = true;
}

static void set_top(struct parser *parser, const char *text)
{
	parser->options->top =
		parse_number(parser, text, 10, U32_MAX, "a number") ?: TOP_ALL;
	parser->options->has_top = true;
}

static void set_asm(struct parser *parser, const char *text __maybe_unused)
{
	parser->options->annotate.with_asm = true;
}

static void set_context(struct parser *parser, const char *text)
{
	parser->options->annotate.context = parse_number(parser, text, 10, U32_MAX, "a number");
}

static void set_with_source(struct parser *parser, const char *text __maybe_unused)
{
	parser->options->with_source = true;
}

static void set_limit(struct parser *parser, const char *text)
{
	size_t length = strspn(text, "0123456789.");
	char *end;

	parser->options->limit = strtod(text, &end) / 100;
	parser->options->has_limit = true;
	if (!length || end != text + length || (*end && strcmp(end, "%")))
		reject(parser, text, "a percentage, such as 5%");
}

static void set_sort(struct parser *parser, const char *text)
{
	static const char *const words[] = { "latency", "events", NULL };

	parser->options->by_events = parse_choice(parser, text, words, "latency or events");
	parser->has_sort = true;
}

static void set_format(struct parser *parser, const char *text)
{
	static const char *const words[] = { "perf", "pprof", NULL };

	parser->options->style = parse_choice(parser, text, words, "perf or pprof") ?
				 STYLE_PPROF : STYLE_TEXT;
}

static void set_type(struct parser *parser, const char *text)
{
	bool has_keyword = starts_with(text, "struct ") || starts_with(text, "class ") ||
			   starts_with(text, "union ");

	if (!*text)
		reject(parser, text, "the name of a type");
	parser->options->type = has_keyword ? strchr(text, ' ') + 1 : text;
}

static void set_color(struct parser *parser, const char *text)
{
	static const char *const words[] = { "auto", "always", "never", NULL };

	parser->options->color = parse_choice(parser, text ?: "always", words,
					      "auto, always or never");
}

static void set_filter(struct parser *parser, const char *text)
{
	filter_add(&parser->options->source.filter, parser->option->which,
		   parser->option->name, text);
}

static const char *existing(const struct parser *parser, const char *path,
			    bool directory)
{
	struct stat st;

	if (stat(path, &st) || access(path, R_OK))
		die("--%s: %s: %m", parser->option->name, path);
	if (!!S_ISDIR(st.st_mode) != directory)
		reject(parser, path, directory ? "a directory" : "a file");
	return path;
}

static void set_sysroot(struct parser *parser, const char *text)
{
	parser->options->source.paths.sysroot = existing(parser, text, true);
}

static void set_source_tree(struct parser *parser, const char *text)
{
	words_add(&parser->options->annotate.trees, estrdup(existing(parser, text, true)));
}

static void set_kallsyms(struct parser *parser, const char *text)
{
	parser->options->source.paths.kallsyms = existing(parser, text, false);
}

static void set_vmlinux(struct parser *parser, const char *text)
{
	parser->options->source.paths.vmlinux = existing(parser, text, false);
}

static void set_wrapper(struct parser *parser, const char *text)
{
	struct wrappers *wrappers = &parser->options->source.wrappers;

	if (!*text)
		reject(parser, text, "the name of a function");
	wrappers->names = must(reallocarray(wrappers->names, wrappers->nr + 1, sizeof(text)));
	wrappers->names[wrappers->nr++] = text;
}

static void set_raw(struct parser *parser, const char *text)
{
	parser->options->source.bare.format = hardware_format_by_name(text);
	if (!parser->options->source.bare.format)
		reject(parser, text, "a PEBS record format: 1 to 6, or arch");
}

/* rdmsr prints 100000001 and means hexadecimal; others would mean decimal. */
static u64 parse_register(struct parser *parser, const char *text, u64 max)
{
	bool decimal = *text != '0' && !text[strspn(text, "0123456789")];
	u64 n = parse_number(parser, text, decimal ? 10 : 16, max,
			     "a number in range");

	if (decimal && n > 255)
		die("--%s: %s could be decimal or hexadecimal; write it in hexadecimal, with 0x",
		    parser->option->name, text);
	parser->buffer_option = parser->option->name;
	return n;
}

static void set_enabled(struct parser *parser, const char *text)
{
	parser->options->source.bare.enabled = parse_register(parser, text, U64_MAX);
	parser->has_enabled = true;
}

static void set_model(struct parser *parser, const char *text)
{
	parser->options->source.bare.model = parse_register(parser, text, 0xffff);
}

static void set_core_type(struct parser *parser, const char *text)
{
	parser->options->source.bare.core_type = parse_register(parser, text, 0xff);
}

static void set_config(struct parser *parser, const char *text)
{
	parser->options->source.bare.config = parse_register(parser, text, U32_MAX);
}

static void set_input(struct parser *parser, const char *text)
{
	static const char *const words[] = { "auto", "binary", "bytes", "words",
					     NULL };

	parser->options->source.bare.form = parse_choice(parser, text, words,
							 "auto, binary, bytes or words");
	parser->buffer_option = parser->option->name;
}

static void set_capture(struct parser *parser, const char *text)
{
	if (!*text)
		reject(parser, text, "a file name");
	parser->options->record.output = text;
}

/* A comma between slashes is part of an event. */
static void set_events(struct parser *parser, const char *text)
{
	const char *start = text;
	bool in_terms = false;

	for (const char *c = text; ; c++) {
		in_terms ^= *c == '/';
		if (*c && (*c != ',' || in_terms))
			continue;
		words_add(&parser->options->record.events, estrndup(start, c - start));
		if (!*c)
			return;
		start = c + 1;
	}
}

static void set_pids(struct parser *parser, const char *text)
{
	if (*text < '1' || *text > '9' || text[strspn(text, "0123456789,")])
		reject(parser, text, "a list of process IDs");
	parser->options->record.pids = text;
}

static u64 parse_range(const struct parser *parser, const char *text, u64 min, u64 max,
		       const char *what)
{
	char wanted[96];
	u64 n;

	snprintf(wanted, sizeof(wanted), "%s from %llu to %llu", what, min, max);
	n = parse_number(parser, text, 10, max, wanted);
	if (n < min)
		reject(parser, text, wanted);
	return n;
}

static void set_period(struct parser *parser, const char *text)
{
	parser->options->record.period = parse_range(parser, text, 100, INT_MAX, "a period");
}

static void set_frequency(struct parser *parser, const char *text)
{
	parser->options->record.frequency = !strcmp(text, "max") ? FREQUENCY_MAX :
		parse_range(parser, text, 1, INT_MAX, "\"max\" or a frequency");
}

static void set_delay(struct parser *parser, const char *text)
{
	/* perf counts the microseconds in 32 bits. */
	parser->options->record.delay_ms =
		parse_range(parser, text, 0, U32_MAX / 1000, "a number of milliseconds");
}

static void set_compression(struct parser *parser, const char *text)
{
	parser->options->record.compression = parse_range(parser, text ?: "1", 0, 22, "a level");
}

static void set_ldlat(struct parser *parser, const char *text)
{
	parser->options->record.ldlat = parse_range(parser, text, 3, 0xffff, "a number of cycles");
}

/* As in perf, the units are powers of 1024. */
static void set_max_size(struct parser *parser, const char *text)
{
	static const char units[] = "KMGT";
	char *end;
	double size = strtod(text, &end);
	const char *unit = *end ? strchr(units, toupper((u8)*end)) : NULL;

	if (unit) {
		size *= 1ULL << 10 * (unit - units + 1);
		end += end[1] == 'i' ? 2 : 1;
	}
	if (!isdigit((u8)*text) || (*end && strcasecmp(end, "B")) || size < SZ_1K || size > 1e17)
		reject(parser, text, "a size of 1K or more, such as 500M or 1.5G");
	parser->options->record.max_size = size;
}

/* To perf, a comma would start the next event's. */
static void set_cgroup(struct parser *parser, const char *text)
{
	if (!*text || strchr(text, ','))
		reject(parser, text, "the path of one cgroup");
	parser->options->record.cgroup = text;
}

static void set_interval(struct parser *parser, const char *text)
{
	char *end;
	double seconds = strtod(text, &end);

	if (text[strspn(text, "0123456789.")] || *end || seconds < 0.1 || seconds > 3600)
		reject(parser, text, "a number of seconds from 0.1 to 3600");
	parser->options->interval_ns = seconds * NSEC_PER_SEC;
}

static void set_updates(struct parser *parser, const char *text)
{
	parser->options->nr_intervals = parse_range(parser, text, 1, U32_MAX, "a number");
}

static void set_table(struct parser *parser, const char *text)
{
	const char *keys[NR_MONITOR_TABLES + 1] = {};
	int choice;

	for (size_t i = 0; i < NR_MONITOR_TABLES; i++)
		keys[i] = table_types[monitor_tables[i]]->key;
	choice = parse_choice(parser, text, keys,
			      "members, functions, lines, objects, shared_lines, threads or processes");
	parser->options->table = monitor_tables[choice];
}

#define RECORD_FLAG(name)	offsetof(struct record_options, name)

static void set_call_graph(struct parser *parser, const char *text)
{
	static const char *const words[] = { "fp", "lbr", NULL };

	parser->options->record.call_graph =
		CALL_GRAPH_FP + (text ? parse_choice(parser, text, words, "fp or lbr") : 0);
}

static void set_record_flag(struct parser *parser, const char *text __maybe_unused)
{
	*((bool *)&parser->options->record + parser->option->which) = true;
}

/* A name or a letter may have one row for record and another for the rest. */
static const struct option_info table[] = {
	{ "output", 'o', "FILE", RECORD, set_capture, 0,
	  "the capture to write (default perf.data)" },
	{ "event", 'e', "LIST", SAMPLERS, set_events, 0,
	  "these events, by our names or Intel's, and not the mode's" },
	{ "count", 'c', "N", SAMPLERS, set_period, 0,
	  "take a sample every N events, with no bound on the rate" },
	{ "freq", 'F', "HZ", SAMPLERS, set_frequency, 0,
	  "take HZ samples a second from each busy thread" },
	{ "ldlat", 0, "N", SAMPLERS, set_ldlat, 0,
	  "sample only loads that take more than N cycles" },
	{ "call-graph", 'g', "[HOW]", RECORD, set_call_graph, 0,
	  "record call chains, by fp (the default) or lbr", .letter_is_flag = true },
	{ "all-cpus", 'a', NULL, SAMPLERS, set_record_flag, RECORD_FLAG(all_cpus),
	  "record the whole machine, kernel too" },
	{ "pid", 'p', "LIST", SAMPLERS, set_pids, 0,
	  "record these running processes" },
	{ "cgroup", 'G', "PATH", SAMPLERS, set_cgroup, 0,
	  "record this cgroup and those below it" },
	{ "delay", 'D', "MS", RECORD, set_delay, 0,
	  "start sampling after MS milliseconds" },
	{ "max-size", 0, "SIZE", RECORD, set_max_size, 0,
	  "end when the capture and its heap log reach SIZE, such as 2G" },
	{ "compression-level", 'z', "[N]", RECORD, set_compression, 0,
	  "compress the capture; N is 1 to 22" },
	{ "heap", 0, NULL, RECORD, set_record_flag, RECORD_FLAG(heap),
	  "log the command's allocations too, in FILE.heap" },
	{ "dry-run", 0, NULL, RECORD, set_record_flag, RECORD_FLAG(dry_run),
	  "print the perf command, and run nothing" },
	{ "interval", 'd', "SECONDS", TOP, set_interval, 0,
	  "how long each table covers (default 2)" },
	{ "updates", 0, "N", TOP, set_updates, 0,
	  "end after N intervals" },
	{ "table", 0, "NAME", TOP, set_table, 0,
	  "members, functions, lines, objects, threads, and so on" },
	{ "output", 'o', "FILE", EVERY, set_output, 0,
	  "write to FILE, which appears only when complete" },
	{ "json", 0, NULL, READERS | ANNOTATE | DIFF | DOCTOR | TOP, set_style, STYLE_JSON,
	  "print JSON (dump, top: one object on each line)" },
	{ "csv", 0, NULL, DUMP, set_style, STYLE_CSV,
	  "print CSV, with a header" },
	{ "html", 0, "[FILE]", REPORT | DIFF, set_style, STYLE_HTML,
	  "write one HTML page to explore in a browser" },
	{ "with-source", 0, NULL, REPORT, set_with_source, 0,
	  "put the costliest functions' source and instructions in it" },
	{ "asm", 0, NULL, ANNOTATE, set_asm, 0,
	  "list the instructions, each under its source line" },
	{ "context", 0, "N", ANNOTATE, set_context, 0,
	  "only N lines or instructions around each sampled one" },
	{ "folded", 0, NULL, REPORT, set_style, STYLE_FOLDED,
	  "print stacks for flame graphs; cycles with --sort=latency" },
	{ "format", 0, "FORMAT", CONVERT, set_format, 0,
	  "perf (the default) or pprof, which the options below need" },
	{ "fields", 'F', "LIST", DUMP, set_fields, 0,
	  "print these fields; +a,-b changes the defaults" },
	{ "hex", 'x', NULL, DUMP, set_hex, 0,
	  "print the bytes of each record too" },
	{ "top", 'n', "N", REPORT | ANNOTATE | DIFF | TOP, set_top, 0,
	  "rows in each table (10), or functions to annotate (1); 0 for all" },
	{ "sort", 0, "KEY", REPORT | ANNOTATE | DIFF | TOP, set_sort, 0,
	  "latency (the default, where there is any) or events" },
	{ "fail-above", 0, "N%", DIFF, set_limit, 0,
	  "exit 3 if a total rose by more, and 2 if that cannot be told" },
	{ "type", 0, "NAME", REPORT, set_type, 0,
	  "show this struct's layout, and each member's share" },
	{ "no-pager", 0, NULL, REPORT | ANNOTATE, set_no_pager, 0,
	  "on a terminal, do not use $PAGER" },
	{ "color", 0, "[WHEN]", READERS | ANNOTATE | DIFF | DOCTOR, set_color, 0,
	  "auto (the default), always or never" },
	{ "event", 'e', "TEXT", NAMERS | DIFF, set_filter, FIELD_EVENT,
	  "only events with TEXT in their names" },
	{ "cpu", 'C', "LIST", NAMERS, set_filter, FIELD_CPU,
	  "only these CPUs, such as 0,4-7" },
	{ "pid", 'p', "LIST", NAMERS, set_filter, FIELD_PID,
	  "only these processes" },
	{ "tid", 't', "LIST", NAMERS, set_filter, FIELD_TID,
	  "only these threads" },
	{ "cgroup", 'G', "PATH", NAMERS, set_filter, FIELD_CGROUP,
	  "only this cgroup and those below it" },
	{ "time", 0, "START,END", NAMERS | DIFF, set_filter, FIELD_TIME,
	  "only this time, in seconds; +1.5,+3 is from the first sample" },
	{ "addr", 0, "RANGES", NAMERS, set_filter, FIELD_ADDR,
	  "only data at FIRST-LAST or START+LENGTH, in hex" },
	{ "ip", 0, "RANGES", NAMERS, set_filter, FIELD_IP,
	  "only instructions at these addresses" },
	{ "function", 0, "NAME", NAMERS | DIFF, set_filter, FIELD_SYMBOL,
	  "only this function; a name may have wildcards" },
	{ "dso", 0, "NAME", NAMERS | DIFF, set_filter, FIELD_DSO,
	  "only code in this program or library" },
	{ "line", 0, "FILE:LINES", NAMERS, set_filter, FILTER_SOURCE_LINE,
	  "only these source lines, such as app.c:10-20" },
	{ "data-type", 0, "NAME", NAMERS | DIFF, set_filter, FIELD_TYPE,
	  "only accesses to this type, as the members have it" },
	{ "where", 0, "FIELD=VALUE", NAMERS | DIFF, set_filter, FILTER_WHERE,
	  "only this value of a field of dump, such as level=RAM" },
	{ "verdict", 0, "LIST", NAMERS, set_filter, FIELD_VERDICT,
	  "only records that are ok, repaired or rejected" },
	{ "wrapper", 0, "NAME", NAMERS | DIFF, set_wrapper, 0,
	  "credit what this function allocates to its callers" },
	{ "sysroot", 0, "DIR", NAMERS | DIFF | ARCHIVE, set_sysroot, 0,
	  "look for the recorded machine's files under DIR" },
	{ "source", 0, "DIR", REPORT | ANNOTATE, set_source_tree, 0,
	  "the source tree is now at DIR" },
	{ "kallsyms", 0, "FILE", NAMERS | ARCHIVE, set_kallsyms, 0,
	  "a copy of the recorded kernel's /proc/kallsyms" },
	{ "vmlinux", 0, "FILE", NAMERS | ARCHIVE, set_vmlinux, 0,
	  "the recorded kernel's vmlinux or vmlinuz" },
	{ "raw", 0, "FORMAT", READERS, set_raw, 0,
	  "FILE is a bare DS buffer: format 1 to 6, or arch" },
	{ "enabled", 0, "MASK", READERS, set_enabled, 0,
	  "for a bare buffer: the value of PEBS_ENABLE" },
	{ "model", 0, "N", READERS, set_model, 0,
	  "for a bare buffer: the CPU model, such as 0x8f" },
	{ "core-type", 0, "N", READERS, set_core_type, 0,
	  "for a bare buffer: 0x20 for a hybrid CPU's Atom core" },
	{ "config", 0, "CODE", READERS, set_config, 0,
	  "for a bare buffer: umask and event, such as 0x82d0" },
	{ "input", 0, "FORM", READERS, set_input, 0,
	  "for a bare buffer: auto, binary, bytes or words" },
	{ "help", 'h', NULL, EVERY | SAMPLERS, NULL, 0,
	  "print this help" },
};

static int argument_kind(const struct option_info *option)
{
	if (!option->argument)
		return no_argument;
	return *option->argument == '[' ? optional_argument : required_argument;
}

/* To the commands that sample, some letters and names mean other things. */
static bool is_known(const struct option_info *option, enum command_id command)
{
	return option->commands & (BIT(command) & SAMPLERS ? BIT(command) : ~SAMPLERS);
}

static void make_getopt_tables(struct option *longs, char *shorts, enum command_id command)
{
	/* Keep the words in order, so that a mode can be told from a command. */
	if (BIT(command) & SAMPLERS)
		*shorts++ = '-';
	*shorts++ = ':';
	for (size_t i = 0; i < ARRAY_SIZE(table); i++) {
		if (!is_known(&table[i], command))
			continue;
		*longs++ = (struct option){ table[i].name, argument_kind(&table[i]), NULL,
					    LONG_BASE + i };
		if (!table[i].letter)
			continue;
		*shorts++ = table[i].letter;
		if (!table[i].argument || table[i].letter_is_flag)
			continue;
		*shorts++ = ':';
		if (argument_kind(&table[i]) == optional_argument)
			*shorts++ = ':';
	}
}

static const struct option_info *lookup(int value, enum command_id command,
					const char *word)
{
	const char *name = commands[command].name;

	if (value == ':')
		die("%s needs a value; try \"pebsdump %s --help\"", word, name);
	for (size_t i = 0; i < ARRAY_SIZE(table); i++) {
		if (!is_known(&table[i], command) ||
		    (value != table[i].letter && (size_t)value != LONG_BASE + i))
			continue;
		if (!(table[i].commands & 1 << command))
			die("%s has no option --%s; try \"pebsdump %s --help\"",
			    name, table[i].name, name);
		return &table[i];
	}
	if (optopt >= LONG_BASE)
		die("--%s takes no value", table[optopt - LONG_BASE].name);
	if (optopt)
		die("unknown option -%c; try \"pebsdump %s --help\"", optopt,
		    name);
	die("unknown option %s; try \"pebsdump %s --help\"", word, name);
}

static void check_buffer_options(const struct parser *parser)
{
	const struct bare_options *bare = &parser->options->source.bare;

	if (!bare->format && parser->buffer_option)
		die("--%s describes a bare buffer, so it needs --raw=FORMAT",
		    parser->buffer_option);
	if (bare->model &&
	    pebs_model_find(bare->model >> 8 ?: 6, bare->model & 0xff)
			    ->core[0] == PEBS_CORE_UNKNOWN)
		die("--model: 0x%x is not a known CPU; leave it out for the usual one",
		    bare->model);
	if (bare->format && !parser->has_enabled)
		die("--raw needs --enabled=MASK, the value of PEBS_ENABLE: bit N for counter N");
}

static void name_archive(struct options *options)
{
	const char *path = options->source.path;
	int len = strlen(path);

	while (len > 1 && path[len - 1] == '/')
		len--;
	options->default_output = easprintf("%.*s" ARCHIVE_SUFFIX, len, path);
	options->output = options->default_output;
}

/* Returns false if --help was given.  Exits on misuse. */
bool options_parse(struct options *options, enum command_id command, int argc,
		   char **argv)
{
	struct option longs[ARRAY_SIZE(table) + 1] = {};
	char shorts[3 * ARRAY_SIZE(table) + 3] = "";
	struct parser parser = { .options = options };
	int value;

	*options = (struct options){
		.source.path = "perf.data",
		.top = DEFAULT_TOP,
		.table = TABLE_ANY,
		.interval_ns = DEFAULT_INTERVAL,
		.annotate.context = CONTEXT_ALL,
	};
	make_getopt_tables(longs, shorts, command);
	while ((value = getopt_long(argc, argv, shorts, longs, NULL)) != -1) {
		if (value == OPERAND) {
			record_set_mode(&options->record, optarg);
			continue;
		}
		parser.option = lookup(value, command, argv[optind - 1]);
		if (!parser.option->set)
			return false;
		parser.option->set(&parser, optarg);
		if (parser.option->commands != EVERY && parser.option->commands != CONVERT)
			parser.pprof_option = parser.option->name;
	}
	if (BIT(command) & SAMPLERS) {
		options->record.command = optind < argc ? argv + optind : NULL;
		return true;
	}
	if (command == CMD_DIFF && argc - optind != 2)
		die("diff needs two captures, the old and then the new");
	if (command == CMD_DIFF)
		options->baseline = argv[optind++];
	if (command == CMD_ANNOTATE && optind < argc &&
	    (argc - optind > 1 || !annotate_is_input(argv[optind])))
		options->annotate.function = argv[optind++];
	if (optind < argc && commands[command].reads_input)
		options->source.path = argv[optind++];
	if (optind < argc)
		die("unexpected argument \"%s\"; %s", argv[optind],
		    commands[command].reads_input ?
			    "there is one input, and -o names the output" :
			    "this command reads no file");
	if (command == CMD_CONVERT && parser.pprof_option && options->style != STYLE_PPROF)
		die("--%s needs --format=pprof; for perf, the whole capture is converted",
		    parser.pprof_option);
	if (command == CMD_ARCHIVE && !options->output)
		name_archive(options);
	/* Scripts rely on folded stacks' counting events, so cycles have to be asked for. */
	if (options->style == STYLE_FOLDED && !parser.has_sort)
		options->by_events = true;
	check_buffer_options(&parser);
	return true;
}

static void print_option(const struct option_info *option, struct out *out)
{
	u64 start = out_tell(out);

	if (option->letter)
		out_printf(out, "  -%c, --%s", option->letter, option->name);
	else
		out_printf(out, "      --%s", option->name);
	if (argument_kind(option) == optional_argument)
		out_printf(out, "[=%s", option->argument + 1);
	else if (option->argument)
		out_printf(out, "=%s", option->argument);
	out_printf(out, "%*s%s\n", (int)(HELP_COLUMN - (out_tell(out) - start)),
		   "", option->help);
}

static void print_fields(struct out *out)
{
	size_t column = 0;

	out_puts(out, "\nFields (or \"all\"):\n");
	for (unsigned int field = 0; field < FIELD_NR; field++) {
		const char *key = field_info[field].key;

		if (column + strlen(key) > 74) {
			out_puts(out, "\n");
			column = 0;
		}
		out_printf(out, "%s %s", column ? "" : " ", key);
		column += strlen(key) + 1;
	}
	out_puts(out, "\n");
}

void options_help(enum command_id command, struct out *out)
{
	out_printf(out, "Usage: pebsdump %s %s\n%s.\n", commands[command].name,
		   commands[command].synopsis, commands[command].summary);
	if (commands[command].reads_input && command != CMD_DIFF)
		out_puts(out,
			 "FILE defaults to perf.data; - is standard input.\n");
	out_puts(out, "\nOptions:\n");
	for (size_t i = 0; i < ARRAY_SIZE(table); i++)
		if (table[i].commands & 1 << command)
			print_option(&table[i], out);
	if (command == CMD_DUMP)
		print_fields(out);
}
