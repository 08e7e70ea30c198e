// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>
#include <zstd.h>

#include "cmd/keep_kernel.h"
#include "symbols/kernel.h"
#include "util/diag.h"

struct keeper {
	struct boot boot;
	struct kallsyms list;
	struct section {
		char *name;
		u8 *bytes;
		u64 size, flags, addr;
	} *sections;
	size_t nr, room;
};

/* Takes over the section's name and bytes. */
static void add_section(struct keeper *k, struct section section)
{
	k->sections = egrow(k->sections, k->nr, &k->room, sizeof(section));
	k->sections[k->nr++] = section;
}

static void add_compressed(struct keeper *k, const char *name, const u8 *bytes, u64 size)
{
	const Elf64_Chdr header = { COMPRESS_ZSTD, .ch_size = size, .ch_addralign = 1 };
	size_t room = ZSTD_compressBound(size);
	u8 *packed = emalloc(sizeof(header) + room);

	size = ZSTD_compress(mempcpy(packed, &header, sizeof(header)), room, bytes, size, 1);
	if (ZSTD_isError(size))
		die("cannot compress %s: %s", name, ZSTD_getErrorName(size));
	size += sizeof(header);
	add_section(k, (struct section){ estrdup(name), packed, size, SHF_COMPRESSED });
}

/* Takes over @path.  Returns false if there is no such file. */
static bool keep_file(struct keeper *k, char *path)
{
	u64 size;
	u8 *bytes = boot_file(&k->boot, path, &size);
	bool is_there = bytes;

	if (is_there)
		add_compressed(k, path, bytes, size);
	free(bytes);
	free(path);
	return is_there;
}

/* Those who may not see the addresses are shown zeros. */
static bool keep_symbols(struct keeper *k)
{
	u64 size;
	u8 *text = boot_file(&k->boot, BOOT_KALLSYMS, &size);
	FILE *file = text ? fmemopen(text, size, "r") : NULL;

	if (file) {
		kallsyms_read(file, &k->list, &(struct anchor){ "" });
		fclose(file);
		add_compressed(k, BOOT_KALLSYMS, text, size);
	}
	free(text);
	return k->list.code.nr;
}

static void keep_memory(struct keeper *k, u64 addr, u64 size)
{
	const u64 flags = SHF_ALLOC | SHF_EXECINSTR;
	u8 *bytes = boot_read(&k->boot, addr, &size);

	if (bytes)
		add_section(k, (struct section){ estrdup("memory"), bytes, size, flags, addr });
}

static int by_start(const void *a, const void *b)
{
	return cmp_u64((*(const struct symbol **)a)->start, (*(const struct symbol **)b)->start);
}

/* Whole pages, which hold nothing but code, so that neighbours make one piece. */
static void keep_functions(struct keeper *k, const struct symbol **functions, size_t nr)
{
	sort(functions, nr, sizeof(*functions), by_start);
	for (size_t i = 0; i < nr;) {
		u64 start = functions[i]->start & -ELF_PAGE, end = start;

		for (; i < nr && (functions[i]->start & -ELF_PAGE) <= end; i++)
			end = max_u64(end, (functions[i]->end + ELF_PAGE - 1) & -ELF_PAGE);
		keep_memory(k, start, end - start);
	}
}

static void keep_module(struct keeper *k, const struct kallsyms_module *module,
			const struct symbol **functions, size_t nr)
{
	while (nr && functions[nr - 1]->rank != module->number)
		nr--;
	if (!nr)
		return;
	keep_file(k, easprintf(BOOT_MODULE_NOTES, module->name));
	keep_file(k, easprintf(BOOT_BTF, module->name));
}

static void keep_sampled(struct keeper *k, const struct hash *ips)
{
	const struct symbol **functions = ereallocarray(NULL, ips->nr, sizeof(*functions));
	const struct kallsyms_module *module;
	const struct hash_key *ip;
	u64 addr, size;
	size_t nr = 0;

	hash_for_each(ips, ip) {
		functions[nr] = symtab_find(&k->list.code, ip->a) ?:
				symtab_find(&k->list.module_code, ip->a);
		nr += functions[nr] && !(functions[nr]->rank & MODULE_IS_GENERATED);
	}
	keep_functions(k, functions, nr);
	hash_for_each(&k->list.modules, module)
		keep_module(k, module, functions, nr);
	if (cpu_offsets_locate(&k->list.data, &addr, &size))
		keep_memory(k, addr, size);
	free(functions);
}

static bool put_section(Elf *elf, const struct section *section, u32 type, u32 name)
{
	GElf_Shdr header = { name, type, section->flags, section->addr };
	Elf_Scn *scn = elf_newscn(elf);
	Elf_Data *data = elf_newdata(scn);

	if (!data)
		return false;
	*data = (Elf_Data){ section->bytes, ELF_T_BYTE, EV_CURRENT, section->size, .d_align = 8 };
	return gelf_update_shdr(scn, &header);
}

static bool write_elf(const struct keeper *k, int fd)
{
	Elf *elf = elf_version(EV_CURRENT) ? elf_begin(fd, ELF_C_WRITE, NULL) : NULL;
	Elf64_Ehdr *header = elf64_newehdr(elf);
	bool is_written = header;
	size_t size = 1;
	char *names;
	FILE *stream = must(open_memstream(&names, &size));

	fputc('\0', stream);
	for (size_t i = 0; is_written && i < k->nr; i++) {
		is_written = put_section(elf, &k->sections[i], SHT_PROGBITS, ftell(stream));
		fprintf(stream, "%s%c", k->sections[i].name, '\0');
	}
	fclose(stream);
	if (is_written) {
		header->e_ident[EI_DATA] = ELFDATA2LSB;
		header->e_machine = EM_X86_64;
		header->e_version = EV_CURRENT;
		header->e_shstrndx = k->nr + 1;
		is_written = put_section(elf, &(struct section){ "", (u8 *)names, size },
					 SHT_STRTAB, 0) && elf_update(elf, ELF_C_WRITE) > 0;
	}
	elf_end(elf);
	free(names);
	return is_written;
}

static bool keep_all(struct keeper *k, int fd, const struct hash *ips, int memory_error)
{
	keep_file(k, estrdup(BOOT_NOTES));
	if (!keep_file(k, easprintf(BOOT_BTF, "vmlinux")))
		pr_notice("this kernel has no BTF, so its types will need its debug package");
	else if (memory_error)
		pr_notice("the kernel's code is not kept, as /proc/kcore cannot be read: %s; its types will need its image, such as /boot/vmlinuz-RELEASE",
			  strerror(memory_error));
	keep_sampled(k, ips);
	if (write_elf(k, fd) && !fsync(fd))
		return true;
	pr_notice("cannot keep the kernel's symbols and types: %m; read the capture before the next boot");
	return false;
}

void kernel_note_sample(struct hash *ips, const struct item *item)
{
	if (item->is_record && item->record.ip >= KERNEL_IMAGES)
		hash_get(ips, item->record.ip, 0);
}

bool kernel_keep(int fd, const struct hash *ips)
{
	struct keeper k = {};
	int error = boot_open_running(&k.boot) ? 0 : errno;
	bool is_kept = false;

	if (keep_symbols(&k))
		is_kept = keep_all(&k, fd, ips, error);
	else
		pr_notice("the kernel's symbols are not kept, as /proc/kallsyms hides their addresses; record as root, with kernel.kptr_restrict below 2");
	for (size_t i = 0; i < k.nr; i++) {
		free(k.sections[i].name);
		free(k.sections[i].bytes);
	}
	free(k.sections);
	kallsyms_free(&k.list);
	boot_close(&k.boot);
	return is_kept;
}
