// SPDX-License-Identifier: GPL-2.0
/* pebsdump: validate and print Intel PEBS records. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/command.h"
#include "util/diag.h"

const struct command commands[CMD_NR] = {
	[CMD_RECORD] = { "record", "[latency|misses|sharing|pages|branches] [OPTIONS] [-- COMMAND]",
			 "Run perf with the events and fields that a question needs",
			 false, cmd_record },
	[CMD_TOP] = { "top", "[latency|misses|sharing|pages] [OPTIONS] [-- COMMAND]",
		      "Show the costly members, code and threads as they change",
		      false, cmd_top },
	[CMD_DUMP] = { "dump", "[OPTIONS] [FILE]",
		       "Print records, as text, JSON Lines or CSV", true,
		       cmd_dump },
	[CMD_CHECK] = { "check", "[OPTIONS] [FILE]",
			"Validate; print only the problems and the books", true,
			cmd_check },
	[CMD_REPORT] = { "report", "[OPTIONS] [FILE]",
			 "Say what to change, and show the costly code and data",
			 true, cmd_report },
	[CMD_ANNOTATE] = { "annotate", "[OPTIONS] [FUNCTION] [FILE]",
			   "Print the costliest or the named function, with each line's cost",
			   true, cmd_annotate },
	[CMD_DIFF] = { "diff", "[OPTIONS] OLD NEW",
		       "Compare two captures by function, member and allocation site",
		       true, cmd_diff },
	[CMD_CONVERT] = { "convert", "[OPTIONS] -o OUT [FILE]",
			  "Write ordinary samples for perf, or a profile for pprof",
			  true, cmd_convert },
	[CMD_ARCHIVE] = { "archive", "[OPTIONS] [FILE]",
			  "Pack a capture with its programs, to be read anywhere",
			  true, cmd_archive },
	[CMD_DOCTOR] = { "doctor", "[OPTIONS]",
			 "Say what this machine can do, and what is in the way",
			 false, cmd_doctor },
};

static void print_usage(struct out *out)
{
	out_puts(out, "Usage: pebsdump COMMAND [OPTIONS] [FILE]\n"
		      "Validate and print Intel PEBS records, from perf.data or a bare DS buffer.\n"
		      "FILE defaults to perf.data; - is standard input.\n\nCommands:\n");
	for (size_t i = 0; i < CMD_NR; i++)
		out_printf(out, "  %-9s %s\n", commands[i].name,
			   commands[i].summary);
	out_puts(out, "\nOptions:\n"
		      "  -h, --help     print this help, or after a command, its options\n"
		      "  -V, --version  print the version\n\n"
		      "Exit status: 0 sound; 1 rejected records or a damaged file; 2 misuse,\n"
		      "unreadable input or a failed write; 3 a regression, for diff --fail-above.\n");
}

static enum command_id find_command(const char *name)
{
	for (int i = 0; i < CMD_NR; i++)
		if (!strcmp(name, commands[i].name))
			return i;
	if (*name == '-' || !access(name, F_OK))
		die("a command comes first, as in \"pebsdump dump %s\"; try \"pebsdump --help\"",
		    name);
	die("unknown command \"%s\"; try \"pebsdump --help\"", name);
}

static bool use_color(enum color color, int fd)
{
	const char *no_color = getenv("NO_COLOR"), *term = getenv("TERM");

	if (color != COLOR_AUTO)
		return color == COLOR_ALWAYS;
	return isatty(fd) && !(no_color && *no_color) &&
	       !(term && !strcmp(term, "dumb"));
}

static void protect_input(const char *input, const char *output)
{
	struct stat in, out;

	if (output && !stat(output, &out) && S_ISREG(out.st_mode) &&
	    !(strcmp(input, "-") ? stat(input, &in) :
				   fstat(STDIN_FILENO, &in)) &&
	    in.st_dev == out.st_dev && in.st_ino == out.st_ino)
		die("%s is the input, which is never changed; choose another output",
		    output);
}

static int run(const struct command *command, struct options *options)
{
	const char *input = options->source.path;
	struct out out;
	int status;

	if (options->baseline)
		protect_input(options->baseline, options->output);
	if (command->reads_input) {
		protect_input(input, options->output);
		diag_set_input(strcmp(input, "-") ? input : "standard input");
	}
	out_open(&out, options->output);
	out.color = use_color(options->color, out.fd);
	options->source.is_last = true;
	status = command->run(options, &out);
	if (status == STATUS_FAILED)
		out_abandon(&out);
	else
		out_close(&out);
	return status == STATUS_INCOMPARABLE ? STATUS_FAILED : status;
}

/* @command is CMD_NR for the program as a whole. */
static int help(enum command_id command)
{
	struct out out;

	out_open(&out, NULL);
	if (command == CMD_NR)
		print_usage(&out);
	else
		options_help(command, &out);
	out_close(&out);
	return STATUS_SOUND;
}

static int version(void)
{
	struct out out;

	out_open(&out, NULL);
	out_puts(&out, "pebsdump " PEBSDUMP_VERSION "\n");
	out_close(&out);
	return STATUS_SOUND;
}

int main(int argc, char **argv)
{
	enum command_id command;
	struct options options;
	int status;

	if (argc < 2)
		die("a command is needed, such as dump; try \"pebsdump --help\"");
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") ||
	    !strcmp(argv[1], "help"))
		return help(argc > 2 ? find_command(argv[2]) : CMD_NR);
	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V"))
		return version();

	command = find_command(argv[1]);
	if (options_parse(&options, command, argc - 1, argv + 1))
		status = run(&commands[command], &options);
	else
		status = help(command);
	words_free(&options.record.events);
	words_free(&options.annotate.trees);
	free(options.source.wrappers.names);
	free(options.default_output);
	filter_free(&options.source.filter);
	return status;
}
