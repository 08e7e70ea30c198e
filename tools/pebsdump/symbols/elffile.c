// SPDX-License-Identifier: GPL-2.0
#include <elfutils/libdwelf.h>
#include <signal.h>
#include <stdint.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#include <zlib.h>

#include "symbols/elffile.h"
#include "util/file.h"

/* A copy of a section cannot change under us, but copies of a larger file's cost too much. */
#define COPY_LIMIT	(192 * SZ_1M)

#define SPARE_FDS	64

/* A mapped file has shrunk.  Let the reader see zeros; elffile_is_intact() will tell. */
static void fill_hole(int sig, siginfo_t *info, void *context __maybe_unused)
{
	uintptr_t page = getauxval(AT_PAGESZ);

	if (info->si_code != BUS_ADRERR ||
	    mmap((void *)((uintptr_t)info->si_addr & -page), page, PROT_READ,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED) {
		signal(sig, SIG_DFL);
		raise(sig);
	}
}

/* A capture can name thousands of files. */
static bool may_keep_open(int fd)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return false;
	if ((rlim_t)fd + SPARE_FDS < limit.rlim_cur)
		return true;
	limit.rlim_cur = limit.rlim_max;
	return !setrlimit(RLIMIT_NOFILE, &limit) && (rlim_t)fd + SPARE_FDS < limit.rlim_cur;
}

static void read_build_id(struct elffile *file)
{
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(file->elf, &bytes);

	if (size > 0)
		build_id_set(&file->id, bytes, size);
}

/* Linkers put the section headers last.  A file that has none ends with a segment. */
static bool is_truncated(Elf *elf, u64 size)
{
	GElf_Ehdr ehdr;
	GElf_Phdr phdr;

	if (!gelf_getehdr(elf, &ehdr))
		return true;
	if (ehdr.e_shoff)
		return ehdr.e_shoff > size ||
		       (u64)ehdr.e_shnum * ehdr.e_shentsize > size - ehdr.e_shoff;
	for (int i = 0; gelf_getphdr(elf, i, &phdr); i++)
		if (phdr.p_type == PT_LOAD && phdr.p_offset + phdr.p_filesz > size)
			return true;
	return false;
}

static enum elffile_fault begin(struct elffile *file)
{
	struct sigaction guard = { .sa_sigaction = fill_hole, .sa_flags = SA_SIGINFO };
	char magic[SELFMAG] = "";

	elf_version(EV_CURRENT);
	pread_all(file->fd, magic, sizeof(magic), 0);
	/* Distributions compress their kernels and modules.  All of one is then in memory. */
	if (memcmp(magic, ELFMAG, SELFMAG)) {
		file->elf = strstr(file->path, ".ko.") ? dwelf_elf_begin(file->fd) :
							 vmlinuz_begin(file);
		if (elf_kind(file->elf) != ELF_K_ELF || !elf_rawfile(file->elf, NULL))
			return file->stat.st_size ? ELFFILE_NOT_ELF : ELFFILE_TRUNCATED;
		close(file->fd);
		file->fd = -1;
		return ELFFILE_OK;
	}
	file->is_mapped = (u64)file->stat.st_size > COPY_LIMIT;
	if (file->is_mapped)
		sigaction(SIGBUS, &guard, NULL);
	file->elf = elf_begin(file->fd, file->is_mapped ? ELF_C_READ_MMAP : ELF_C_READ, NULL);
	if (elf_kind(file->elf) != ELF_K_ELF || is_truncated(file->elf, file->stat.st_size))
		return ELFFILE_TRUNCATED;
	return ELFFILE_OK;
}

/* Leaves @file closed if it fails. */
enum elffile_fault elffile_open(struct elffile *file, const char *path)
{
	enum elffile_fault fault;

	*file = (struct elffile){ .fd = open_regular(path) };
	if (file->fd < 0)
		return ELFFILE_MISSING;
	file->path = estrdup(path);
	fault = fstat(file->fd, &file->stat) ? ELFFILE_MISSING : begin(file);
	if (fault) {
		elffile_close(file);
		return fault;
	}
	if (file->fd >= 0 && !file->is_mapped && !may_keep_open(file->fd) &&
	    !elf_cntl(file->elf, ELF_C_FDREAD)) {
		close(file->fd);
		file->fd = -1;
	}
	read_build_id(file);
	return ELFFILE_OK;
}

/* The running kernel's vDSO is a whole file, with its section headers last. */
bool elffile_open_vdso(struct elffile *file)
{
	Elf64_Ehdr *ehdr = (void *)getauxval(AT_SYSINFO_EHDR);

	if (!ehdr || ehdr->e_ident[EI_CLASS] != ELFCLASS64)
		return false;
	elf_version(EV_CURRENT);
	*file = (struct elffile){ .fd = -1 };
	file->elf = elf_memory((char *)ehdr, ehdr->e_shoff + ehdr->e_shnum * sizeof(Elf64_Shdr));
	if (file->elf)
		read_build_id(file);
	return file->elf;
}

bool elffile_is_intact(const struct elffile *file)
{
	const struct stat *was = &file->stat;
	struct stat now;

	return !file->elf || file->fd < 0 ||
	       (!fstat(file->fd, &now) && now.st_size == was->st_size &&
		now.st_mtim.tv_sec == was->st_mtim.tv_sec &&
		now.st_mtim.tv_nsec == was->st_mtim.tv_nsec);
}

/* The checksum of .gnu_debuglink. */
bool elffile_has_crc(const struct elffile *file, u32 crc)
{
	size_t size;
	const char *image = elf_rawfile(file->elf, &size);

	return image && crc32_z(0, (const u8 *)image, size) == crc;
}

/*
 * A copy for free(), or NULL.  libelf would keep every piece that it was asked
 * for, so this reads for itself.
 */
u8 *elffile_read(const struct elffile *file, u64 offset, u64 size)
{
	size_t whole_size = 0;
	const char *whole;
	u8 *copy;

	if (file->fd < 0) {
		whole = elf_rawfile(file->elf, &whole_size);
		return whole && offset <= whole_size && size <= whole_size - offset ?
		       ememdup(whole + offset, size) : NULL;
	}
	copy = emalloc(size);
	if (pread_all(file->fd, copy, size, offset) == (s64)size && elffile_is_intact(file))
		return copy;
	free(copy);
	return NULL;
}

/* The same by address.  @size is cut at the end of the segment. */
u8 *elffile_read_code(const struct elffile *file, const struct segment *segments, size_t nr,
		      u64 vaddr, u64 *size)
{
	for (size_t i = 0; i < nr; i++) {
		u64 offset = vaddr - segments[i].vaddr;

		if (segments[i].exec && offset < segments[i].filesz) {
			*size = min_u64(*size, segments[i].filesz - offset);
			return elffile_read(file, segments[i].offset + offset, *size);
		}
	}
	return NULL;
}

void elffile_close(struct elffile *file)
{
	elf_end(file->elf);
	elffile_free_unpacked(file);
	if (file->path && file->fd >= 0)
		close(file->fd);
	free(file->path);
	free(file->contents);
	*file = (struct elffile){};
}

/* Sections stand in for the segments of a file that has none, as from perf inject --jit. */
struct segment *elffile_segments(Elf *elf, size_t *nr)
{
	struct segment *list = NULL;
	Elf_Scn *scn = NULL;
	size_t room = 0;
	GElf_Phdr phdr;
	GElf_Shdr shdr;

	*nr = 0;
	for (int i = 0; gelf_getphdr(elf, i, &phdr); i++) {
		if (phdr.p_type != PT_LOAD)
			continue;
		list = egrow(list, *nr, &room, sizeof(*list));
		list[(*nr)++] = (struct segment){
			phdr.p_vaddr, phdr.p_memsz, phdr.p_offset, phdr.p_filesz,
			phdr.p_flags & PF_X
		};
	}
	for (bool has_none = !*nr; has_none && (scn = elf_nextscn(elf, scn));) {
		if (!gelf_getshdr(scn, &shdr) || !(shdr.sh_flags & SHF_EXECINSTR))
			continue;
		list = egrow(list, *nr, &room, sizeof(*list));
		list[(*nr)++] = (struct segment){
			shdr.sh_addr, shdr.sh_size, shdr.sh_offset, shdr.sh_size, true
		};
	}
	return list;
}

const char *elffile_section_name(Elf *elf, const GElf_Shdr *shdr)
{
	size_t names;

	return elf_getshdrstrndx(elf, &names) ? "" : elf_strptr(elf, names, shdr->sh_name) ?: "";
}

/* NULL unless it has contents. */
Elf_Scn *elffile_section(Elf *elf, const char *name, GElf_Shdr *shdr)
{
	Elf_Scn *scn = NULL;

	while ((scn = elf_nextscn(elf, scn)) && gelf_getshdr(scn, shdr))
		if (shdr->sh_type != SHT_NOBITS && !strcmp(elffile_section_name(elf, shdr), name))
			return scn;
	return NULL;
}

bool elffile_has_section(Elf *elf, const char *name)
{
	GElf_Shdr shdr;

	return elffile_section(elf, name, &shdr);
}

bool elffile_is_x86_64(Elf *elf)
{
	GElf_Ehdr header;

	return gelf_getehdr(elf, &header) && header.e_machine == EM_X86_64 &&
	       gelf_getclass(elf) == ELFCLASS64;
}

bool elffile_has_dwarf(Elf *elf)
{
	return elffile_has_section(elf, ".debug_info") || elffile_has_section(elf, ".zdebug_info");
}

/*
 * libdw returns strings of DWARF without checking that they end inside their
 * section.  Ask this after dwarf_begin_elf(), which unpacks the sections.
 */
bool elffile_has_endless_string(Elf *elf)
{
	static const char *const names[] = {
		".debug_str", ".debug_line_str", ".debug_str.dwo",
		".zdebug_str", ".zdebug_line_str", ".zdebug_str.dwo",
	};
	GElf_Shdr shdr;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		Elf_Data *data = elf_getdata(elffile_section(elf, names[i], &shdr), NULL);

		if (data && data->d_buf && data->d_size && !(shdr.sh_flags & SHF_COMPRESSED) &&
		    ((const char *)data->d_buf)[data->d_size - 1])
			return true;
	}
	return false;
}
