// SPDX-License-Identifier: GPL-2.0
/* After perf has ended: judging its capture, putting it in place, and expanding it. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cmd/keep_kernel.h"
#include "cmd/record.h"
#include "heap/format.h"
#include "output/expand.h"
#include "symbols/boot.h"
#include "util/diag.h"
#include "util/file.h"
#include "util/prose.h"

/* perf has then said what is wrong, however quiet it was told to be. */
#define STATUS_PERF_USAGE	129
/* How perf's child ends if it cannot execute the command. */
#define STATUS_PERF_CHILD	255

/**
 * struct contents - what perf wrote
 * @is_whole:	it got to the end, where it names the events
 * @has_exec:	some task has executed a program
 * @samples:	each record of a bulk sample counts as one
 * @summary:	has the losses
 * @kernel_ips:	a key for each address of the kernel's code that has a sample
 */
struct contents {
	bool is_whole;
	bool has_exec;
	u64 samples;
	struct summary summary;
	struct hash kernel_ips;
};

static bool is_exec(const struct perf_record *rec)
{
	return rec->type == PERF_RECORD_COMM && rec->misc & PERF_RECORD_MISC_COMM_EXEC;
}

static struct contents inspect(const char *path)
{
	struct contents contents = {};
	struct reader reader;

	hash_init(&contents.kernel_ips, sizeof(struct hash_key));
	reader_init(&reader, &(struct reader_mode){ .file_order = true });
	if (!reader_open(&reader, path, NULL)) {
		enum step step;

		contents.is_whole = !reader.problems.nr_damaged && reader.events.nr &&
				    reader.events.list[0]->name_source == NAME_RECORDED;
		while ((step = reader_next(&reader, -1)) == STEP_RECORD) {
			kernel_note_sample(&contents.kernel_ips, &reader.item);
			contents.has_exec |= is_exec(reader.item.rec);
		}
		contents.is_whole &= step == STEP_END;
	}
	for (size_t i = 0; i < reader.books.nr_accounts; i++) {
		const struct account *account = &reader.books.accounts[i];

		contents.samples += account_records(account) ?: account->samples;
	}
	contents.summary = books_summary(&reader.books);
	reader_close(&reader);
	return contents;
}

/* A capture with no samples is not to push out the one before it. */
static bool is_worth_keeping(const char *path)
{
	enum step step = STEP_FAILED;
	struct reader reader;

	reader_init(&reader, &(struct reader_mode){ .file_order = true });
	if (!reader_open(&reader, path, NULL)) {
		do
			step = reader_next(&reader, -1);
		while (step == STEP_RECORD && !reader.item.is_record);
	}
	if (reader.problems.nr_damaged)
		step = STEP_FAILED;
	reader_close(&reader);
	return step != STEP_END && file_size(path);
}

/* perf does not tell us why it could not write, so try to go on where it stopped. */
static int write_error(const char *path)
{
	static const char zeros[64 * SZ_1K];
	int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC), error;
	u64 size = file_size(path);

	if (fd < 0)
		return errno;
	error = write_all(fd, zeros, sizeof(zeros)) || fsync(fd) ? errno : 0;
	if (ftruncate(fd, size) && !error)
		error = errno;
	close(fd);
	return error;
}

static void tell_of_old(const struct record_files *files)
{
	if (file_size(files->name))
		pr_notice("%s is still the earlier recording", files->name);
}

/* What perf did not finish replaces nothing, but is kept if it has samples. */
static int give_up(const struct record_options *options, const struct record_plan *plan,
		   const struct record_files *files, const struct contents *contents,
		   struct record_outcome outcome)
{
	int error = write_error(files->capture), status = STATUS_FAILED;

	if (error == ENOSPC || error == EDQUOT) {
		pr_notice("the disk is full, so the recording was cut short: %s", strerror(error));
	} else if (error) {
		pr_notice("cannot write %s: %s", files->name, strerror(error));
	} else if (contents->samples || outcome.by_signal) {
		pr_notice("perf ended before it had finished the capture, with status %d",
			  outcome.status);
		status = outcome.by_signal && outcome.status ? outcome.status : status;
	} else if (outcome.status == STATUS_PERF_USAGE || perf_explain_failure(plan, files) ||
		   !options->command) {
		pr_notice("perf could not start the recording");
	} else {
		pr_notice("%s could not be started; its interpreter or loader may be missing",
			  *options->command);
		status = STATUS_NOT_RUN;
	}
	if (contents->samples)
		pr_notice("its first %llu samples are in %s", contents->samples, files->capture);
	else
		files_discard(files);
	tell_of_old(files);
	return status;
}

/* With --heap it is env that perf starts, and the command that loads the logger. */
static bool failed_to_start(const struct record_files *files, const struct contents *contents,
			    int status)
{
	if (files->log && (status == STATUS_NOT_RUN || status == STATUS_NOT_FOUND) &&
	    file_size(files->log) <= HEAP_PAGE)
		return true;
	return status && !contents->samples && file_size(files->name);
}

/* A file that is newer than its capture is taken for another, so the time is kept. */
static int write_expanded(const char *path, int compression)
{
	const struct source_options options = { .path = path };
	struct expansion expansion = {};
	struct stat st;
	struct out out;

	diag_set_input(path);
	out_open(&out, path);
	if (stat(path, &st) || expansion_open(&expansion, &options) ||
	    expansion_write(&expansion, &out, compression)) {
		out_abandon(&out);
		return STATUS_FAILED;
	}
	futimens(out.fd, (struct timespec[]){ st.st_atim, st.st_mtim });
	if (fsync(out.fd))
		die("cannot write to %s: %m", path);
	out_close(&out);
	return STATUS_SOUND;
}

/*
 * The capture is replaced in one step, so it is whole at every moment.  A child
 * does the work, so that we get the last word however that ends.
 */
static bool expand(const char *path, int compression)
{
	pid_t child = child_start();

	if (!child)
		_exit(write_expanded(path, compression));
	return child_succeeds(child);
}

static char *describe_losses(const struct contents *contents)
{
	const struct summary *summary = &contents->summary;
	u64 lost = max_u64(summary->lost, summary->rejected);
	const char *more = summary->gaps || summary->throttled ? "over " : "";

	if (!lost)
		return estrdup(*more ? "an unknown number lost" : "none lost");
	return easprintf("%s%llu lost (%.1f%%)", more, lost,
			 100.0 * lost / (lost + contents->samples));
}

/* Only root can read what root has recorded. */
static char *next_command(const struct record_options *options, const char *capture,
			  const struct contents *contents)
{
	char *quoted = shell_quoted(capture), *command;
	bool is_usual = !strcmp(capture, "perf.data");

	if (!contents->samples && options->delay_ms)
		command = estrdup("record for longer, or with a shorter -D");
	else if (!contents->samples)
		command = estrdup("record for longer, or with a short period such as -c 100");
	else
		command = easprintf("%spebsdump report%s%s",
				    getenv("SUDO_USER") && !geteuid() ? "sudo " : "",
				    is_usual ? "" : *capture == '-' ? " ./" : " ",
				    is_usual ? "" : quoted);
	free(quoted);
	return command;
}

static void summarize(const struct record_options *options, const struct record_files *files,
		      const struct contents *contents)
{
	char *size = size_in_words(file_size(files->capture) +
				   (files->log ? file_size(files->log) : 0));
	char *losses = describe_losses(contents);
	char *next = next_command(options, files->capture, contents);

	pr_notice("%llu sample%s, %s, %s in %s%s; next: %s", contents->samples,
		  contents->samples == 1 ? "" : "s", losses, size, files->capture,
		  files->log ? " and its heap log" : "", next);
	free(next);
	free(losses);
	free(size);
}

/* The file is as private as perf makes the capture. */
static void keep_kernel(const char *capture, const struct hash *ips)
{
	char *path = easprintf("%s" BOOT_SUFFIX, capture);
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		pr_notice("cannot create %s, for the kernel's symbols and types: %m", path);
	else if (!kernel_keep(fd, ips))
		unlink(path);
	close(fd);
	free(path);
}

static int put_in_place(const struct record_options *options, const struct record_plan *plan,
			struct record_files *files, const struct contents *contents,
			struct record_outcome outcome)
{
	if (failed_to_start(files, contents, outcome.status)) {
		pr_notice("nothing was recorded, and the status was %d", outcome.status);
		files_discard(files);
		tell_of_old(files);
		return outcome.status;
	}
	if (outcome.is_at_limit)
		pr_notice("the recording reached --max-size, and was ended");
	if (contents->kernel_ips.nr)
		keep_kernel(files->capture, &contents->kernel_ips);
	if (!files_replace_old(files, is_worth_keeping(files->name)))
		outcome.status = STATUS_FAILED;
	if (plan->is_bulk && contents->summary.records &&
	    !expand(files->capture, options->compression)) {
		pr_notice("%s is whole, but still has bulk samples: pebsdump reads it as it is, and perf after \"pebsdump convert\"",
			  files->capture);
		outcome.status = STATUS_FAILED;
	}
	summarize(options, files, contents);
	return outcome.status;
}

/*
 * perf hears of a failed exec by a signal.  If its other thread takes that, perf can
 * finish the capture first, as if the command had run.
 */
static bool perf_missed_failure(const struct record_options *options,
				const struct contents *contents, int status)
{
	return status == STATUS_PERF_CHILD && !contents->has_exec && !contents->samples &&
	       !options->pids && !options->all_cpus && !options->cgroup;
}

/* Returns the exit status. */
int record_finish(const struct record_options *options, const struct record_plan *plan,
		  struct record_files *files, struct record_outcome outcome)
{
	struct contents contents = inspect(files->capture);
	int status;

	if (contents.is_whole && !perf_missed_failure(options, &contents, outcome.status))
		status = put_in_place(options, plan, files, &contents, outcome);
	else
		status = give_up(options, plan, files, &contents, outcome);
	hash_free(&contents.kernel_ips);
	return status;
}
