// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/file.h"
#include "util/textfile.h"

#define SIZE_LIMIT	(64 * SZ_1M)
#define BYTE_ORDER_MARK	"\xef\xbb\xbf"

/* As gcc and clang do: LF, CRLF or CR ends a line, and a NUL is a space. */
static void split(struct textfile *file, size_t size)
{
	char *p = file->text, *end = p + size;
	size_t room = 0;

	*end = '\0';
	if (starts_with(p, BYTE_ORDER_MARK))
		p += strlen(BYTE_ORDER_MARK);
	while (p < end) {
		bool is_crlf;

		file->starts = egrow(file->starts, file->nr_lines, &room, sizeof(*file->starts));
		file->starts[file->nr_lines++] = p - file->text;
		for (p += strcspn(p, "\r\n"); !*p && p < end; p += strcspn(p, "\r\n"))
			*p = ' ';
		if (p == end)
			return;
		is_crlf = p[0] == '\r' && p[1] == '\n';
		*p = '\0';
		p += 1 + is_crlf;
	}
}

static int load(struct textfile *file, int fd)
{
	struct stat st;
	ssize_t size;

	if (fstat(fd, &st))
		return -errno;
	if ((u64)st.st_size > SIZE_LIMIT)
		return -EFBIG;
	file->modified = st.st_mtim;
	file->text = emalloc(st.st_size + 1);
	size = pread_all(fd, file->text, st.st_size, 0);
	if (size < 0)
		return -errno;
	split(file, size);
	return 0;
}

/* On failure @file is empty. */
int textfile_read(struct textfile *file, const char *path)
{
	int error, fd = open_regular(path);

	*file = (struct textfile){};
	if (fd < 0)
		return -errno;
	error = load(file, fd);
	close(fd);
	if (error)
		textfile_free(file);
	return error;
}

void textfile_free(struct textfile *file)
{
	free(file->text);
	free(file->starts);
	*file = (struct textfile){};
}
