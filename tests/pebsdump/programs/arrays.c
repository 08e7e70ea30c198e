// SPDX-License-Identifier: GPL-2.0
/* An array of structs of WORDS words.  A compiler multiplies by each size in a way of its own. */
#include <stdlib.h>

#include "truth.h"

#define N	4

struct element { long head, hot, rest[WORDS - 2]; };

OPAQUE long read_hot(struct element *p, long i)
{
	return p[i].hot;
}

/* One word further for each step, so not the same member of each element. */
OPAQUE long drift(struct element *p, long i)
{
	return *(long *)((char *)p + i * (sizeof(*p) + sizeof(long)));
}

int main(void)
{
	struct element *p = calloc(N, sizeof(*p));

	for (int i = 0; i < N; i++) {
		IS(p[i].head, "element head");
		IS(p[i].hot, "element hot");
		IS(p[i].rest, "element rest[]");
	}
	breakpoint();
	read_hot(p, N - 1);
	drift(p, 2);
	breakpoint();
	return 0;
}
