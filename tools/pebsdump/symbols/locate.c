// SPDX-License-Identifier: GPL-2.0
/*
 * A path proves nothing: the file may have been rebuilt since, or the process
 * may have been in a container.  A file is used if it has the recorded build ID
 * or, failing one, the recorded inode.  If the capture has neither, the path is
 * trusted only on the kernel that it was made on, or under --sysroot.  For the
 * one exception, see passes_for_recorded().
 */
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>

#include "symbols/locate.h"
#include "symbols/packed.h"

#define ADVICE		"copy the recorded files under a directory and pass --sysroot"
#define IDENTITY_ADVICE	"record with perf record --buildid-mmap, or " ADVICE

/* Overlayfs and Btrfs show one device to stat() and another to perf. */
static bool has_inode(const struct elffile *file, const struct identity *identity)
{
	unsigned long generation = 0;
	struct statfs fs;
	bool is_layered = !fstatfs(file->fd, &fs) && (fs.f_type == OVERLAYFS_SUPER_MAGIC ||
						      fs.f_type == BTRFS_SUPER_MAGIC);

	if (is_layered ? (u32)file->stat.st_ino != (u32)identity->inode :
	    file->stat.st_ino != identity->inode || file->stat.st_dev != identity->device)
		return false;
	/* The number of a deleted file is soon given to another. */
	return !identity->generation || ioctl(file->fd, FS_IOC_GETVERSION, &generation) ||
	       (u32)generation == (u32)identity->generation;
}

static bool is_after(const struct timespec *changed, const struct timespec *time)
{
	return time->tv_sec && (cmp_u64(changed->tv_sec, time->tv_sec) ?:
				cmp_u64(changed->tv_nsec, time->tv_nsec)) > 0;
}

struct search {
	struct dso *dso;
	const struct mapper *mapper;	/* may be NULL */
	const struct listed_id *listed;
	struct build_id id;	/* that the file must have; size 0 if we cannot say */
	bool has_sysroot;
};

/* The rest return whether the open file will do, and note why not. */
static bool check_build_id(struct search *search, const struct elffile *file)
{
	char have[BUILD_ID_TEXT], wanted[BUILD_ID_TEXT];

	if (build_id_equal(&file->id, &search->id))
		return true;
	dso_note_fault(search->dso,
		       "%s has build ID %s, but %s was recorded; not using its symbols (try --sysroot)",
		       file->path, file->id.size ? build_id_text(&file->id, have) : "none",
		       build_id_text(&search->id, wanted));
	return false;
}

static bool has_mapped_size(const struct elffile *file, const struct mapper *mapper)
{
	size_t nr;
	struct segment *segments = elffile_segments(file->elf, &nr);
	bool is_found = false;

	for (size_t i = 0; i < nr; i++)
		is_found |= segments[i].exec &&
			    segment_mapped_size(&segments[i]) == mapper->end - mapper->start;
	free(segments);
	return is_found;
}

/*
 * Go's linker writes an ID of its own, which neither the kernel nor perf records,
 * and another machine has its own numbers for the inodes of a shared directory.
 * That leaves the size of the code, and that nothing has touched the file since.
 */
static bool passes_for_recorded(const struct search *search, const struct elffile *file)
{
	const struct timespec *written = &search->dso->dsos->written;

	return search->mapper && written->tv_sec && !is_after(&file->stat.st_ctim, written) &&
	       elffile_has_section(file->elf, ".note.go.buildid") &&
	       has_mapped_size(file, search->mapper);
}

static bool check_from_elsewhere(struct search *search, const struct elffile *file)
{
	if (passes_for_recorded(search, file)) {
		dsos_warn(search->dso->dsos,
			  "%s has no GNU build ID, so only its path, size and date say that it is the recorded file; to be sure, link with -ldflags=-B=0xID",
			  file->path);
		return true;
	}
	dso_note_fault(search->dso,
		       "%s has no build ID and was recorded on another machine, so nothing shows that this is the same file; if it is, pass --sysroot=/",
		       file->path);
	return false;
}

static bool check_inode(struct search *search, const struct elffile *file)
{
	if (!has_inode(file, &search->dso->identity)) {
		if (!file->id.size && search->dso->dsos->from_elsewhere)
			return check_from_elsewhere(search, file);
		dso_note_fault(search->dso,
			       "%s is not the file that was recorded, which was replaced or is in a container; %s",
			       file->path, IDENTITY_ADVICE);
		return false;
	}
	if (is_after(&file->stat.st_mtim, &search->dso->dsos->written)) {
		dso_note_fault(search->dso,
			       "%s has changed since it was recorded; if only its date has, pass --sysroot=/",
			       file->path);
		return false;
	}
	return true;
}

/*
 * perf reads the IDs for its table from the paths, when it has finished.  So if
 * several files had one path, an entry may be that of a successor or a namesake.
 */
static bool check_listed_id(struct search *search, const struct elffile *file)
{
	const struct identity *identity = &search->dso->identity;

	if (!identity->inode || !search->listed->is_repeated || search->has_sysroot)
		return check_build_id(search, file);
	if (has_inode(file, identity))
		return build_id_equal(&file->id, &search->id) || check_inode(search, file);
	if (file->stat.st_dev != identity->device || !build_id_equal(&file->id, &search->id))
		return check_build_id(search, file);
	search->id.size = 0;
	return check_inode(search, file);
}

static bool check(struct search *search, const struct elffile *file, bool is_at_its_path)
{
	struct dso *dso = search->dso;

	if (dso->identity.id.size)
		return check_build_id(search, file);
	if (search->id.size)
		return check_listed_id(search, file);
	if (dso->identity.inode && !search->has_sysroot)
		return check_inode(search, file);
	if (is_at_its_path && !search->listed->is_ambiguous &&
	    (search->has_sysroot || !dso->dsos->from_elsewhere))
		return true;
	dso_note_fault(dso,
		       "nothing in the capture shows that %s is the file that was recorded; %s",
		       file->path, IDENTITY_ADVICE);
	return false;
}

static void note_unreadable(struct dso *dso, const char *path, enum elffile_fault fault)
{
	if (fault == ELFFILE_MISSING)
		dso_note_fault(dso, "cannot read %s: %m, so its code has no names; " ADVICE, path);
	else
		dso_note_fault(dso, "%s is %s, so its code has no names; " ADVICE, path,
			       fault == ELFFILE_TRUNCATED ? "truncated" : "not an ELF file");
}

static bool try_path(struct search *search, const char *root, const char *path, bool is_its_own)
{
	struct dso_image *image = search->dso->image;
	char *whole = easprintf("%s%s", root, path);
	enum elffile_fault fault = elffile_open(&image->file, whole);

	if (fault && is_its_own)
		note_unreadable(search->dso, whole, fault);
	free(whole);
	if (!fault && check(search, &image->file, is_its_own)) {
		image->root = estrdup(root);
		return true;
	}
	elffile_close(&image->file);
	return false;
}

/* The PID may be another process's by now, so this is only for what can be checked. */
static bool try_process(struct search *search, const struct mapper *mapper)
{
	char root[32], link[64];

	if (!mapper || search->has_sysroot || (!search->id.size && !search->dso->identity.inode))
		return false;
	snprintf(root, sizeof(root), "/proc/%u/root", mapper->pid);
	if (try_path(search, root, search->dso->path.str, false))
		return true;
	/* These reach a file that has been deleted, or a memfd. */
	snprintf(link, sizeof(link), "/proc/%u/map_files/%llx-%llx", mapper->pid, mapper->start,
		 mapper->end);
	if (try_path(search, "", link, false))
		return true;
	snprintf(link, sizeof(link), "/proc/%u/exe", mapper->pid);
	return try_path(search, "", link, false);
}

/* A piped capture has no build IDs, and then the kernel's release has to do. */
static bool try_vdso(struct search *search)
{
	struct elffile *file = &search->dso->image->file;

	if (search->id.size && open_with_id(file, cache_path(&search->id, "/vdso"), &search->id))
		return true;
	if (!strcmp(search->dso->path.str, "[vdso]") && elffile_open_vdso(file) &&
	    (search->id.size ? build_id_equal(&file->id, &search->id) :
			       search->dso->dsos->from_here))
		return true;
	elffile_close(file);
	if (starts_with(search->dso->path.str, "[vdso"))
		dso_note_fault(search->dso,
			       "the recorded kernel's vDSO is not here, so its code has no names; bring it with pebsdump archive");
	return false;
}

static bool try_build_id(struct search *search)
{
	struct dso_image *image = search->dso->image;
	struct dsos *dsos = search->dso->dsos;

	if (locate_by_id(dsos, &image->file, &search->id))
		return true;
	image->lacks_offsets = locate_debug_by_id(dsos, &image->file, "", &search->id);
	return image->lacks_offsets;
}

/* Its identity was checked when it was packed. */
static bool try_archive(struct dso *dso)
{
	return open_with_id(&dso->image->file, packed_path(dso->dsos, packed_name(dso)),
			    &dso->identity.id);
}

bool locate_program(struct dso *dso, const struct mapper *mapper)
{
	const char *sysroot = dso->dsos->paths.sysroot, *path = dso->path.str;
	struct search search = {
		.dso = dso,
		.mapper = mapper,
		.listed = dsos_listed_id(dso->dsos, path),
		.id = dso->identity.id,
		.has_sysroot = *sysroot,
	};
	bool found;

	if (try_archive(dso))
		return true;
	if (!search.id.size && !search.listed->is_ambiguous)
		search.id = search.listed->id;
	if (*path == '/')
		found = try_path(&search, sysroot, path, true) || try_process(&search, mapper);
	else
		found = try_vdso(&search);
	if (!found && !try_build_id(&search))
		return false;
	free(dso->complaint);
	dso->complaint = NULL;
	return true;
}
