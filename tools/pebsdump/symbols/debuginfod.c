// SPDX-License-Identifier: GPL-2.0
/*
 * The library is loaded only when it is wanted, as libdw does it.  It brings
 * some thirty others, which take longer to load than a small report to make.
 */
#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <unistd.h>

#include "symbols/debuginfod.h"
#include "util/diag.h"

struct debuginfod {
	debuginfod_client *client;	/* NULL if there is to be none */
	typeof(debuginfod_find_debuginfo) *find[2];
	typeof(debuginfod_end) *end;
};

static void start(struct debuginfod *state)
{
	const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);
	typeof(debuginfod_begin) *begin;
	void *library;

	if (!urls || !urls[strspn(urls, " ")])
		return;
	library = dlopen(DEBUGINFOD_SONAME, RTLD_NOW);
	if (!library) {
		pr_notice("warning: DEBUGINFOD_URLS is set, but cannot be used: %s", dlerror());
		return;
	}
	begin = dlsym(library, "debuginfod_begin");
	state->find[FETCH_PROGRAM] = dlsym(library, "debuginfod_find_executable");
	state->find[FETCH_DEBUG] = dlsym(library, "debuginfod_find_debuginfo");
	state->end = dlsym(library, "debuginfod_end");
	state->client = begin();
}

char *debuginfod_fetch(struct debuginfod **state, enum debuginfod_kind kind,
		       const struct build_id *id)
{
	char *path = NULL;
	int fd;

	if (!id->size)
		return NULL;
	if (!*state) {
		*state = ezalloc(sizeof(**state));
		start(*state);
	}
	fd = (*state)->client ? (*state)->find[kind]((*state)->client, id->bytes, id->size, &path) :
				-1;
	if (fd < 0)
		return NULL;
	close(fd);
	return path;
}

void debuginfod_close(struct debuginfod *state)
{
	if (state && state->client)
		state->end(state->client);
	free(state);
}
