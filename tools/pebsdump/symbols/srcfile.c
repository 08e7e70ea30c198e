// SPDX-License-Identifier: GPL-2.0
/*
 * A source file has no build ID, so only its path and its date speak for it.
 * The user's word comes first.  Then comes the recorded path, unless the file
 * there is missing or newer than the program, and debuginfod has the original.
 */
#include <errno.h>
#include <unistd.h>

#include "symbols/debuginfod.h"
#include "symbols/srcfile.h"

/* Keyed by the file's name and its dso. */
struct known_srcfile {
	struct hash_key key;
	struct srcfile *file;
};

/* A time of 0 is not known. */
static bool is_later(const struct timespec *a, const struct timespec *b)
{
	return b->tv_sec && (cmp_u64(a->tv_sec, b->tv_sec) ?: cmp_u64(a->tv_nsec, b->tv_nsec)) > 0;
}

/* A copy of the program may be dated later, but it was built before each of these. */
static bool is_newer_than_program(const struct srcfile *file, const struct dso *dso)
{
	const struct timespec *modified = &file->contents.modified;

	return is_later(modified, &dso->image->file.stat.st_mtim) ||
	       is_later(modified, &dso_debug_file(dso)->stat.st_mtim) ||
	       is_later(modified, &dso->dsos->written);
}

/* This takes @path over, which may be NULL.  What was found before stays if it cannot be read. */
static bool try_path(struct srcfile *file, char *path)
{
	struct textfile contents;
	int error = path ? -textfile_read(&contents, path) : ENOENT;

	if (error) {
		if (error != ENOENT && error != ENOTDIR)
			file->error = file->error ?: error;
		free(path);
		return false;
	}
	free(file->path);
	textfile_free(&file->contents);
	*file = (struct srcfile){ path, .contents = contents };
	return true;
}

static bool has_directory_of(const char *tree, const char *path)
{
	const char *slash = strrchr(path, '/');
	char *directory = slash ? easprintf("%s/%.*s/", tree, (int)(slash - path), path) : NULL;
	bool exists = directory && !access(directory, F_OK);

	free(directory);
	return exists;
}

/*
 * Nothing says which directory of @path was moved to @tree, so try each, from the
 * outermost.  Once the file's own directory is there, a namesake above it won't do.
 */
static bool try_tree(struct srcfile *file, const char *tree, const char *path)
{
	for (; *(path += strspn(path, "/")); path += strcspn(path, "/")) {
		if (starts_with(path, "./") || starts_with(path, "../"))
			continue;
		if (try_path(file, easprintf("%s/%s", tree, path)))
			return true;
		if (has_directory_of(tree, path))
			break;
	}
	return false;
}

/* A program from elsewhere has often been compiled here. */
static bool try_recorded_path(struct srcfile *file, const struct dso *dso, const char *path)
{
	const char *root = dso->image->root ?: dso->dsos->paths.sysroot;

	return (*root && *path == '/' && try_path(file, easprintf("%s%s", root, path))) ||
	       try_path(file, estrdup(path));
}

static void search(struct srcfile *file, const struct words *trees, struct dso *dso,
		   const char *path)
{
	/* The system's headers are in no tree, though a tree may have their namesakes. */
	bool is_installed = starts_with(path, "/usr/include/");
	bool is_in_tree = false;

	for (size_t i = 0; i < trees->nr && !is_installed && !is_in_tree; i++)
		is_in_tree = try_tree(file, trees->list[i], path);
	if (is_in_tree || try_recorded_path(file, dso, path))
		file->is_newer = is_newer_than_program(file, dso);
	if (!is_in_tree && (!file->path || file->is_newer))
		try_path(file, debuginfod_fetch_source(&dso->dsos->debuginfod,
						       &dso_debug_file(dso)->id, path));
	if (!file->path)
		file->error = file->error ?: ENOENT;
}

const struct srcfile *srcfiles_get(struct srcfiles *files, struct dso *dso,
				   const struct name *file)
{
	struct known_srcfile *known = hash_get(&files->known, (unsigned long)file, dso->number);

	if (!known->file) {
		known->file = ezalloc(sizeof(*known->file));
		search(known->file, files->trees, dso, file->str);
	}
	return known->file;
}

void srcfiles_init(struct srcfiles *files, const struct words *trees)
{
	files->trees = trees;
	hash_init(&files->known, sizeof(struct known_srcfile));
}

void srcfiles_free(struct srcfiles *files)
{
	struct known_srcfile *known;

	hash_for_each(&files->known, known) {
		free(known->file->path);
		textfile_free(&known->file->contents);
		free(known->file);
	}
	hash_free(&files->known);
}
