// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/utsname.h>

#include "symbols/kernel.h"
#include "util/diag.h"
#include "util/file.h"

static bool loaded(struct kernel *kernel, const struct anchor *anchor)
{
	if (kernel->anchor_addr && anchor->addr)
		kernel->bias = kernel->anchor_addr - anchor->addr;
	return kernel->dso->code.nr;
}

/* Both loaders take ownership of @path, which may be NULL. */
static bool load_kallsyms(struct kernel *kernel, char *path)
{
	struct anchor anchor = { .name = kernel->anchor_name ?: "_text" };
	FILE *file = path ? fopen(path, "re") : NULL;

	free(path);
	if (!file)
		return false;
	kallsyms_read(file, &kernel->dso->code, &kernel->dso->data, &anchor);
	fclose(file);
	return loaded(kernel, &anchor);
}

static bool load_vmlinux(struct kernel *kernel, char *path)
{
	struct anchor anchor = { .name = kernel->anchor_name ?: "_text" };
	struct dso *dso = kernel->dso;

	elf_end(dso->elf);
	dso->elf = dso_open_if_same(dso, path);
	if (!dso->elf)
		return false;
	elffile_symbols(dso->elf, &dso->code, &dso->data, &anchor);
	symtab_sort(&dso->code);
	symtab_sort(&dso->data);
	return loaded(kernel, &anchor);
}

static bool is_running_release(const char *release)
{
	struct utsname uts;

	return release && !uname(&uts) && !strcmp(release, uts.release);
}

/* Takes ownership of @release. */
void kernel_set_release(struct kernel *kernel, struct dsos *dsos, char *release)
{
	free(kernel->release);
	kernel->release = release;
	dsos->from_here = is_running_release(release);
	dsos->from_elsewhere = !dsos->from_here;
}

/* A piped capture has no build IDs, and then the release has to do. */
static bool is_running(const struct kernel *kernel)
{
	struct build_id id = {};
	char notes[4096];
	ssize_t size;

	if (!kernel->dso->id.size)
		return is_running_release(kernel->release);
	size = read_small_file("/sys/kernel/notes", notes, sizeof(notes));
	if (size > 0)
		build_id_from_notes(&id, notes, size, false);
	return build_id_equal(&id, &kernel->dso->id);
}

static bool search(struct kernel *kernel, const char *root)
{
	const struct build_id *id = &kernel->dso->id;

	if (kernel->saved_kallsyms &&
	    load_kallsyms(kernel, estrdup(kernel->saved_kallsyms)))
		return true;
	if (*root && load_kallsyms(kernel, easprintf("%s/proc/kallsyms", root)))
		return true;
	if (is_running(kernel) &&
	    load_kallsyms(kernel, estrdup("/proc/kallsyms")))
		return true;
	if (load_kallsyms(kernel, dsos_cache_path(id, "kallsyms")))
		return true;
	return id->size && kernel->release &&
	       load_vmlinux(kernel,
			    easprintf("%s/usr/lib/debug/boot/vmlinux-%s", root,
				      kernel->release));
}

void kernel_load(struct kernel *kernel, struct dsos *dsos)
{
	const struct symbol_paths *paths = &dsos->paths;

	if (kernel->dso)
		return;
	kernel->dso = dsos_get(dsos, KERNEL_PATH, DSO_KERNEL, NULL);
	kernel->memory = dsos_get(dsos, "[kernel]", DSO_MEMORY, NULL);

	if (paths->vmlinux) {
		if (!load_vmlinux(kernel, estrdup(paths->vmlinux)))
			pr_notice("warning: no kernel symbols from %s",
				  paths->vmlinux);
	} else if (paths->kallsyms) {
		if (!load_kallsyms(kernel, estrdup(paths->kallsyms)))
			pr_notice("warning: no kernel symbols in %s; only root can copy the addresses from /proc/kallsyms",
				  paths->kallsyms);
	} else if (!search(kernel, paths->sysroot)) {
		pr_notice("no symbols for the recorded kernel; pass --kallsyms or --vmlinux to name its functions");
	}
}

void kernel_free(struct kernel *kernel)
{
	free(kernel->release);
	free(kernel->saved_kallsyms);
	free(kernel->anchor_name);
}
