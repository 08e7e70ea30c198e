// SPDX-License-Identifier: GPL-2.0
/*
 * Unpacking an archive.  The scratch directory lies deep in a sandbox, which must
 * be empty afterwards: so a member that gets out is a failure, like one that stays.
 */
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "fuzz.h"
#include "input/archive.h"
#include "util/file.h"

#define DEPTH	4

#define TAR_BLOCK	512
#define TAR_SUM		148
#define TAR_SUM_SIZE	8
#define TAR_MAGIC	257

/* Without this, a change to a name or a type would only ever be a wrong sum. */
static const char *file_with_right_sums(const u8 *data, size_t size)
{
	u8 *copy = ememdup(data, size);
	const char *path;

	for (u8 *block = copy; block + TAR_BLOCK <= copy + size; block += TAR_BLOCK) {
		unsigned int sum = 0;

		if (memcmp(block + TAR_MAGIC, "ustar", 5))
			continue;
		memset(block + TAR_SUM, ' ', TAR_SUM_SIZE);
		for (size_t i = 0; i < TAR_BLOCK; i++)
			sum += block[i];
		sprintf((char *)block + TAR_SUM, "%06o", sum);
	}
	path = fuzz_file(copy, size);
	free(copy);
	return path;
}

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

	archive_unpack(&dir, file_with_right_sums(data, size));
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
