// SPDX-License-Identifier: GPL-2.0
/* Arrays of structs of many sizes. A compiler multiplies by each in a way of its own. */
#include <stdlib.h>

#include "truth.h"

#define N	4

#define FOR_EACH_SIZE(X) \
	X(3) X(5) X(7) X(9) X(11) X(13) X(14) X(15) X(17) X(19) X(21) X(22) X(23) X(25) X(26) \
	X(28) X(29) X(30) X(31) X(33) X(35) X(37) X(41) X(45) X(63) X(65) X(73) X(127) X(129)

#define DEFINE(words)								\
struct of##words { long head, hot, rest[words - 2]; };				\
										\
OPAQUE long read##words(struct of##words *p, long i)				\
{										\
	return p[i].hot;							\
}										\
										\
/* One word further for each step, so not the same member of each element. */	\
OPAQUE long drift##words(struct of##words *p, long i)				\
{										\
	return *(long *)((char *)p + i * (sizeof(*p) + sizeof(long)));		\
}										\
										\
static void *make##words(void)							\
{										\
	struct of##words *p = calloc(N, sizeof(*p));				\
										\
	for (int i = 0; i < N; i++) {						\
		IS(p[i].head, "of" #words " head");				\
		IS(p[i].hot, "of" #words " hot");				\
		IS(p[i].rest, "of" #words " rest[]");				\
	}									\
	return p;								\
}

FOR_EACH_SIZE(DEFINE)

#define MAKE(words)	void *array##words = make##words();
#define USE(words)	read##words(array##words, N - 1); drift##words(array##words, 2);

int main(void)
{
	FOR_EACH_SIZE(MAKE)

	breakpoint();
	FOR_EACH_SIZE(USE)
	breakpoint();
	return 0;
}
