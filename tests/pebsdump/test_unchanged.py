# SPDX-License-Identifier: GPL-2.0
"""With the heap logger a program does what it does without, or record refuses it."""

from test_heap import Logged

SHOW = '#include <stdio.h>\nint main(int n, char **v) { while (n--) puts(v[n]); }'
EXIT_32 = 'void _start(void) { asm("int $0x80" : : "a"(1), "b"(0)); }'
LAUNCHER = r"""#define _GNU_SOURCE
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#define TRY(call) if (!vfork()) { call; _exit(9); } wait(&status); printf("%d\n", status)
#define SPAWN(f, path) status = f(0, path, 0, 0, args, environ); wait(0); printf("%d\n", status)
int main(int argc, char **argv)
{
    char *name = argv[1], *args[] = { "zero", "one", NULL };
    int status;

    setenv("PATH", "/absent::/bin", 1);
    setbuf(stdout, NULL);
    TRY(execve(name, args, environ)); TRY(execv(name, args)); TRY(execvp(name, args));
    TRY(execvpe(name, args, environ)); TRY(execl(name, "zero", "one", NULL));
    TRY(execlp(name, "zero", NULL)); TRY(execle(name, "zero", "one", NULL, environ));
    TRY(fexecve(open(name, O_RDONLY), args, environ));
    SPAWN(posix_spawn, name); SPAWN(posix_spawnp, name);
    return printf("%d\n", system(name)) < 0;
}"""


class Unchanged(Logged):
    def same(self, *command):
        plain = self.execute(*command), self.errors
        self.assertEqual((self.execute(*self.logged(*command)), self.errors), plain)
        return plain[0]

    def test_a_path_with_an_equals_sign(self):
        (self.dir / "opt=2").mkdir()
        self.compile("opt=2/app", SHOW)
        self.assertEqual(self.same("./opt=2/app", "a=b"), "a=b\n./opt=2/app\n")

    def test_children_that_cannot_take_the_logger(self):
        self.compile("launcher", LAUNCHER)
        self.compile("plain", SHOW)
        self.compile("small", EXIT_32, "-m32", "-nostdlib", "-pie", "-fPIE")
        self.compile("checked", SHOW, "-fsanitize=undefined,leak")
        self.write("#!./small\n", "script").chmod(0o755)
        for child in "plain", "small", "checked", "script", "absent":
            with self.subTest(child):
                self.same("./launcher", child)

    def test_sanitizers_are_refused(self):
        for flags in ["address"], ["thread"], ["leak"], ["address", "-static-libasan"]:
            self.compile("app", SHOW, "-fsanitize=" + flags[0], *flags[1:])
            self.refused("sanitizer", "record", "--heap", "--dry-run", "--", "./app")
        self.compile("app", SHOW, "-fsanitize=address")
        self.same("sh", "-c", "setarch -R ./app")

    def test_dlerror_outlives_new_and_delete(self):
        self.compile("app", """#include <cstdio>\n#include <dlfcn.h>\nint main() {
            dlopen("./absent.so", RTLD_NOW); delete[] new char[9]; delete new int;
            puts(dlerror() ?: "nothing"); puts(dlerror() ?: "nothing"); }""",
                     "-O0", "-lstdc++", language="cc")
        self.assertRegex(self.same("./app"), "absent.*\nnothing")

    def test_a_plugin_keeps_its_own_new_and_is_found_by_the_callers_path(self):
        (self.dir / "plugins").mkdir()
        self.library("plugins/own.so", """#include <cstdio>
            void *operator new(size_t) { static long pool[9]; puts("own new"); return pool; }
            extern "C" void run() { new int; }""", "-O0", "-lstdc++", language="cc")
        self.compile("host", """#define _GNU_SOURCE\n#include <dlfcn.h>\nint main(void) {
            ((void (*)(void))dlsym(dlopen("own.so", RTLD_NOW), "run"))();
            return dlsym(RTLD_DEFAULT, "_Znwm") || dlsym(RTLD_NEXT, "free") != dlsym(0, "free"); }
            """, "-Wl,-rpath,$ORIGIN/plugins")
        self.assertEqual(self.same("./host"), "own new\n")
