// SPDX-License-Identifier: GPL-2.0
/* What top shows on a terminal, and what the keys do. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cmd/top.h"
#include "output/screen.h"
#include "output/terminal.h"
#include "util/diag.h"
#include "util/file.h"

#define MARKED(text)	"\033[1m" text "\033[0m"

/* A blank line, a title and the headings. */
#define LINES_PER_EVENT	3

static const char *const tabs[NR_MONITOR_TABLES] = {
	"Members", "Functions", "Lines", "Data", "Shared", "Threads", "Processes",
};

static const char help[] =
	"\n" MARKED("Keys") "\n"
	"  1 to 7, Tab, Left, Right  choose the table\n"
	"  s                         sort by cycles, or by events\n"
	"  p, P                      show only the next, or the previous, process\n"
	"  a                         show all processes\n"
	"  Space                     pause, or go on\n"
	"  h, ?                      show these keys, or hide them\n"
	"  q                         quit\n";

/* Names come from other users' processes, and must not drive the terminal.  For free(). */
static char *visible_copy(const char *text)
{
	struct name name = name_of(text);
	char *copy = emalloc(name.len * NAME_EXPANSION + 1);

	*put_visible(copy, &name) = '\0';
	return copy;
}

static size_t count_events(const struct monitor *m)
{
	const struct events *events = &m->live.source.reader.events;
	size_t nr = 0;

	for (size_t i = 0; i < events->nr; i++)
		nr += !event_is_dummy(events->list[i]);
	return nr ?: 1;
}

/* The tables are report's own text, with as many rows as fit.  For free(). */
static char *make_body(struct top *top)
{
	size_t each = (max_u64(screen_room(), 1) - 1) / count_events(&top->monitor), size;
	struct view view = top->view;
	struct out out;
	char *text;

	view.top = min_u64(view.top, max_u64(each, LINES_PER_EVENT + 1) - LINES_PER_EVENT);
	view.width = max_u64(screen_width(), MIN_WIDTH);
	out_open(&out, NULL);
	out.color = true;
	out.fd = memfd_create("screen", MFD_CLOEXEC);
	if (out.fd < 0)
		die("cannot draw the screen: %m");
	top->drawn = view_print_text(&out, &top->monitor, &view);
	out_flush(&out);
	size = out_tell(&out);
	text = ezalloc(size + 1);
	pread_all(out.fd, text, size, 0);
	out_close(&out);
	return text;
}

static bool has_latency(const struct window *window)
{
	for (size_t i = 0; i < window->nr; i++)
		if (window->accesses[i].latency)
			return true;
	return false;
}

static char *make_head(const struct top *top)
{
	const char *state = top->has_ended ? MARKED("ENDED") " " :
			    top->monitor.is_paused ? MARKED("PAUSED") " " : "";
	char *only = top->view.pid == ANY_PID ? estrdup("") :
		     easprintf(MARKED("only %s %d") " of ", top->comm, top->view.pid);
	const char *sort_key = !top->view.by_events && has_latency(top->monitor.shown) ? "cycles" :
											"events";
	char *target = visible_copy(top->target);
	char *head = easprintf("%s%s%s, by %s (h for the keys)", state, only, target, sort_key);

	free(target);
	free(only);
	return head;
}

static char *make_foot(const struct top *top)
{
	size_t size;
	char *foot;
	FILE *text = must(open_memstream(&foot, &size));

	for (size_t i = 0; i < NR_MONITOR_TABLES; i++)
		fprintf(text, monitor_tables[i] == top->drawn ? MARKED("%zu %s") "  " : "%zu %s  ",
			i + 1, tabs[i]);
	fclose(text);
	return foot;
}

void top_draw(struct top *top)
{
	char *body = top->monitor.shown->end ? make_body(top) : estrdup("Sampling...");
	char *head = make_head(top), *foot = make_foot(top);

	screen_draw(head, top->shows_help ? help : body, foot);
	free(foot);
	free(head);
	free(body);
}

static void step_table(struct top *top, int step)
{
	size_t at = 0;

	while (at < NR_MONITOR_TABLES - 1 && monitor_tables[at] != top->drawn)
		at++;
	top->view.table = monitor_tables[(at + NR_MONITOR_TABLES + step) % NR_MONITOR_TABLES];
}

/* The order is that of the main event's processes, with "all" between the last and the first. */
static void step_process(struct top *top, int step)
{
	const struct rows *rows;
	struct profile profile;
	ssize_t first = 0, end, at;
	u32 event;

	profile_init(&profile);
	monitor_profile(&top->monitor, &profile, TOP_ALL, top->view.by_events, ANY_PID);
	rows = &profile.tables[TABLE_processes];
	event = profile_main_event(&profile);
	while ((size_t)first < rows->nr && rows->list[first].event != event)
		first++;
	for (end = first; (size_t)end < rows->nr && rows->list[end].event == event;)
		end++;
	for (at = first; at < end && table_number(&rows->cells, at, "pid") != top->view.pid;)
		at++;
	at = at == end && step > 0 ? first : at + step;

	top->view.pid = ANY_PID;
	if (at >= first && at < end) {
		const struct name *comm = table_name(&rows->cells, at, "comm");

		top->view.pid = table_number(&rows->cells, at, "pid");
		free(top->comm);
		top->comm = visible_copy(comm ? comm->str : "process");
	}
	profile_free(&profile);
}

static void take_key(struct top *top, int key)
{
	if (key != SCREEN_REDRAW)
		top->shows_help = !top->shows_help && (key == 'h' || key == '?');
	if (key >= '1' && key < '1' + NR_MONITOR_TABLES)
		top->view.table = monitor_tables[key - '1'];
	else if (key == SCREEN_NEXT || key == SCREEN_PREVIOUS)
		step_table(top, key == SCREEN_NEXT ? 1 : -1);
	else if (key == 's')
		top->view.by_events ^= true;
	else if (key == 'p' || key == 'P')
		step_process(top, key == 'p' ? 1 : -1);
	else if (key == 'a')
		top->view.pid = ANY_PID;
	else if (key == ' ' && !top->has_ended)
		monitor_pause(&top->monitor, !top->monitor.is_paused);
}

bool top_take_keys(struct top *top)
{
	int key;

	while ((key = screen_key()) != SCREEN_NO_KEY) {
		if (key == 'q')
			return false;
		take_key(top, key);
		top_draw(top);
	}
	return true;
}
