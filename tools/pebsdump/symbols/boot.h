/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What only the recorded boot of the kernel can tell: its symbols, its BTF, and its
 * code as it ran.  That comes from the running kernel, or from what "record" kept.
 *
 * What is kept is an ELF file beside the capture.  A copy of a file of /proc or /sys
 * is a section with that path for a name, which may be compressed.  A piece of the
 * kernel's memory is a section with SHF_EXECINSTR, and has its address.
 */
#ifndef PEBSDUMP_BOOT_H
#define PEBSDUMP_BOOT_H

#include "symbols/elffile.h"

#define BOOT_SUFFIX		".kernel"

#define BOOT_KALLSYMS		"/proc/kallsyms"
#define BOOT_MEMORY		"/proc/kcore"
#define BOOT_NOTES		"/sys/kernel/notes"
#define BOOT_BTF		"/sys/kernel/btf/%s"	/* "vmlinux", or a module's name */
#define BOOT_MODULE_NOTES	"/sys/module/%s/notes/.note.gnu.build-id"

/* The kernel's image and its modules are in the last 2 GiB, and its heap is not. */
#define KERNEL_IMAGES		0xffffffff80000000ULL

/* A zeroed one has nothing. */
struct boot {
	struct elffile file;	/* the kept one, or else /proc/kcore; it may be closed */
	struct segment *segments;
	size_t nr_segments;
	bool is_running;
};

/* If either fails, errno says why.  The running kernel still gives its files then. */
bool boot_open_kept(struct boot *boot, const char *path);
bool boot_open_running(struct boot *boot);
void boot_close(struct boot *boot);

/* These return a copy for free(), or NULL. */
u8 *boot_file(const struct boot *boot, const char *path, u64 *size);
u8 *boot_read(const struct boot *boot, u64 addr, u64 *size);

/* Its size is 0 if the notes at @path have none. */
struct build_id boot_build_id(const struct boot *boot, const char *path);

#endif /* PEBSDUMP_BOOT_H */
