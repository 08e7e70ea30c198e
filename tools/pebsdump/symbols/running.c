// SPDX-License-Identifier: GPL-2.0
/* A process may end at any moment, or not be ours to see, so what cannot be read is passed over. */
#include <dirent.h>
#include <stdio.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>

#include "symbols/running.h"
#include "util/file.h"

#define ANCHOR	"_text"

struct module {
	u64 start, size;
	char name[64];
};

/* Without privilege every address is 0, which stands for unknown. */
static u64 find_anchor(void)
{
	FILE *list = fopen("/proc/kallsyms", "re");
	char line[1024];
	u64 addr = 0;

	if (!list)
		return 0;
	while (fgets(line, sizeof(line), list)) {
		if (strstr(line, " " ANCHOR "\n")) {
			addr = strtoull(line, NULL, 16);
			break;
		}
	}
	fclose(list);
	return addr;
}

static int by_start(const void *a, const void *b)
{
	return cmp_u64(((const struct module *)a)->start, ((const struct module *)b)->start);
}

/* A size counts data that lies elsewhere, so each module is left to cut short the one below. */
static void add_modules(struct machine *m)
{
	FILE *list = fopen("/proc/modules", "re");
	struct module *modules = NULL, *at;
	size_t nr = 0, room = 0, line_room;
	char *line = NULL;

	while (list && getline(&line, &line_room, list) > 0) {
		modules = egrow(modules, nr, &room, sizeof(*modules));
		at = &modules[nr];
		if (sscanf(line, "%63s %llu %*s %*s %*s %llx", at->name, &at->size,
			   &at->start) == 3)
			nr += !!at->start;
	}
	sort(modules, nr, sizeof(*modules), by_start);
	for (size_t i = 0; i < nr; i++) {
		char *path = easprintf("[%s]", modules[i].name);
		struct mapping mapping = {
			-1, 0, modules[i].start, modules[i].size,
			.path = path, .exec = true, .kernel = true,
		};

		machine_mmap(m, &mapping, 0);
		free(path);
	}
	if (list)
		fclose(list);
	free(modules);
	free(line);
}

void running_add_kernel(struct machine *m)
{
	struct mapping image = {
		.path = KERNEL_PATH ANCHOR, .pgoff = find_anchor(), .kernel = true,
	};
	char notes[4096];
	ssize_t size = read_small_file("/sys/kernel/notes", notes, sizeof(notes));
	struct utsname uts;

	m->dsos.is_live = true;
	uname(&uts);
	kernel_set_release(&m->kernel, &m->dsos, estrdup(uts.release));
	if (size > 0)
		build_id_from_notes(&image.identity.id, notes, size, false);
	machine_mmap(m, &image, 0);
	add_modules(m);
}

static bool parse_mapping(char *line, struct mapping *mapping)
{
	unsigned int major, minor;
	char access[5];
	int length;
	u64 end;

	if (sscanf(line, "%llx-%llx %4s %llx %x:%x %llu %n", &mapping->start, &end, access,
		   &mapping->pgoff, &major, &minor, &mapping->identity.inode, &length) != 7)
		return false;
	line[length + strcspn(line + length, "\n")] = '\0';
	mapping->size = end - mapping->start;
	mapping->path = line + length;
	mapping->exec = strchr(access, 'x');
	mapping->identity.device = makedev(major, minor);
	return true;
}

/* Returns false if the thread shows none, as does a first thread that has exited. */
static bool add_mappings(struct machine *m, u32 pid, u32 tid, u64 time)
{
	struct mapping mapping = { pid, tid };
	char *path = easprintf("/proc/%u/task/%u/maps", pid, tid), *line = NULL;
	FILE *maps = fopen(path, "re");
	size_t room, nr = 0;

	while (maps && getline(&line, &room, maps) > 0 && parse_mapping(line, &mapping)) {
		if (!nr++)
			machine_exec(m, pid, tid, time);
		machine_mmap(m, &mapping, time);
	}
	if (maps)
		fclose(maps);
	free(line);
	free(path);
	return nr;
}

/* 0 at the end. */
static u32 next_number(DIR *dir)
{
	const struct dirent *entry;

	while (dir && (entry = readdir(dir)))
		if (atoi(entry->d_name) > 0)
			return atoi(entry->d_name);
	if (dir)
		closedir(dir);
	return 0;
}

static void add_process(struct machine *m, u32 pid, u64 time)
{
	char path[64], comm[4 * COMM_LEN];
	bool has_mappings = false;
	ssize_t size;
	DIR *tasks;
	u32 tid;

	snprintf(path, sizeof(path), "/proc/%u/task", pid);
	tasks = opendir(path);
	while ((tid = next_number(tasks))) {
		snprintf(path, sizeof(path), "/proc/%u/task/%u/comm", pid, tid);
		size = read_small_file(path, comm, sizeof(comm));
		if (size <= 0)
			continue;
		comm[size - 1] = '\0';
		machine_rename(m, pid, tid, comm, time);
		has_mappings = has_mappings || add_mappings(m, pid, tid, time);
	}
}

void running_add_processes(struct machine *m, pid_t pid, u64 time)
{
	DIR *all = pid < 0 ? opendir("/proc") : NULL;

	if (pid >= 0)
		add_process(m, pid, time);
	while ((pid = next_number(all)))
		add_process(m, pid, time);
}

void running_add_living(struct machine *m, const struct machine *known, u64 time)
{
	u32 *pids = ereallocarray(NULL, known->processes.nr + 1, sizeof(*pids));
	const struct id_entry *entry;
	size_t nr = 0;

	hash_for_each(&known->processes, entry)
		if (((const struct process *)entry->object)->nr_living)
			pids[nr++] = entry->key.a;
	while (nr)
		add_process(m, pids[--nr], time);
	free(pids);
}
