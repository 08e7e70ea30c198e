# SPDX-License-Identifier: GPL-2.0
"""Archives: the same answers with the files gone, and no harm from a hostile one."""

import os
import shutil
import signal
import subprocess
import tarfile
import time

from archives import tar
from harness import HERE, Case, Elf, column
from perfdata import BASIC, CONTEXT_USER, KERNEL, S, Capture, Event
from recording import TOUCH, Mocked

BASE, TEXT = 0x7f0000000000, 0xffffffff81000000
SOURCE = """struct pair {{ long key, {name}_value; }} pairs[8];
static __attribute__((noinline)) long {name}(void) {{ return pairs[1].{name}_value; }}
long entry(void) {{ return {name}(); }}
"""
ARCHIVE = "perf.data.tar.zst"


class Scratch(Case):
    def setUp(self):
        super().setUp()
        self.scratch = self.dir / "tmp"
        self.scratch.mkdir()
        self.env["TMPDIR"] = str(self.scratch)
        self.capture = Capture(Event(fields=BASIC | S.ADDR))

    def tearDown(self):
        self.assertEqual(list(self.scratch.iterdir()), [])


class Packing(Scratch):
    def build(self, name, *flags):
        self.write(SOURCE.format(name=name), f"built/{name}.c")
        self.execute("sh", "-c", f'cd built && gcc -g -O1 -shared -fPIC -o {name} {name}.c "$@"',
                     "sh", *flags)
        return Elf(self.dir / "built" / name)

    def sample(self, elf, name, pid=1, **more):
        elf.load(self.capture, BASE, pid=pid, **more)
        self.capture.sample(ip=BASE + elf.symbols[name], addr=BASE + elf.symbols["pairs"] + 24,
                            pid=pid, time=1, callchain=[0])

    def answers(self, name, *options):
        report = self.report(name, *options)
        return dict(report, input=None), self.dump(name, "-F", "all", *options)

    def same_without_the_files(self, *options):
        """Returns the records."""
        self.write(self.capture)
        before = self.answers("perf.data", *options)
        self.pebsdump("archive", *options)
        shutil.rmtree(self.dir / "built")
        self.assertNotEqual(self.answers("perf.data"), before)
        (self.dir / "perf.data").unlink()
        self.assertEqual((self.answers(ARCHIVE), self.errors), (before, ""))
        return before[1]

    def test_each_way_to_keep_debug_information(self):
        names = "plain", "linked", "nameless", "split", "dwz1", "dwz2"
        flags = {"nameless": ["-Wl,--build-id=none"], "split": ["-gsplit-dwarf"]}
        for pid, name in enumerate(names, 1):
            self.sample(self.build(name, *flags.get(name, [])), name, pid)
        for name in "linked", "nameless":
            self.execute("sh", "-c", "cd built && objcopy --only-keep-debug $0 $0.dbg && "
                         "objcopy -S --add-gnu-debuglink=$0.dbg $0", name)
        self.execute("dwz", "-m", self.dir / "built/common", "built/dwz1", "built/dwz2")
        self.assertEqual(column(self.same_without_the_files(), "symbol", "member", "line"),
                         [(name, f"{name}_value", 2) for name in names])

    def test_two_builds_that_had_one_path(self):
        for pid, name in enumerate(["old", "new"], 1):
            elf = self.build(name)
            self.sample(elf, name, pid, path=str(self.dir / "built/new"), build_id=elf.build_id)
            cached = f"built/cache/.build-id/{elf.build_id[:1].hex()}/{elf.build_id[1:].hex()}/elf"
            self.write((self.dir / elf.path).read_bytes(), cached)
        self.env["PERF_BUILDID_DIR"] = str(self.dir / "built/cache")
        self.assertEqual(column(self.same_without_the_files(), "symbol"), ["old", "new"])

    def test_a_file_with_two_paths_is_stored_once(self):
        elf = self.build("twice")
        os.link(elf.path, self.dir / "built/ä b")
        self.sample(elf, "twice")
        self.sample(elf, "twice", 2, path=str(self.dir / "built/ä b"))
        self.assertEqual(column(self.same_without_the_files(), "symbol"), ["twice"] * 2)
        self.assertEqual(self.execute("tar", "-tvf", ARCHIVE).count(" link to "), 1)

    def test_callers_the_kernel_and_generated_code(self):
        self.capture = Capture(Event(fields=BASIC | S.CALLCHAIN))
        caller = self.build("caller")
        caller.load(self.capture, BASE)
        self.capture.mmap("//anon", 0x10000, 4096)
        self.capture.mmap("[kernel.kallsyms]_text", TEXT, 0x200, TEXT, pid=-1, misc=KERNEL)
        self.capture.sample(ip=TEXT + 0x108, misc=KERNEL, time=1, callchain=[
            4, TEXT + 0x108, CONTEXT_USER, 0x10008, BASE + caller.symbols["caller"] + 1])
        self.write(f"{TEXT:x} T _text\n{TEXT + 0x100:x} T in_kernel\n", "built/proc/kallsyms")
        self.write("a secret, if this is a link\n10000 20 Some::method()\n", "built/tmp/perf-1.map")
        self.write((self.dir / caller.path).read_bytes(), "built" + caller.path)
        record, = self.same_without_the_files("--sysroot=built")
        self.assertEqual(column(record["callchain"], "symbol"),
                         ["in_kernel", "Some::method()", "caller"])
        self.assertNotIn(b"secret", subprocess.check_output(["zstd", "-dc", self.dir / ARCHIVE]))

    def test_a_missing_program_is_named_and_can_be_added_later(self):
        elf = self.build("late")
        self.sample(elf, "late", build_id=elf.build_id)
        self.write(self.capture)
        os.rename(elf.path, self.dir / "aside")
        self.pebsdump("archive")
        self.assertRegex(self.errors, r"(?s)cannot read \S*/built/late.* 0 programs")
        os.rename(self.dir / "aside", elf.path)
        self.pebsdump("archive", "-o", "whole", ARCHIVE)
        os.unlink(elf.path)
        self.assertEqual(column(self.dump("whole"), "symbol"), ["late"])

    def test_a_capture_in_parts(self):
        self.sample(self.build("app"), "app")
        sample, features = self.capture.frames.pop(), self.capture.features()
        self.capture.features = lambda: {**features, 24: self.capture.words([1])}
        self.write(self.capture, "perf.data/data")
        for part in range(3):
            self.write(sample, f"perf.data/data.{part}")
        self.pebsdump("archive", "perf.data/")
        self.execute("rm", "-r", "built", "perf.data")
        self.assertEqual(column(self.dump(ARCHIVE), "symbol"), ["app"] * 3)

    def test_every_command_takes_one(self):
        self.sample(self.build("app"), "app")
        self.same_without_the_files()
        self.assertIn("app_value", self.pebsdump("diff", ARCHIVE, ARCHIVE, "--json", "-n0"))
        self.assertIn("app_value", self.pebsdump("report", "--html", ARCHIVE))
        self.write(SOURCE.format(name="app"), "moved/app.c")
        os.utime(self.dir / "moved/app.c", (1, 1))
        self.assertIn("return pairs[1]",
                      self.pebsdump("annotate", "--source=moved", "app", ARCHIVE))
        self.assertEqual(self.check(ARCHIVE)["input"], ARCHIVE)
        self.pebsdump("convert", "-o", "plain", ARCHIVE)
        self.assertEqual((self.dir / "plain").stat().st_mode & 0o777, 0o600)
        with open(self.dir / ARCHIVE, "rb") as archive:
            self.assertEqual(column(self.dump("-", stdin=archive), "symbol"), ["app"])
        self.refused("give an archive's name", "dump", "-", input=(self.dir / ARCHIVE).read_bytes())

    def test_only_its_owner_can_read_it(self):
        self.capture.sample()
        self.write(self.capture).chmod(0o644)
        self.write("", ARCHIVE).chmod(0o666)
        for name in ARCHIVE, "new":
            self.pebsdump("archive", "-o", name, umask=0)
            self.assertEqual((self.dir / name).stat().st_mode & 0o777, 0o600)

    def test_a_failure_leaves_no_archive(self):
        self.refused("No such file", "archive")
        self.refused("pipe", "archive", "-", input=self.capture.file())
        self.write("not a capture")
        self.refused("not a perf.data", "archive")
        self.refused("is the input", "archive", "-o", "perf.data")
        self.assertCountEqual(os.listdir(self.dir), ["perf.data", "tmp"])

    def test_version_1_still_opens(self):
        record, = self.dump("-F", "+member", HERE / "captures" / "v1.tar.zst")
        self.assertHas(record, symbol="packed", member="packed_value")


class Recorded(Scratch, Mocked):
    def test_the_heap_log_goes_along(self):
        self.compile("app", TOUCH)
        self.record("--heap", "-c", 100, "--", "./app", status=9)
        before = self.report()
        self.assertEqual(before["allocations"][0]["alloc_symbol"], "make_table")
        self.pebsdump("archive")
        self.assertIn("its heap log", self.errors)
        self.execute("rm", "-rf", "app", "perf.data", "perf.data.heap", ".debug")
        self.assertEqual(self.report(ARCHIVE), dict(before, input=ARCHIVE))


class Hostile(Scratch):
    def setUp(self):
        super().setUp()
        self.capture.sample(ip=1)
        self.sound = "perf.data", self.capture.file()

    def refuses(self, cause, data):
        self.write(data, "bad")
        self.refused(cause, "dump", "bad")
        self.assertCountEqual(os.listdir(self.dir), ["bad", "tmp"])
        self.assertEqual(os.listdir(self.scratch), [])

    def test_nothing_is_written_outside(self):
        self.assertEqual(len(self.dump(self.write(tar(self.sound), "bad"))), 1)
        for name in "../out", "../../out", "a/../../out", "a//..//..", str(self.dir / "out"):
            self.refuses("leads outside", tar(self.sound, (name, b"x")))
            self.refuses("leads outside", tar(self.sound, ("a", tarfile.LNKTYPE, name)))
        for kind in tarfile.SYMTYPE, tarfile.FIFOTYPE, tarfile.CHRTYPE, tarfile.DIRTYPE:
            self.refuses("not a regular", tar(("a", kind, str(self.dir)), ("a/out", b"x")))
        self.refuses("too long", tar(("a/" * 600 + "b", b"")))
        self.refuses("File exists", tar(self.sound, self.sound))

    def test_damage_is_noticed(self):
        whole = tar(self.sound)
        self.refuses("checksum", whole.replace(b"loads", b"toads"))
        for size in 1024, 1700, whole.index(b"crc32"):
            self.refuses("cut short", whole[:size])
        self.refuses("no perf.data", tar())
        self.refuses("newer format", tar(self.sound, version=b"2\n"))
        self.refuses("it is compressed", subprocess.check_output("zstd", input=self.sound[1]))

    def test_a_member_that_would_fill_the_disk(self):
        huge = tarfile.TarInfo("perf.data")
        huge.size = 1 << 60
        self.refuses("no room", tar()[:1024] + huge.tobuf())

    def test_no_scratch_directory(self):
        self.env["TMPDIR"] = "absent"
        self.refuses("absent: No such file.*TMPDIR", tar(self.sound))

    def test_nothing_is_left_after_a_signal(self):
        self.capture.frames *= 20000
        self.write(tar(("perf.data", self.capture.file())), "big")
        for number in signal.SIGINT, signal.SIGKILL:
            with subprocess.Popen([self.program, "dump", "big"], cwd=self.dir, env=self.env,
                                  stdout=subprocess.PIPE, start_new_session=True) as reader:
                reader.stdout.readline()
                unpacked, = self.scratch.iterdir()
                self.assertEqual(unpacked.stat().st_mode & 0o777, 0o700)
                os.killpg(reader.pid, number)
            deadline = time.time() + 60
            while unpacked.exists() and time.time() < deadline:
                time.sleep(0.01)
            self.assertFalse(unpacked.exists())
