// SPDX-License-Identifier: GPL-2.0
/*
 * Starting other programs.  One that cannot take the logger must not find it in
 * LD_PRELOAD.  In any other it has to come first, even if a start script has
 * put an allocator before it or in its place.
 *
 * These may be called after vfork(), so all memory is on the stack.  system()
 * and popen() need nothing, as they start a shell.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hooks.h"
#include "log.h"
#include "program.h"

#define PRELOAD		"LD_PRELOAD="

/* An environment that is too large to copy on a small stack is passed on as it is. */
#define MAX_VARIABLES	4096

/* One call of any of the functions. */
struct launch {
	int (*call)(const struct launch *launch, char *const *envp);
	const char *file;
	bool searches;		/* in PATH */
	char *const *argv;
	int fd;
	pid_t *pid;
	const posix_spawn_file_actions_t *actions;
	const posix_spawnattr_t *attr;
};

static struct {
	typeof(execve) *execve, *execvpe;
	typeof(fexecve) *fexecve;
	typeof(posix_spawn) *posix_spawn, *posix_spawnp;
} next;

static const char *logger_path;

void exec_init(void)
{
	Dl_info info;

	LOOK_UP(execve);
	LOOK_UP(execvpe);
	LOOK_UP(fexecve);
	LOOK_UP(posix_spawn);
	LOOK_UP(posix_spawnp);
	if (dladdr(&next, &info))
		logger_path = info.dli_fname;
}

static const char *value_of(char *const *envp, const char *prefix)
{
	const char *value = NULL;

	for (; envp && *envp; envp++)
		if (!strncmp(*envp, prefix, strlen(prefix)))
			value = *envp + strlen(prefix);
	return value;
}

static enum program_kind launch_kind(const struct launch *launch, const char *preload)
{
	const char *dirs = getenv("PATH") ?: "/bin:/usr/bin";

	if (!launch->searches || strchr(launch->file, '/'))
		return program_kind(launch->file, preload);
	for (const char *end;; dirs = end + 1) {
		end = strchrnul(dirs, ':');
		if (end - dirs + strlen(launch->file) < PATH_MAX) {
			char path[end - dirs + strlen(launch->file) + 2];

			stpcpy(mempcpy(mempcpy(path, dirs, end - dirs), "/", end > dirs),
			       launch->file);
			if (!access(path, X_OK))
				return program_kind(path, preload);
		}
		if (!*end)
			return PROGRAM_FIT;
	}
}

/* Append the libraries of @list, but for the logger, to a variable that ends at @end. */
static void append_others(char *end, const char *list)
{
	for (size_t length; *(list += strspn(list, ": ")); list += length) {
		length = strcspn(list, ": ");
		if (length == strlen(logger_path) && !memcmp(list, logger_path, length))
			continue;
		if (end[-1] != '=')
			*end++ = ':';
		end = mempcpy(end, list, length);
	}
	*end = '\0';
}

static int launch_with(const struct launch *launch, char *const *envp, size_t nr_variables,
		       const char *preload, bool with_logger)
{
	char variable[sizeof(PRELOAD) + strlen(logger_path) + 1 + strlen(preload)];
	char *copy[nr_variables + 1], **to = copy;

	append_others(stpcpy(stpcpy(variable, PRELOAD), with_logger ? logger_path : ""), preload);
	for (; *envp; envp++)
		if (strncmp(*envp, PRELOAD, strlen(PRELOAD)))
			*to++ = *envp;
		else if (variable[strlen(PRELOAD)])
			*to++ = variable;
	*to = NULL;
	return launch->call(launch, copy);
}

static int start(const struct launch *launch, char *const *envp)
{
	const char *preload = value_of(envp, PRELOAD);
	int saved = errno;
	size_t nr = 0;
	bool is_fit;

	hooks_ready();
	while (envp && envp[nr])
		nr++;
	if (!preload || !logger_path || nr > MAX_VARIABLES)
		return launch->call(launch, envp);
	/* After chroot() or setuid(), the dynamic loader may not find the logger. */
	is_fit = value_of(envp, HEAP_LOG_VARIABLE "=") && !access(logger_path, R_OK) &&
		 launch_kind(launch, preload) <= PROGRAM_STATIC;
	if (!is_fit)
		log_note(HEAP_NOTE_UNFIT_CHILD);
	errno = saved;
	return launch_with(launch, envp, nr, preload, is_fit);
}

static int call_exec(const struct launch *launch, char *const *envp)
{
	return (launch->searches ? next.execvpe : next.execve)(launch->file, launch->argv, envp);
}

static int exec(const char *file, bool searches, char *const *argv, char *const *envp)
{
	return start(&(struct launch){ call_exec, file, searches, argv }, envp);
}

__exported int execve(const char *file, char *const *argv, char *const *envp)
{
	return exec(file, false, argv, envp);
}

__exported int execvpe(const char *file, char *const *argv, char *const *envp)
{
	return exec(file, true, argv, envp);
}

__exported int execv(const char *file, char *const *argv)
{
	return exec(file, false, argv, environ);
}

__exported int execvp(const char *file, char *const *argv)
{
	return exec(file, true, argv, environ);
}

static int exec_list(const char *file, bool searches, bool has_envp, const char *arg, va_list args)
{
	size_t nr = 0;
	va_list copy;
	char **argv;

	va_copy(copy, args);
	for (const char *word = arg; word; word = va_arg(copy, char *))
		nr++;
	va_end(copy);
	argv = __builtin_alloca((nr + 1) * sizeof(*argv));
	argv[0] = (char *)arg;
	for (size_t i = 1; i <= nr; i++)
		argv[i] = va_arg(args, char *);
	return exec(file, searches, argv, has_envp ? va_arg(args, char **) : environ);
}

__exported int execl(const char *file, const char *arg, ...)
{
	va_list args;
	int err;

	va_start(args, arg);
	err = exec_list(file, false, false, arg, args);
	va_end(args);
	return err;
}

__exported int execlp(const char *file, const char *arg, ...)
{
	va_list args;
	int err;

	va_start(args, arg);
	err = exec_list(file, true, false, arg, args);
	va_end(args);
	return err;
}

__exported int execle(const char *file, const char *arg, ...)
{
	va_list args;
	int err;

	va_start(args, arg);
	err = exec_list(file, false, true, arg, args);
	va_end(args);
	return err;
}

static int call_fexecve(const struct launch *launch, char *const *envp)
{
	return next.fexecve(launch->fd, launch->argv, envp);
}

__exported int fexecve(int fd, char *const *argv, char *const *envp)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return start(&(struct launch){ call_fexecve, path, false, argv, fd }, envp);
}

static int call_spawn(const struct launch *launch, char *const *envp)
{
	typeof(posix_spawn) *spawn = launch->searches ? next.posix_spawnp : next.posix_spawn;

	return spawn(launch->pid, launch->file, launch->actions, launch->attr, launch->argv, envp);
}

__exported int posix_spawn(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
			   const posix_spawnattr_t *attr, char *const *argv, char *const *envp)
{
	return start(&(struct launch){ call_spawn, file, false, argv, .pid = pid,
				       .actions = actions, .attr = attr }, envp);
}

__exported int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
			    const posix_spawnattr_t *attr, char *const *argv, char *const *envp)
{
	return start(&(struct launch){ call_spawn, file, true, argv, .pid = pid,
				       .actions = actions, .attr = attr }, envp);
}
