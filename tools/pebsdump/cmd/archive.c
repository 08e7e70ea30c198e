// SPDX-License-Identifier: GPL-2.0
/*
 * "pebsdump archive".  It makes a report, with stacks, and then packs each file
 * that this had to open: so the archive has what the same search found here.
 */
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "advice/advice.h"
#include "cmd/command.h"
#include "cmd/keep_kernel.h"
#include "debuginfo/debuginfo.h"
#include "debuginfo/split.h"
#include "heap/format.h"
#include "input/archive.h"
#include "output/archive_writer.h"
#include "symbols/packed.h"
#include "tables/collector.h"
#include "util/diag.h"
#include "util/file.h"
#include "util/prose.h"

/**
 * struct packer - what has been packed
 * @writer:	of the archive
 * @dso:	whose files are being added
 * @dwarf_name:	the member that has the DWARF of @dso
 * @nr_programs: with libraries and modules
 * @nr_debug_files: of all kinds
 * @has_heap_log: one lay beside the capture
 */
struct packer {
	struct archive_writer writer;
	struct dso *dso;
	const char *dwarf_name;
	size_t nr_programs, nr_debug_files;
	bool has_heap_log;
};

/* Takes ownership of @path.  Returns false if there is no such file. */
static bool pack_path(struct packer *packer, const char *name, char *path)
{
	int fd = open_regular(path);

	if (fd < 0 && errno != ENOENT)
		die("cannot read %s: %m", path);
	if (fd >= 0) {
		archive_add_file(&packer->writer, name, fd, path);
		close(fd);
	}
	free(path);
	return fd >= 0;
}

static void pack_capture(struct packer *packer, const struct source *source)
{
	const struct perf_file *file = &source->reader.file;
	struct stat st;
	bool is_directory = !stat(source->path, &st) && S_ISDIR(st.st_mode);
	char name[32];

	if (!pack_path(packer, MEMBER_CAPTURE,
		       easprintf("%s%s", source->path, is_directory ? "/data" : "")))
		die("%s has been removed", source->path);
	for (unsigned int i = 0; i < file->nr_parts; i++) {
		snprintf(name, sizeof(name), "data.%u", i);
		pack_path(packer, name, easprintf("%s/%s", file->directory, name));
	}
	packer->has_heap_log = pack_path(packer, MEMBER_CAPTURE HEAP_LOG_SUFFIX,
					 easprintf("%s" HEAP_LOG_SUFFIX, source->path));
}

/* The descriptor is of the very file that was checked.  The running vDSO has no file. */
static bool pack_elf(struct packer *packer, const char *name, const struct elffile *file)
{
	size_t size;

	if (!file->path) {
		const char *data = elf_rawfile(file->elf, &size);

		return archive_add_bytes(&packer->writer, name, data, size);
	}
	if (!elffile_is_intact(file))
		die("%s changed while it was being packed", file->path);
	return file->fd < 0 ? pack_path(packer, name, estrdup(file->path)) :
			      archive_add_file(&packer->writer, name, file->fd, file->path);
}

/* libdw looks for a relative name beside the file that has it, which we can arrange. */
static void pack_split_file(const char *name, const void *data, size_t size, void *arg)
{
	struct packer *packer = arg;
	int dir_len = strrchr(packer->dwarf_name, '/') - packer->dwarf_name;
	char *member = easprintf("%.*s/%s", dir_len, packer->dwarf_name, name);

	if (*name != '/' && member_name_is_safe(member))
		packer->nr_debug_files += archive_add_bytes(&packer->writer, member, data, size);
	else
		dsos_warn(packer->dso->dsos,
			  "%s, the split DWARF of %s, is left out, as it is outside the directory of its build; copy it to the same path",
			  name, packer->dso->path.str);
	free(member);
}

static void pack_debug_file(struct packer *packer, const struct elffile *file)
{
	char *name = packed_debug_name(packer->dso, &file->id);

	packer->nr_debug_files += file->elf && pack_elf(packer, name, file);
	free(name);
}

static void pack_program(struct packer *packer, struct dso *dso)
{
	struct dso_image *image = dso->image;
	/* Such a file is looked for by its build ID, with the debug files. */
	bool is_debug_file = image->lacks_offsets || dso->kind == DSO_KERNEL;
	char *name = is_debug_file ? packed_debug_name(dso, &image->file.id) : packed_name(dso);
	char *debug_name;

	packer->dso = dso;
	packer->nr_programs += pack_elf(packer, name, &image->file);
	/* A report skips the lines of cold code, but dump does not. */
	if (image->has_symbols && dso_debuginfo(dso)) {
		debug_name = packed_debug_name(dso, &image->debug.id);
		packer->dwarf_name = image->debug.elf ? debug_name : name;
		dso_visit_split_files(dso, pack_split_file, packer);
		free(debug_name);
	}
	pack_debug_file(packer, &image->debug);
	pack_debug_file(packer, &image->supplement);
	free(name);
}

/* It is written anew: anyone can put a link in /tmp, and the file behind it is not to be sent. */
static void pack_jit_map(struct packer *packer, const struct dso *dso)
{
	const struct symtab *code = &dso->image->code;
	char *name = packed_name(dso), *text;
	size_t size;
	FILE *map = must(open_memstream(&text, &size));

	for (const struct symbol *at = code->symbols; at < code->symbols + code->nr; at++)
		fprintf(map, "%llx %llx %s\n", at->start, at->end - at->start, at->name.str);
	fclose(map);
	archive_add_bytes(&packer->writer, name, text, size);
	free(text);
	free(name);
}

/* The list goes where "perf record --kcore" has it.  That of /proc claims to be empty. */
static void pack_kallsyms(struct packer *packer, const struct kernel *kernel)
{
	FILE *list = fopen(kernel->list_path, "re");
	char *text = NULL;
	size_t room;
	ssize_t size = list ? getdelim(&text, &room, '\0', list) : -1;

	if (size < 0)
		die("cannot read %s: %m", kernel->list_path);
	archive_add_bytes(&packer->writer, "kcore_dir/kallsyms", text, size);
	fclose(list);
	free(text);
}

/* Another recorder's capture has nothing kept for it, but its boot is still running. */
static void pack_running_boot(struct packer *packer, const char *capture)
{
	int fd = memfd_create("kernel", MFD_CLOEXEC);
	struct reader reader;
	struct hash ips;

	hash_init(&ips, sizeof(struct hash_key));
	reader_init(&reader, &(struct reader_mode){ .file_order = true });
	if (!reader_open(&reader, capture, NULL))
		while (reader_next(&reader, -1) == STEP_RECORD)
			kernel_note_sample(&ips, &reader.item);
	reader_close(&reader);
	if (kernel_keep(fd, &ips) && !lseek(fd, 0, SEEK_SET))
		archive_add_file(&packer->writer, MEMBER_CAPTURE BOOT_SUFFIX, fd, BOOT_MEMORY);
	close(fd);
	hash_free(&ips);
}

static void pack_boot(struct packer *packer, const struct source *source)
{
	const struct kernel *kernel = &source->machine->kernel;

	if (kernel->has_memory && kernel->boot.is_running)
		pack_running_boot(packer, source->path);
	else if (kernel->has_memory)
		pack_path(packer, MEMBER_CAPTURE BOOT_SUFFIX, estrdup(kernel->kept_path));
}

static void pack_machine(struct packer *packer, const struct machine *machine)
{
	for (struct dso *dso = machine->dsos.list; dso; dso = dso->next) {
		if (dso->image && dso->image->file.elf)
			pack_program(packer, dso);
		else if (dso->kind == DSO_JIT && dso->image && dso->image->code.nr)
			pack_jit_map(packer, dso);
	}
	if (machine->kernel.list_path)
		pack_kallsyms(packer, &machine->kernel);
}

static void pack(const struct source *source, struct out *out)
{
	struct packer packer = {};
	char *size;

	/* Kernel addresses and some programs may be more private than the capture. */
	out_restrict(out, &(struct stat){ .st_mode = 0600 });
	archive_begin(&packer.writer, out);
	pack_capture(&packer, source);
	pack_machine(&packer, source->machine);
	pack_boot(&packer, source);
	archive_end(&packer.writer);
	out_flush(out);

	size = size_in_words(out_tell(out));
	pr_notice("packed with %s%zu program%s and %zu debug file%s: %s in %s",
		  packer.has_heap_log ? "its heap log, " : "", packer.nr_programs,
		  packer.nr_programs == 1 ? "" : "s", packer.nr_debug_files,
		  packer.nr_debug_files == 1 ? "" : "s", size, out->name);
	free(size);
}

int cmd_archive(const struct options *options, struct out *out)
{
	const char *path = options->source.path;
	struct advice_list advice = {};
	struct collector_options wanted = {
		FOR_REPORT | FOR_FOLDED, options->top,
		.review = advice_review, .review_arg = &advice,
	};
	struct reading reading;
	struct profile profile;
	struct stat st;

	if (!strcmp(path, "-") ||
	    (!stat(path, &st) && !S_ISREG(st.st_mode) && !S_ISDIR(st.st_mode)))
		die("archive reads the capture twice, so it cannot be a pipe; name a file");
	if (isatty(out->fd))
		die("an archive is not for a terminal; give -o a file, or - for a pipe");
	profile_init(&profile);
	profile_read(&profile, &reading, &options->source, &wanted);
	advice_free(&advice);
	profile_free(&profile);
	if (!reading.source.failed)
		pack(&reading.source, out);
	return source_close(&reading.source);
}
