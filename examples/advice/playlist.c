// SPDX-License-Identifier: GPL-2.0
/* pool: the nodes of a list come from malloc, each between blocks that the walk never needs. */
#include "example.h"

#define NR_TRACKS	100000

struct track {
	struct track	*next;
	long		seconds;
	char		*lyrics;
};

static KEPT struct track *new_track(void)
{
	return checked(malloc(sizeof(struct track)));
}

static KEPT long playing_time(const struct track *track)
{
	long seconds = 0;

	for (; track; track = track->next)
		seconds += track->seconds;
	return seconds;
}

int main(int argc, char **argv)
{
	long rounds = rounds_of(argc, argv), seconds = 0;
	struct track *first, **link = &first;
	unsigned long seed = 1;

	for (int i = 0; i < NR_TRACKS; i++) {
		struct track *track = new_track();

		track->seconds = 60 + random_below(&seed, 300);
		track->lyrics = checked(malloc(100 + random_below(&seed, 900)));
		*link = track;
		link = &track->next;
	}
	*link = NULL;
	while (rounds--)
		seconds += playing_time(first);
	printf("%ld\n", seconds);
	return 0;
}
