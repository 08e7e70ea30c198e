# SPDX-License-Identifier: GPL-2.0
"""Finding the file behind a mapping, and refusing one that only has its path."""

import fcntl
import os
import shutil
import struct
import subprocess
import time

from harness import Case, Elf, column
from perfdata import Capture

BASE = 0x7f0000000000
FS_IOC_GETVERSION = 0x80087601
SOURCE = """static __attribute__((noinline)) int NAME(int n) { return n * 3; }
int visible(int n) { return NAME(n) + 1; }
"""
WAITER = """#include <unistd.h>
__attribute__((noinline)) int NAME(void) { char c; return write(1, "x", 1) + read(0, &c, 1); }
int main(void) { return NAME(); }
"""


def inode(path):
    """As in a mapping that perf makes up for a running process: with no generation."""
    status = os.stat(path)
    return os.major(status.st_dev), os.minor(status.st_dev), status.st_ino, 0


class Files(Case):
    def setUp(self):
        super().setUp()
        self.capture = Capture()
        self.old, self.new = (self.library(f"{n}.so", SOURCE, f"-DNAME={n}")
                              for n in ("old", "new"))
        self.assertEqual(self.old.symbols["old"], self.new.symbols["new"])

    def sampled(self, elf, name, pid=1, **more):
        elf.load(self.capture, BASE, pid=pid, **more)
        self.capture.sample(ip=BASE + elf.symbols[name], pid=pid, time=1)

    def names(self, *arguments, warning=None):
        """There is one warning with these words, or none at all."""
        rows = self.dump(self.write(self.capture), *arguments)
        self.assertEqual(len(self.errors.splitlines()), bool(warning), self.errors)
        self.assertRegex(self.errors, f"warning: .*{warning}" if warning else "^$")
        return column(rows, "symbol")

    def cache(self, elf, leaf="/elf"):
        text = elf.build_id.hex()
        shutil.copy(elf.path, self.write("", f".debug/.build-id/{text[:2]}/{text[2:]}{leaf}"))

    def start(self, *command, **more):
        """Returns when it has written a byte; it ends with the test."""
        child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                 cwd=self.dir, **more)
        self.addCleanup(child.communicate)
        self.assertEqual(child.stdout.read(1), b"x")
        return child

    def test_without_a_build_id_the_inode_decides(self):
        self.sampled(self.old, "old", inode=inode(self.old.path))
        self.assertEqual(self.names(), ["old"])
        os.rename(self.new.path, self.old.path)
        self.assertEqual(self.names(warning="not the file that was recorded.*--buildid-mmap"),
                         [None])
        self.assertEqual(self.names("--sysroot=/"), ["new"])

    def test_an_inode_that_was_used_again_has_another_generation(self):
        try:
            with open(self.old.path) as file:
                generation, = struct.unpack("I4x", fcntl.ioctl(file, FS_IOC_GETVERSION, bytes(8)))
        except OSError:
            generation = None
        self.sampled(self.old, "old", inode=(*inode(self.old.path)[:3], (generation or 0) + 1))
        # A file system that does not tell cannot be held to it.
        self.assertEqual(self.names(warning=None if generation is None else "not the file"),
                         ["old" if generation is None else None])

    def test_a_file_that_was_written_over_since(self):
        self.sampled(self.old, "old", inode=inode(self.old.path))
        shutil.copy(self.new.path, self.old.path)
        os.utime(self.old.path, (0, time.time() + 60))
        self.assertEqual(self.names(warning="has changed since"), [None])

    def test_another_machines_path_is_not_trusted(self):
        self.sampled(self.old, "old")
        self.capture.release = "2.6.32"
        self.assertEqual(self.names(warning="nothing in the capture shows.*--sysroot"), [None])

    def test_a_program_that_was_rebuilt_while_perf_recorded(self):
        """perf lists the path twice, both times with the ID that it found at the end."""
        self.sampled(self.old, "old", inode=inode(self.old.path))
        self.sampled(self.new, "new", pid=2, path=self.old.path, inode=inode(self.new.path))
        os.rename(self.new.path, self.old.path)
        for _ in range(2):
            self.capture.build_id(self.old.path, self.new.build_id)
        self.assertEqual(self.names(warning="not the file"), [None, "new"])

    def test_two_containers_with_one_path_and_two_programs(self):
        for pid, elf, name in (1, self.old, "old"), (2, self.new, "new"):
            self.sampled(elf, name, pid=pid + 2**22, path="/app/a.so", inode=(0, 90 + pid, 5, 0))
            self.capture.build_id("/app/a.so", elf.build_id)
            self.cache(elf)
        self.assertEqual(column(self.dump(self.write(self.capture)), "symbol"), [None, None])

    def test_a_missing_or_truncated_file_warns_once(self):
        for _ in range(3):
            self.sampled(self.old, "old")
        os.truncate(self.old.path, 5000)
        self.assertEqual(self.names(warning="old.so is truncated"), [None] * 3)
        os.unlink(self.old.path)
        self.assertEqual(self.names(warning="cannot read .*old.so: No such file"), [None] * 3)

    def test_a_missing_file_that_is_not_sampled_is_no_news(self):
        self.capture.mmap("/absent.so", BASE - 4096, 4096)
        self.sampled(self.old, "old")
        self.assertEqual(self.names(), ["old"])

    def test_a_file_is_written_over_while_a_pipe_is_read(self):
        for contents in b"", (self.dir / "new.so").read_bytes():
            self.capture = Capture()
            elf = self.library("a.so", SOURCE, "-DNAME=old")
            self.sampled(elf, "old")
            self.capture.end_round()
            child = subprocess.Popen([self.program, "dump", "-F", "symbol,line", "-"], env=self.env,
                                     stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                     stderr=subprocess.PIPE)
            child.stdin.write(self.capture.pipe())
            child.stdin.flush()
            self.assertEqual(child.stdout.readline().split(), [b"old", b"line=1"])
            self.write(contents, "a.so")
            self.capture.frames = []
            self.capture.sample(ip=BASE + elf.symbols["visible"], time=2)
            # It is run again.
            elf.load(self.capture, BASE, pid=2, time=3)
            self.capture.sample(ip=BASE + elf.symbols["old"], pid=2, time=4)
            output, errors = child.communicate(self.capture.data())
            self.assertEqual((child.returncode, output.split()), (0, [
                b"visible", b"line=2", *([b"new", b"line=1"] if contents else [])]))
            self.assertIn(b"a.so or its debug file was changed while in use", errors)

    def test_a_program_in_another_mount_namespace(self):
        for name in "host", "box":
            (self.dir / name).mkdir()
            elf = self.compile(f"{name}/app", WAITER, f"-DNAME=in_{name}")
        child = self.start("unshare", "-rm", "sh", "-c", "mount --bind box host && exec host/app")
        self.sampled(elf, "in_box", pid=child.pid, path=str(self.dir / "host" / "app"),
                     inode=inode(elf.path))
        self.assertEqual(self.names(), ["in_box"])
        child.communicate()
        self.assertEqual(self.names(warning="container"), [None])

    def test_a_jit_map_in_another_pid_namespace(self):
        elf = self.compile("app", WAITER, "-DNAME=wait")
        with open(elf.path) as program:
            outer = self.start("unshare", "-rmpf", "sh", "-c",
                               "mount -t tmpfs none /tmp && echo 1000 20 boxed >/tmp/perf-1.map && "
                               f"exec /dev/fd/{program.fileno()}", pass_fds=[program.fileno()])
        pid = int(self.execute("pgrep", "-P", outer.pid))
        self.capture.mmap("//anon", 0x1000, 0x1000, pid=pid)
        self.capture.sample(ip=0x1000, pid=pid, time=1)
        self.assertEqual(self.names(), ["boxed"])

    def test_a_deleted_program_that_still_runs(self):
        elf = self.compile("app", WAITER, "-DNAME=lingering")
        child = self.start(elf.path)
        self.sampled(elf, "lingering", pid=child.pid, path=f"{elf.path} (deleted)",
                     inode=inode(elf.path))
        os.unlink(elf.path)
        self.assertEqual(self.names(), ["lingering"])

    def test_a_memfd_is_a_program_or_generated_code(self):
        self.sampled(self.old, "old", path="/memfd:copy (deleted)", build_id=self.old.build_id)
        self.cache(self.old, leaf="")
        self.write("1000 20 generated\n", "root/tmp/perf-1.map")
        self.capture.mmap("/memfd:doublemapper (deleted)", 0x1000, 0x1000)
        self.capture.sample(ip=0x1000, time=2)
        self.assertEqual(self.names("--sysroot=root"), ["old", "generated"])

    def test_a_stripped_file_says_how_to_get_its_names(self):
        self.sampled(self.old, "old")
        self.execute("cp", "old.so", self.write("", f"root/usr/lib/debug{self.old.path}.debug"))
        self.execute("strip", "old.so")
        self.assertEqual(self.names(warning="stripped.*debug package"), [None])
        self.execute("cp", "old.so", self.write("", f"root{self.old.path}"))
        self.assertEqual(self.names("--sysroot=root"), ["old"])

    def test_minidebuginfo(self):
        self.sampled(self.old, "old")
        self.sampled(self.old, "visible")
        self.execute("sh", "-c", "objcopy --only-keep-debug old.so mini && strip -S -N visible mini"
                     " && xz mini && strip old.so && "
                     "objcopy --add-section .gnu_debugdata=mini.xz old.so")
        self.assertEqual(self.names(), ["old", "visible"])

    def test_debuginfod_and_its_cache(self):
        self.sampled(self.old, "old", build_id=self.old.build_id)
        self.execute("objcopy", "--only-keep-debug", "old.so", "old.debug")
        self.execute("strip", "old.so")
        url = f"/buildid/{self.old.build_id.hex()}"
        files = {f"{url}/debuginfo": (self.dir / "old.debug").read_bytes()}
        asked = self.serve(files)
        for _ in range(2):
            self.assertEqual(self.names(), ["old"])
            self.assertEqual(asked, [f"{url}/debuginfo"])

        # The debug file is enough by itself.
        os.unlink(self.old.path)
        self.assertHas(self.dump("-F", "symbol,line")[0], symbol="old", line=1)
        del self.env["DEBUGINFOD_URLS"]
        self.assertEqual(self.names(warning="cannot read"), [None])

    def test_debuginfod_is_not_believed_against_the_build_id(self):
        self.sampled(self.old, "old", path="/absent.so", build_id=self.old.build_id)
        self.sampled(self.new, "new", path="/absent.so", build_id=self.new.build_id, pid=2)
        self.serve({f"/buildid/{elf.build_id.hex()}/executable": (self.dir / "new.so").read_bytes()
                    for elf in (self.old, Elf(self.new.path))})
        self.assertEqual(self.names(warning="cannot read"), [None, "new"])
