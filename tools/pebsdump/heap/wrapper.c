// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <fnmatch.h>

#include "heap/wrapper.h"

/* Each list ends with NULL. */
static bool starts_with_any(const char *text, const char *const *prefixes)
{
	while (*prefixes && !starts_with(text, *prefixes))
		prefixes++;
	return *prefixes;
}

bool is_allocator_library(const struct dso *dso)
{
	static const char *const prefixes[] = {
		"libjemalloc", "libtcmalloc", "libmimalloc", "libtbbmalloc", "libsnmalloc", NULL
	};

	return starts_with_any(dso->basename.str, prefixes);
}

bool is_runtime_library(const struct dso *dso)
{
	static const char *const prefixes[] = {
		"libc.so", "libc-2.", "ld-linux", "ld-2.", "libstdc++.so", "libc++.so",
		"libc++abi.so", "libgfortran.so", "libstd-", NULL
	};

	return starts_with_any(dso->basename.str, prefixes);
}

/* DWARF gives some inlined templates no qualified name; their files tell. */
bool is_standard_code(const struct source_frame *frame)
{
	static const char *const prefixes[] = {
		"std::", "__gnu_cxx::", "alloc::", "core::", "hashbrown::", "T as alloc::",
		"__rust_", "__rustc::", "__rdl_", NULL
	};
	const char *name = frame->function ? frame->function->str : "";

	return starts_with_any(name + (*name == '<'), prefixes) || !strcmp(name, "_start") ||
	       source_is_library(frame);
}

/* Words are set apart by anything but letters, or by a capital. */
static bool is_word_boundary(const char *name, const char *c)
{
	return c == name || !isalpha((u8)c[-1]) || !isalpha((u8)*c) ||
	       (isupper((u8)*c) && (islower((u8)c[-1]) || islower((u8)c[1])));
}

/* It may have a short tag before it, as dlmalloc has, and a known one after it. */
static bool is_word_at(const char *name, const char *start, const char *end)
{
	static const char *const endings[] = { "", "x", "f", "n", "z", "array" };
	const char *tag = start;

	while (!is_word_boundary(name, tag))
		tag--;
	if ((start - tag > 2 && strncasecmp(tag, "safe", start - tag)) ||
	    !strncasecmp(tag, "prealloc", strlen("prealloc")))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		if (starts_with(end, endings[i]) &&
		    is_word_boundary(name, end + strlen(endings[i])))
			return true;
	return false;
}

bool has_allocator_name(const char *function)
{
	static const char *const words[] = {
		"malloc", "calloc", "realloc", "zalloc", "memalign", "strdup", "strndup", "memdup",
	};

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		for (const char *found = function; (found = strcasestr(found, words[i])); found++)
			if (is_word_at(function, found, found + strlen(words[i])))
				return true;
	return strstr(function, "operator new");
}

/* A name stands for its instances, overloads and clones too, such as f<int> and f.part.0. */
bool wrapper_matches(const char *pattern, const char *function)
{
	return !fnmatch(pattern, function, 0) ||
	       (starts_with(function, pattern) && strchr(".(<", function[strlen(pattern)]));
}
