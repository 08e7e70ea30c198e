// SPDX-License-Identifier: GPL-2.0
#include <dlfcn.h>

#include "input/libarchive.h"
#include "util/diag.h"

/* Every release of version 3 has this name. */
#define SONAME	"libarchive.so.13"

void *libarchive_symbol(const char *name)
{
	static void *library;
	void *symbol;

	library = library ?: dlopen(SONAME, RTLD_NOW);
	symbol = library ? dlsym(library, name) : NULL;
	if (!symbol)
		die("archives need libarchive: %s", dlerror());
	return symbol;
}
