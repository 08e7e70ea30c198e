// SPDX-License-Identifier: GPL-2.0
/*
 * The BTF provider, for the kernel and its modules.  BTF has types, prototypes and
 * some variables, but no addresses, no local variables and no lines.  The symbols
 * give the addresses, and the ABI says where the arguments are on entry.
 */
#include <bpf/libbpf.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "debuginfo/btf.h"
#include "symbols/kernel.h"
#include "util/file.h"

enum { BY_ADDRESS, BY_NAME };

struct described {
	struct hash_key key;	/* a function's or variable's address, or a struct's name's hash */
	u32 type;		/* 0 if descriptions differ */
};

static void note(struct btf_info *b, u64 key, unsigned int by, u32 type)
{
	struct described *described = hash_find(&b->described, key, by);

	if (!described) {
		described = hash_insert(&b->described, key, by);
		described->type = type;
	} else if (described->type != type) {
		described->type = 0;
	}
}

static u32 noted(struct debuginfo *info, u64 key, unsigned int by)
{
	const struct described *described = hash_find(&to_btf(info)->described, key, by);

	return described ? described->type : 0;
}

/*
 * Several static functions or variables may have one name, and then none is
 * described.  Nor is a copy that the compiler has changed, such as "name.isra.0".
 */
static void describe(struct btf_info *b, struct symtab *symbols, const struct btf_type *t)
{
	const struct symbol *symbol = symtab_named(symbols, btf_name(b, t->name_off));

	if (symbol)
		note(b, symbol->start, BY_ADDRESS, t->type);
}

static void describe_from(struct btf_info *b, u32 first)
{
	struct dso_image *image = b->info.dso->image;

	for (u32 id = first; id < btf__type_cnt(b->btf); id++) {
		const struct btf_type *t = btf__type_by_id(b->btf, id);

		if (btf_is_func(t))
			describe(b, &image->code, t);
		else if (btf_is_var(t))
			describe(b, &image->data, t);
		else if (btf_is_struct(t))
			note(b, hash_string(btf_name(b, t->name_off)), BY_NAME, id);
	}
}

static debug_ref type_at(struct debuginfo *info, u64 vaddr)
{
	return noted(info, vaddr, BY_ADDRESS);
}

/* Any symbol will do: code with no prototype still uses variables, and calls others. */
static debug_ref find_function(struct debuginfo *info, u64 pc)
{
	const struct symbol *symbol = symtab_find(&info->dso->image->code, pc);

	return symbol ? symbol->start : 0;
}

static const struct btf_type *prototype_of(struct debuginfo *info, debug_ref function)
{
	const struct btf_type *t = btf__type_by_id(to_btf(info)->btf, type_at(info, function));

	return t && btf_is_func_proto(t) ? t : NULL;
}

/* In words, or U32_MAX if that is unknown.  A struct that is packed may be passed in memory. */
static u32 registers_for(struct debuginfo *info, u32 id)
{
	const struct type *type = debuginfo_type(info, id);

	if (!type || type->is_partial || type->size > 2 * sizeof(u64) ||
	    (type_is_compound(type) && type->align == 1 && type->size > 1))
		return U32_MAX;
	return (type->size + sizeof(u64) - 1) / sizeof(u64);
}

static bool begins_with(const struct type *type, const struct type *base)
{
	while (type && type != base)
		type = type->kind == TYPE_STRUCT && type->nr_parts && !type->parts->offset ?
		       type->parts->type : NULL;
	return type;
}

/*
 * A function such as tcp_ack() takes a struct sock, and casts it to the struct tcp_sock
 * that begins with it.  Where the names match like that, the bytes past the end of the
 * first are taken for the rest of the second.  Returns false if they do not.
 */
static bool describe_rest(struct debuginfo *info, const char *function, struct variable *argument)
{
	const struct type *type = debuginfo_type(info, argument->type), *derived;
	const struct type *base = type->kind == TYPE_POINTER ? type_target(type) : NULL;
	char *name;

	if (!base || base->kind != TYPE_STRUCT)
		return false;
	function += strspn(function, "_");
	name = easprintf("%.*s_%s", (int)strcspn(function, "_"), function, base->name.str);
	argument->type = noted(info, hash_string(name), BY_NAME);
	free(name);
	derived = debuginfo_type(info, argument->type);
	if (!begins_with(derived, base) || derived->size <= base->size)
		return false;
	argument->in_memory = true;
	argument->offset = base->size;
	argument->piece = base->size;
	argument->piece_size = derived->size - base->size;
	return true;
}

/*
 * The kernel has no floating point, so all that fits goes in the general registers.
 * This leaves room for as many variables again.
 */
static void add_arguments(struct debuginfo *info, const struct btf_type *prototype, u64 entry,
			  struct function_info *result)
{
	static const u8 order[] = { GPR_DI, GPR_SI, GPR_DX, GPR_CX, GPR_R8, GPR_R9 };
	const struct btf_param *parameters = btf_params(prototype);
	u32 returned = prototype->type, named;

	/* A larger result takes the first for its address. */
	if (btf_peel(to_btf(info), &returned, &named) && registers_for(info, returned) == U32_MAX)
		return;
	result->variables = ereallocarray(NULL, 2 * ARRAY_SIZE(order), sizeof(*result->variables));
	for (u32 i = 0; i < btf_vlen(prototype); i++) {
		u32 nr = registers_for(info, parameters[i].type);

		if (nr > ARRAY_SIZE(order) - result->nr_variables)
			return;
		for (u32 word = 0; word < nr; word++, result->nr_variables++)
			result->variables[result->nr_variables] = (struct variable){
				parameters[i].type, entry, entry + 1, order[result->nr_variables],
				.piece = word * sizeof(u64), .piece_size = nr > 1 ? sizeof(u64) : 0,
			};
	}
}

static void read_function(struct debuginfo *info, debug_ref function, struct function_info *result)
{
	const struct symbol *symbol = symtab_find(&info->dso->image->code, function);
	const struct btf_type *prototype = prototype_of(info, function);

	*result = (struct function_info){ .lacks_frame_rules = true };
	if (!symbol)
		return;
	result->ranges = ememdup(&(struct code_range){ symbol->start, symbol->end },
				 sizeof(*result->ranges));
	result->nr_ranges = 1;
	if (prototype)
		add_arguments(info, prototype, function, result);
	for (size_t i = 0, nr = result->nr_variables; i < nr; i++) {
		struct variable rest = result->variables[i];

		if (describe_rest(info, symbol->name.str, &rest))
			result->variables[result->nr_variables++] = rest;
	}
}

static struct callee read_callee(struct debuginfo *info, debug_ref function)
{
	const struct btf_type *prototype = prototype_of(info, function);

	return (struct callee){ prototype ? prototype->type : 0 };
}

static const struct debuginfo_ops btf_ops = {
	.find_function	= find_function,
	.read_function	= read_function,
	.read_callee	= read_callee,
	.find_variable	= type_at,
	.load_type	= btf_types_load,
	.has_typedef	= btf_has_typedef,
};

/* Frees @bytes, which may be NULL.  Before 1.4, libbpf adds to a base only from a file. */
static struct btf *parse(struct dso *dso, u8 *bytes, u64 size, struct btf *base)
{
	struct btf *btf = NULL;
	char *path;
	int fd;

	if (!bytes)
		return NULL;
	fd = memfd_create("btf", MFD_CLOEXEC);
	path = easprintf("/proc/self/fd/%d", fd);
	libbpf_set_print(NULL);
	if (fd >= 0 && !write_all(fd, bytes, size))
		btf = btf__parse_raw_split(path, base);
	if (!btf)
		dsos_warn(dso->dsos,
			  "the BTF of %s is damaged, or too new for this libbpf, so it gives no types",
			  dso->path.str);
	close(fd);
	free(path);
	free(bytes);
	return btf;
}

static void release_base(void *btf)
{
	btf__free(btf);
}

/* Modules need it even if the kernel itself has DWARF. */
static struct btf *kernel_btf(const struct dso *user)
{
	struct kernel *kernel = user->dsos->kernel;
	u64 size = 0;
	u8 *bytes;

	if (!kernel->btf.is_known) {
		bytes = kernel_read_btf(kernel, &size);
		if (!bytes && user == kernel->dso)
			dsos_warn(user->dsos,
				  "the kernel has no BTF, so its types need its debug package");
		kernel->btf = (struct attachment){
			parse(kernel->dso, bytes, size, NULL), release_base, true
		};
	}
	return kernel->btf.state;
}

static void release(void *state)
{
	struct btf_info *b = state;

	btf_types_free(b);
	hash_free(&b->described);
	debuginfo_exit(&b->info);
	if (b->btf != b->base)
		btf__free(b->btf);
	free(b);
}

/* A module with no BTF of its own still has the types of what it takes from the kernel. */
void btf_attach(struct dso *dso)
{
	struct btf *base = dso->dsos->kernel ? kernel_btf(dso) : NULL;
	struct btf_info *b;
	u64 size = 0;
	u8 *own;

	if (!base)
		return;
	b = ezalloc(sizeof(*b));
	debuginfo_init(&b->info, &btf_ops, dso);
	btf_types_init(b);
	hash_init(&b->described, sizeof(struct described));
	own = dso->kind == DSO_MODULE ? kernel_module_btf(dso, &size) : NULL;
	b->base = base;
	b->btf = parse(dso, own, size, base) ?: base;
	describe_from(b, dso->kind == DSO_MODULE ? btf__type_cnt(base) : 1);
	dso->debuginfo = (struct attachment){ b, release, true };
}
