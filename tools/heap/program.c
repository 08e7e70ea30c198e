// SPDX-License-Identifier: GPL-2.0
/* Without libelf, which allocates and is not to be loaded into other people's programs. */
#include <elf.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "program.h"

#define MAX_INTERPRETERS	4
#define MAX_ENTRIES		256
#define MAX_NAME		32

/* A sanitizer's runtime has to come first, and starts before anything else can run. */
static bool names_sanitizer(const char *text, size_t size)
{
	static const char names[][MAX_NAME] = {
		"libasan.so", "libtsan.so", "liblsan.so", "libhwasan.so", "libclang_rt.asan",
		"libclang_rt.tsan", "__sanitizer_symbolize_code",
	};

	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++)
		if (memmem(text, size, names[i], strlen(names[i])))
			return true;
	return false;
}

/* libc's wrappers are cancellation points. */
static long read_at(int fd, void *buffer, size_t size, Elf64_Off offset)
{
	return syscall(SYS_pread64, fd, buffer, size, offset);
}

static bool find_segment(int fd, const Elf64_Ehdr *header, Elf64_Word type, Elf64_Addr holding,
			 Elf64_Phdr *segment)
{
	for (int i = 0; i < header->e_phnum && i < MAX_ENTRIES; i++)
		if (read_at(fd, segment, sizeof(*segment),
			    header->e_phoff + i * sizeof(*segment)) == sizeof(*segment) &&
		    segment->p_type == type &&
		    (type != PT_LOAD || holding - segment->p_vaddr < segment->p_filesz))
			return true;
	return false;
}

static Elf64_Xword dynamic_value(int fd, const Elf64_Phdr *dynamic, Elf64_Sxword tag)
{
	Elf64_Dyn entry;

	for (int i = 0; i < MAX_ENTRIES; i++) {
		if (read_at(fd, &entry, sizeof(entry), dynamic->p_offset + i * sizeof(entry)) !=
		    sizeof(entry) || entry.d_tag == DT_NULL)
			break;
		if (entry.d_tag == tag)
			return entry.d_un.d_val;
	}
	return 0;
}

/* The dynamic strings name the libraries that it needs, and a runtime that is linked in. */
static bool is_sanitized(int fd, const Elf64_Ehdr *header)
{
	Elf64_Xword strings, size;
	Elf64_Phdr segment;
	char text[2048];

	if (!find_segment(fd, header, PT_DYNAMIC, 0, &segment))
		return false;
	strings = dynamic_value(fd, &segment, DT_STRTAB);
	size = dynamic_value(fd, &segment, DT_STRSZ);
	if (!find_segment(fd, header, PT_LOAD, strings, &segment))
		return false;
	strings += segment.p_offset - segment.p_vaddr;
	for (Elf64_Xword done = 0; done < size; done += sizeof(text) - MAX_NAME) {
		long got = read_at(fd, text, MIN(size - done, sizeof(text)), strings + done);

		if (got <= 0)
			break;
		if (names_sanitizer(text, got))
			return true;
	}
	return false;
}

static enum program_kind elf_program_kind(int fd, const Elf64_Ehdr *header)
{
	char loader[256] = "";
	Elf64_Phdr segment;

	if (header->e_ident[EI_CLASS] != ELFCLASS64)
		return PROGRAM_32_BIT;
	if (!find_segment(fd, header, PT_INTERP, 0, &segment))
		return PROGRAM_STATIC;
	read_at(fd, loader, sizeof(loader) - 1, segment.p_offset);
	if (strstr(loader, "ld-musl") || header->e_machine != EM_X86_64)
		return PROGRAM_OTHER_LIBC;
	return is_sanitized(fd, header) ? PROGRAM_SANITIZED : PROGRAM_FIT;
}

static enum program_kind file_kind(const char *path, int depth)
{
	enum program_kind kind = PROGRAM_FIT;
	union {
		Elf64_Ehdr elf;
		char text[256];
	} start = {};
	struct stat st;
	int fd;

	if (stat(path, &st) || !S_ISREG(st.st_mode))
		return kind;
	fd = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return kind;
	read_at(fd, &start, sizeof(start) - 1, 0);
	if (!memcmp(start.text, ELFMAG, SELFMAG))
		kind = elf_program_kind(fd, &start.elf);
	syscall(SYS_close, fd);
	if (!memcmp(start.text, "#!", 2) && depth < MAX_INTERPRETERS) {
		char *interpreter = start.text + 2 + strspn(start.text + 2, " \t");

		interpreter[strcspn(interpreter, " \t\n")] = '\0';
		return file_kind(interpreter, depth + 1);
	}
	return kind;
}

enum program_kind program_kind(const char *path, const char *preload)
{
	if (preload && names_sanitizer(preload, strlen(preload)))
		return PROGRAM_SANITIZED;
	return file_kind(path, 0);
}
