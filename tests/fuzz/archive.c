// SPDX-License-Identifier: GPL-2.0
/*
 * Unpacking an archive.  The scratch directory lies deep in a sandbox, which must
 * be empty afterwards: so a member that gets out is a failure, like one that stays.
 */
#include <ftw.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "fuzz.h"
#include "input/archive.h"
#include "util/file.h"

#define DEPTH	4

static int check_member(const char *path, const struct stat *st, int type, struct FTW *at)
{
	if (!(S_ISREG(st->st_mode) || S_ISDIR(st->st_mode)) || st->st_mode & 07077)
		abort();
	return 0;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static char *base;
	struct tempdir dir = {};
	char sandbox[PATH_MAX];

	base = base ?: estrdup(scratch_dir());
	snprintf(sandbox, sizeof(sandbox) - 2 * DEPTH, "%s/pebs-fuzz-XXXXXX", base);
	must(mkdtemp(sandbox));
	for (int i = 0; i < DEPTH; i++)
		mkdir(strcat(sandbox, "/d"), 0700);
	setenv("TMPDIR", sandbox, true);

	archive_unpack(&dir, fuzz_file(data, size));
	if (dir.path)
		nftw(dir.path, check_member, 16, FTW_PHYS);
	tempdir_remove(&dir);

	for (int i = 0; i <= DEPTH; i++) {
		if (rmdir(sandbox))
			abort();
		*strrchr(sandbox, '/') = '\0';
	}
	return 0;
}
