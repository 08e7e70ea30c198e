// SPDX-License-Identifier: GPL-2.0
/* split: each step uses 8 bytes of every particle, which has 64. */
#include "example.h"

#define NR_PARTICLES	1000000

struct particle {
	int	height;
	int	speed;
	double	born;
	float	colour[4];
	char	label[32];
};

static KEPT long fall(struct particle *particles)
{
	long landed = 0;

	for (int i = 0; i < NR_PARTICLES; i++) {
		particles[i].height -= particles[i].speed;
		landed += particles[i].height < 0;
	}
	return landed;
}

int main(int argc, char **argv)
{
	struct particle *particles = checked(calloc(NR_PARTICLES, sizeof(*particles)));
	long rounds = rounds_of(argc, argv), landed = 0;

	for (int i = 0; i < NR_PARTICLES; i++) {
		particles[i].height = i % 1000;
		particles[i].speed = i % 7;
		particles[i].born = i;
	}
	while (rounds--)
		landed += fall(particles);
	printf("%ld %.0f\n", landed, particles[NR_PARTICLES / 2].born);
	return 0;
}
