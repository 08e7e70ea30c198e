/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel that a capture was taken on: its image, modules and generated code.
 *
 * A dso has its symbols, its code and its debug information at the same addresses.
 * For the kernel those are the image's, if there is a file for it, and otherwise
 * those of kallsyms.  For a module they count from MODULE_BASE if there is a file,
 * and otherwise are those of the capture.
 */
#ifndef PEBSDUMP_KERNEL_H
#define PEBSDUMP_KERNEL_H

#include "symbols/boot.h"
#include "symbols/space.h"

#define KERNEL_PATH	"[kernel.kallsyms]"

#define MODULE_BASE	0xffffffffc0000000ULL

struct cpu_areas {
	u64 *starts;	/* in order */
	size_t nr;
	u64 size;
	u64 symbols;	/* where kallsyms has the first variable */
};

struct kernel {
	struct space modules, generated;
	struct dso *dso;
	struct dso *memory;	/* all of its data but the variables */
	char *release;
	char *saved_kallsyms;	/* a copy that perf made beside the capture */
	char *kept_path;	/* where "record" would have kept the boot's files */
	struct build_id id;	/* from its mapping */
	char *anchor_name;
	u64 anchor_addr;	/* in the capture; 0 if unknown */

	bool is_loaded;
	u64 bias;		/* of the capture's addresses over the symbols' */
	struct kallsyms list;	/* what is left of it: the modules */
	u64 list_bias;		/* the same as @bias, for that */
	char *list_path;	/* that it came from, unless @has_memory */
	bool list_is_live;	/* it shows the kernel as it is now */
	struct boot boot;	/* of this build, but perhaps not of this boot; see the next */
	bool has_memory;	/* @boot has the addresses of the capture */
	struct cpu_areas cpu_areas;
	struct attachment btf;
};

/* kernel.c */
void kernel_init(struct kernel *kernel, struct dsos *dsos);
void kernel_set_release(struct kernel *kernel, struct dsos *dsos, char *release);
void kernel_load(struct kernel *kernel, struct dsos *dsos);
bool kernel_find_named(struct kernel *kernel, const char *name, u64 *vaddr);
u8 *kernel_read_btf(const struct kernel *kernel, u64 *size);
void kernel_free(struct kernel *kernel, struct history *history);

/* From an address of the capture to that of the symbols.  Per-CPU ones from 0 do not move. */
static inline u64 kernel_vaddr(const struct kernel *kernel, u64 addr)
{
	return addr >> 63 ? addr - kernel->bias : addr;
}

/* modules.c */
const struct symbol *kernel_module_symbol(struct kernel *kernel, const struct map *module,
					  u64 addr, bool code);
void kernel_load_module(struct kernel *kernel, const struct map *module);
u8 *kernel_module_btf(const struct dso *module, u64 *size);
struct dso *dso_defining(struct dso *dso, u64 *vaddr);

/* link.c */
void module_link(struct dso *dso);

/* percpu.c */
bool cpu_offsets_locate(struct symtab *data, u64 *addr, u64 *size);
void cpu_areas_read(struct cpu_areas *areas, const struct boot *boot, struct symtab *data);
bool cpu_areas_find(const struct cpu_areas *areas, u64 addr, u64 *original);

#endif /* PEBSDUMP_KERNEL_H */
