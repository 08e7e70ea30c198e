// SPDX-License-Identifier: GPL-2.0
/* The events and the target as libpebs takes them, for top. */
#include "cmd/record.h"
#include "util/diag.h"
#include "util/file.h"

/* "u" and "k" as in perf.  libpebs makes an event precise wherever it can be. */
static void apply_modifiers(struct live_event *event, const char *modifiers)
{
	if (modifiers[strspn(modifiers, "ukpP")])
		die("-e: %s: top knows only the modifiers u, k and p", event->name);
	if (!strpbrk(modifiers, "uk"))
		return;
	event->exclude_user = !strchr(modifiers, 'u');
	event->exclude_kernel = !strchr(modifiers, 'k');
}

/* Of two terms for the interval the later wins: so -c or -F, and then the event's own. */
void request_add_event(struct live_request *request, const struct event_setup *setup,
		       const struct event_choice *choice, const char *sampling)
{
	char *terms = easprintf("%s=%llu,%s%s", setup->attr.freq ? "freq" : "period",
				(u64)setup->attr.sample_period, choice->terms,
				choice->modifiers ? "" : sampling);
	struct live_event *event;

	request->events = ereallocarray(request->events, request->nr_events + 1, sizeof(*event));
	event = &request->events[request->nr_events++];
	*event = (struct live_event){
		easprintf("%s/%s/", choice->pmu, terms), event_label(choice),
		.exclude_kernel = setup->attr.exclude_kernel,
	};
	if (choice->modifiers)
		apply_modifiers(event, choice->modifiers);
	else
		pmu_try(setup, choice->name, choice->pmu, terms);
	free(terms);
}

/* As in perf, a thread's ID will do. */
static pid_t process_of(const char *number)
{
	int len = strcspn(number, ",");
	char *path = easprintf("/proc/%.*s/status", len, number), status[512];
	const char *line = read_small_file(path, status, sizeof(status)) > 0 ?
			   strstr(status, "\nTgid:") : NULL;

	if (!line)
		die("cannot record process %.*s: there is no such process", len, number);
	free(path);
	return atoi(line + strlen("\nTgid:"));
}

/* One that is given twice would be counted twice. */
static void add_pid(struct live_request *request, pid_t pid)
{
	for (size_t i = 0; i < request->nr_pids; i++)
		if (request->pids[i] == pid)
			return;
	request->pids = ereallocarray(request->pids, request->nr_pids + 1, sizeof(pid));
	request->pids[request->nr_pids++] = pid;
}

/* With LIBPEBS_OPEN_ON_EXEC, the caller has yet to set the one PID: the command's. */
void request_set_target(struct live_request *request, const struct record_options *options)
{
	for (const char *at = options->pids; at && *at; at += strspn(at, ",")) {
		add_pid(request, process_of(at));
		at += strcspn(at, ",");
	}
	if (options->cgroup)
		request->cgroup = cgroup_directory(options->cgroup);
	if (options->all_cpus || options->cgroup) {
		add_pid(request, LIBPEBS_ALL_PROCESSES);
	} else if (!options->pids) {
		add_pid(request, 0);
		request->options.flags |= LIBPEBS_OPEN_ON_EXEC;
	}
}

void request_free(struct live_request *request)
{
	for (size_t i = 0; i < request->nr_events; i++) {
		free((char *)request->events[i].terms);
		free((char *)request->events[i].name);
	}
	free(request->events);
	free(request->pids);
	free(request->cgroup);
}
