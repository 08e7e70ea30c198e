// SPDX-License-Identifier: GPL-2.0
/* lib/cpu.h for the shell tests: "cpu_has FEATURE" exits with 0 for yes and 1 for no. */
#include "lib/machine.h"

static const struct {
	const char	*name;
	bool		(*present)(void);
} features[] = {
	{ "tsc", has_tsc }, { "sizes", has_sizes }, { "addresses", has_addresses },
	{ "names", has_names }, { "load_latency", has_load_latency },
	{ "arch_pebs", has_arch_pebs },
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 2 && i < ARRAY_SIZE(features); i++)
		if (!strcmp(argv[1], features[i].name))
			return !features[i].present();
	fprintf(stderr, "cpu_has: unknown feature\n");
	return 2;
}
