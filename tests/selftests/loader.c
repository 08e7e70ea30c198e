// SPDX-License-Identifier: GPL-2.0
/* Load, run and unload each plugin in turn, and print where it was: loader FILE... */
#include <dlfcn.h>
#include <stdio.h>

#define LOADS	50000

typedef void (*run_t)(long nr);

int main(int argc, char **argv)
{
	while (*++argv) {
		void *plugin = dlopen(*argv, RTLD_NOW);
		run_t *run = plugin ? dlsym(plugin, "run") : NULL;

		if (!run) {
			fprintf(stderr, "loader: %s\n", dlerror());
			return 1;
		}
		printf("%p\n", *run);
		(*run)(LOADS);
		dlclose(plugin);
	}
	return 0;
}
