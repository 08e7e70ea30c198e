// SPDX-License-Identifier: GPL-2.0
/*
 * A JIT compiler lists its code in /tmp/perf-PID.map.  In a container both the
 * directory and the PID are the container's, and only /proc can tell them.
 */
#include <unistd.h>

#include "symbols/locate.h"
#include "symbols/packed.h"
#include "util/file.h"

#define STAT_START_TIME	22	/* its field in /proc/PID/stat */

static time_t boot_time(void)
{
	struct timespec uptime;

	clock_gettime(CLOCK_BOOTTIME, &uptime);
	return time(NULL) - uptime.tv_sec;
}

/* The boot time is known only to a second or two. */
bool recorded_since_boot(const struct dsos *dsos)
{
	return !dsos->from_elsewhere &&
	       (!dsos->written.tv_sec || dsos->written.tv_sec + 2 >= boot_time());
}

static const char *read_proc(u32 pid, const char *leaf, char *text, size_t room)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%u/%s", pid, leaf);
	return read_small_file(path, text, room) > 0 ? text : "";
}

/* When the process that has @pid now began, if it can be the recorded one; or else 0. */
static time_t start_time(const struct dsos *dsos, u32 pid)
{
	char text[1024];
	const char *field = strrchr(read_proc(pid, "stat", text, sizeof(text)), ')');
	time_t started;

	for (int i = 2; field && i < STAT_START_TIME; i++)
		field = strchr(field + 1, ' ');
	if (!field || *dsos->paths.sysroot || dsos->paths.archive || !recorded_since_boot(dsos))
		return 0;
	started = boot_time() + strtoull(field, NULL, 10) / sysconf(_SC_CLK_TCK);
	return dsos->written.tv_sec && started > dsos->written.tv_sec + 2 ? 0 : started;
}

/* The line has its PID in each namespace, and its own is the last. */
static u32 own_pid(u32 pid)
{
	char text[8192];
	const char *line = strstr(read_proc(pid, "status", text, sizeof(text)), "\nNSpid:");
	const char *last = line ? memrchr(line, '\t', strcspn(line + 1, "\n") + 1) : NULL;

	return last ? strtoul(last, NULL, 10) : pid;
}

static char *map_path(const struct dso *dso, u32 pid, bool is_running)
{
	char root[32];

	if (dso->dsos->paths.archive)
		return packed_path(dso->dsos, packed_name(dso));
	snprintf(root, sizeof(root), "/proc/%u/root", pid);
	/* Even if we may not look into a container, the host's file is the wrong one. */
	if (is_running && (!access(root, X_OK) || own_pid(pid) != pid))
		return easprintf("%s/tmp/perf-%u.map", root, own_pid(pid));
	return easprintf("%s%s", dso->dsos->paths.sysroot, dso->path.str);
}

void jit_load(struct dso *dso, u32 pid)
{
	time_t started = start_time(dso->dsos, pid);
	char *path = map_path(dso, pid, started);
	int fd = open_regular(path);
	FILE *file = fd < 0 ? NULL : must(fdopen(fd, "r"));
	struct stat st;

	if (!file)
		dso_note_fault(dso,
			       "cannot read %s: %m, so generated code has no names; have the runtime write it, and if that is in a container, keep it running or pass --sysroot",
			       path);
	else if (!fstat(fd, &st) && st.st_mtime + 2 < started)
		dso_note_fault(dso,
			       "%s is older than process %u, so it is another's; have the runtime write a new one",
			       path, pid);
	else
		jit_map_read(file, &dso->image->code);
	if (file)
		fclose(file);
	free(path);
}
