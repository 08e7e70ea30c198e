// SPDX-License-Identifier: GPL-2.0
/* The macros compare pointers with 0, which sparse refuses. */
#define NCURSES_NOMACROS

#include <curses.h>
#include <locale.h>
#include <signal.h>
#include <sys/stat.h>
#include <term.h>
#include <unistd.h>

#include "output/screen.h"
#include "util/diag.h"
#include "util/file.h"
#include "util/name.h"

#define BOLD		"\033[1m"
#define PLAIN		"\033[0m"

/* The head, the last message and the foot. */
#define FRAME_LINES	3
#define MESSAGE_ROOM	1024

static int spool = -1, real_stderr = -1;
static volatile sig_atomic_t is_open;

bool screen_is_possible(void)
{
	int error;
	bool can_move;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) ||
	    setupterm(NULL, STDOUT_FILENO, &error) != OK)
		return false;
	can_move = cursor_address;
	del_curterm(cur_term);
	return can_move;
}

int screen_spool(void)
{
	struct problems problems = {};

	spool = scratch_open(&problems);
	if (spool < 0)
		die("%s", problems.message);
	return spool;
}

void screen_close(void)
{
	if (!is_open)
		return;
	is_open = false;
	endwin();
	if (real_stderr >= 0)
		dup2(real_stderr, STDERR_FILENO);
}

/* endwin() is not strictly safe in a handler, but it is what the handlers of ncurses call. */
void screen_abandon(void)
{
	char buf[4 * SZ_1K];
	ssize_t size;

	screen_close();
	for (u64 at = 0; (size = pread_all(spool, buf, sizeof(buf), at)) > 0; at += size)
		write_all(STDERR_FILENO, buf, size);
	spool = -1;
}

static void abandon_and_die(int sig)
{
	screen_abandon();
	signal(sig, SIG_DFL);
	raise(sig);
}

/* ncurses sees to SIGTSTP and SIGWINCH.  A handler that is there already is left. */
static void catch_signals(void)
{
	static const int signals[] = {
		SIGHUP, SIGINT, SIGQUIT, SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGUSR1, SIGSEGV,
		SIGUSR2, SIGPIPE, SIGALRM, SIGTERM, SIGXCPU, SIGVTALRM, SIGPROF, SIGSYS,
	};
	struct sigaction old;

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (!sigaction(signals[i], NULL, &old) && old.sa_handler == SIG_DFL)
			signal(signals[i], abandon_and_die);
}

void screen_open(void)
{
	setlocale(LC_CTYPE, "");
	catch_signals();
	atexit(screen_abandon);
	if (!newterm(NULL, stdout, stdin))
		die("cannot use the terminal; send the output to a pipe");
	is_open = true;
	if (isatty(STDERR_FILENO)) {
		real_stderr = dup(STDERR_FILENO);
		dup2(spool, STDERR_FILENO);
	}
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	nodelay(stdscr, true);
	/* The rings fill while it waits for the rest of a key. */
	set_escdelay(50);
}

unsigned int screen_width(void)
{
	return COLS;
}

unsigned int screen_room(void)
{
	return max_u64(LINES, FRAME_LINES) - FRAME_LINES;
}

int screen_key(void)
{
	int key = getch();

	switch (key) {
	case KEY_RIGHT:
	case '\t':
		return SCREEN_NEXT;
	case KEY_LEFT:
	case KEY_BTAB:
		return SCREEN_PREVIOUS;
	case 'L' & 0x1f:
		clearok(curscr, true);
		return SCREEN_REDRAW;
	case KEY_RESIZE:
		return SCREEN_REDRAW;
	default:
		return key == ERR ? SCREEN_NO_KEY : key < KEY_MIN ? key : 0;
	}
}

/* Returns the next line.  What does not fit wraps to the row below, so draw from the top. */
static const char *draw_line(int row, const char *text, attr_t emphasis)
{
	bool has_room = true;

	move(row, 0);
	clrtobot();
	while (*text && *text != '\n') {
		size_t len = strcspn(text, "\033\n");

		if (len && has_room)
			has_room = addnstr(text, len) != ERR && getcury(stdscr) == row;
		text += len;
		if (*text == '\033') {
			attrset(starts_with(text, BOLD) ? emphasis : A_NORMAL);
			text += strnlen(text, strlen(PLAIN));
		}
	}
	attrset(A_NORMAL);
	return text + !!*text;
}

/* It may be anything that the command has printed. */
static void draw_last_message(int row)
{
	char tail[MESSAGE_ROOM + 1], visible[MESSAGE_ROOM * NAME_EXPANSION + 1];
	struct stat st;
	ssize_t size = fstat(spool, &st) ? 0 :
		       pread_all(spool, tail, MESSAGE_ROOM, max_u64(st.st_size, MESSAGE_ROOM) -
							    MESSAGE_ROOM);
	struct name line;

	while (size > 0 && tail[size - 1] == '\n')
		size--;
	tail[size > 0 ? size : 0] = '\0';
	line = name_of(strrchr(tail, '\n') ? strrchr(tail, '\n') + 1 : tail);
	*put_visible(visible, &line) = '\0';
	draw_line(row, visible, A_NORMAL);
}

void screen_draw(const char *head, const char *body, const char *foot)
{
	draw_line(0, head, A_REVERSE);
	for (unsigned int row = 1; row <= screen_room(); row++)
		body = draw_line(row, body, A_BOLD);
	if (screen_room()) {
		draw_last_message(LINES - 2);
		draw_line(LINES - 1, foot, A_REVERSE);
	}
	refresh();
}
