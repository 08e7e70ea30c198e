/* SPDX-License-Identifier: GPL-2.0 */
/* The whole terminal, through ncurses.  It is given back however the program ends. */
#ifndef PEBSDUMP_SCREEN_H
#define PEBSDUMP_SCREEN_H

#include "util/base.h"

/* Keys that are no characters. */
enum { SCREEN_NO_KEY = -1, SCREEN_NEXT = 256, SCREEN_PREVIOUS, SCREEN_REDRAW };

/* Whether standard input and output are a terminal that ncurses can drive. */
bool screen_is_possible(void);

/*
 * Messages would garble the screen, so they go to a scratch file.  The screen
 * shows its last line, and all of it is printed at exit.  Returns that file, for
 * a child to write to.  Call it before screen_open().
 */
int screen_spool(void);

void screen_open(void);
void screen_close(void);
/* For the handler of a signal that is about to end the program. */
void screen_abandon(void);

unsigned int screen_width(void);
/* The lines that are left for the body. */
unsigned int screen_room(void);

/* Does not wait. */
int screen_key(void);

/* In all three, text from "\033[1m" to "\033[0m" stands out. */
void screen_draw(const char *head, const char *body, const char *foot);

#endif /* PEBSDUMP_SCREEN_H */
