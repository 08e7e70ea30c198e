// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/debuginfo.h"
#include "symbols/resolve.h"

/*
 * The source of some code: any inlined functions, innermost first, and then the
 * function that they are in.  Returns how many that makes.
 */
size_t place_frames(const struct place *place, struct source_frame frames[MAX_SOURCE_FRAMES])
{
	struct debuginfo *info = place->dso ? dso_debuginfo(place->dso) : NULL;
	size_t nr = 1;

	frames[0] = (struct source_frame){};
	if (info && info->ops->find_frames)
		nr = info->ops->find_frames(info, place->vaddr, frames);
	frames[nr - 1].function = place->symbol ? &place->symbol->name : NULL;
	return nr;
}

/* Is it in the standard library of C, C++, Rust or Go, or in the compiler's own headers? */
bool source_is_library(const struct source_frame *frame)
{
	static const char *const directories[] = {
		"/include/c++/", "/usr/include/x86_64-linux-gnu/bits/", "/usr/include/bits/",
		"/lib/gcc/", "/lib/clang/",
		"/library/core/src/", "/library/alloc/src/", "/library/std/src/",
		"/library/stdarch/", "/rust/deps/",
		"/src/runtime/internal/", "/src/internal/runtime/", "/src/sync/atomic/",
	};

	for (size_t i = 0; frame->file && i < ARRAY_SIZE(directories); i++)
		if (strstr(frame->file->str, directories[i]))
			return true;
	return false;
}

/* The line of the instruction itself. */
const struct name *dso_srcline(struct dso *dso, u64 vaddr, u32 *line)
{
	struct debuginfo *info = dso_debuginfo(dso);

	return info && info->ops->find_line ? info->ops->find_line(info, vaddr, line) : NULL;
}

/* The same, but for library code that was inlined: then the line that called it. */
const struct name *dso_user_line(struct dso *dso, u64 vaddr, u32 *line)
{
	struct source_frame frames[MAX_SOURCE_FRAMES], own = {};
	size_t nr = 0;

	own.file = dso_srcline(dso, vaddr, line);
	if (source_is_library(&own))
		nr = place_frames(&(struct place){ .dso = dso, .vaddr = vaddr }, frames);
	for (size_t i = 1; i < nr; i++) {
		if (frames[i].file && !source_is_library(&frames[i])) {
			*line = frames[i].line;
			return frames[i].file;
		}
	}
	return own.file;
}

/* The line that begins the definition of the function that has @vaddr. */
const struct name *dso_heading_line(struct dso *dso, u64 vaddr, u32 *line)
{
	struct debuginfo *info = dso_debuginfo(dso);

	return info && info->ops->find_heading ? info->ops->find_heading(info, vaddr, line) : NULL;
}
