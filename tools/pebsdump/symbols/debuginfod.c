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
	typeof(debuginfod_find_source) *find_source;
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
	state->find_source = dlsym(library, "debuginfod_find_source");
	state->end = dlsym(library, "debuginfod_end");
	state->client = begin();
}

static bool can_ask(struct debuginfod **state, const struct build_id *id)
{
	if (id->size && !*state) {
		*state = ezalloc(sizeof(**state));
		start(*state);
	}
	return id->size && (*state)->client;
}

/* The library gives an open file and its path in the cache, or else a negative errno. */
static char *take_path(int fd, char **path)
{
	if (fd < 0)
		return NULL;
	close(fd);
	return *path;
}

char *debuginfod_fetch(struct debuginfod **state, enum debuginfod_kind kind,
		       const struct build_id *id)
{
	char *path;

	if (!can_ask(state, id))
		return NULL;
	return take_path((*state)->find[kind]((*state)->client, id->bytes, id->size, &path), &path);
}

/* @file is the path that the program was compiled from. */
char *debuginfod_fetch_source(struct debuginfod **state, const struct build_id *id,
			      const char *file)
{
	char *path;

	if (!can_ask(state, id))
		return NULL;
	return take_path((*state)->find_source((*state)->client, id->bytes, id->size, file, &path),
			 &path);
}

void debuginfod_close(struct debuginfod *state)
{
	if (state && state->client)
		state->end(state->client);
	free(state);
}
