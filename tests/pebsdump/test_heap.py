# SPDX-License-Identifier: GPL-2.0
"""The heap logger and its reader, against what programs/blocks.cc expects."""

import collections
import gzip
import random
import shlex
import struct
import subprocess
import tempfile
from pathlib import Path

from harness import Case, column, memory_is_measurable
from perfdata import BASIC, COMM_EXEC, S, Capture, Event
from stepping import PROGRAMS, add_map

JEMALLOC = "/usr/lib/x86_64-linux-gnu/libjemalloc.so.2"
HEADER = struct.pack("<8sIIQ", b"PEBSHEAP", 1, 0, 4096).ljust(4096, b"\0")
FIELDS = "alloc_symbol", "alloc_size", "alloc_offset"
NOTHING = None, None, None

Probe = collections.namedtuple("Probe", "time pid addr expected")


def chunk(pid, time, records, size=4096):
    """Each record is its type and its words."""
    body = b"".join(struct.pack(f"<HHI{len(words)}Q", kind, len(words), 0, *words)
                    for kind, *words in records)
    return (struct.pack("<4sIIIQ", b"CHNK", size, pid, pid, time) + body).ljust(size, b"\0")


class Logged(Case):
    def logged(self, *command):
        """The command as record would have perf run it, and a new log for it."""
        words = shlex.split(self.pebsdump("record", "--heap", "--dry-run", "--", *command))
        self.log = self.write(HEADER, "perf.data.heap")
        return words[words.index("--") + 1:]


class Heap(Logged):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.blocks = Path(scratch.name) / "blocks"
        subprocess.run(["g++", "-std=c++17", "-O2", "-g", "-w", "-pthread", "-o", cls.blocks,
                        "-fno-reorder-blocks-and-partition", PROGRAMS / "blocks.cc"], check=True)

    def run_blocks(self, what, preload=None, status=0):
        command = self.logged(self.blocks, what)
        command[1] += f":{preload}" if preload else ""
        self.capture, self.probes = Capture(Event(fields=BASIC | S.ADDR, clock=1)), []
        started = collections.defaultdict(int)
        for line in self.execute(*command, status=status).splitlines():
            kind, *words = line.split()
            if kind == "map":
                add_map(self.capture, words[1:], pid=int(words[0]), time=started[words[0]])
            elif kind == "fork":
                self.capture.fork(int(words[1]), parent=int(words[2]), time=int(words[0]))
            elif kind == "exec":
                self.capture.comm("b", int(words[1]), time=int(words[0]), misc=COMM_EXEC)
                started[words[1]] = int(words[0]) + 1
            else:
                self.probes.append(Probe(int(words[0]), int(words[1]), int(words[2], 16),
                                         NOTHING if words[3] == "-" else
                                         (words[3], int(words[4]), int(words[5]))))
        self.probes.sort()

    def sample(self, probes):
        for probe in probes:
            self.capture.sample(pid=probe.pid, time=probe.time, addr=probe.addr)
        return self.write(self.capture)

    def found(self):
        return column(self.dump("-F", ",".join(FIELDS)), *FIELDS)

    def check_all(self):
        self.sample(self.probes)
        self.assertEqual(self.found(), [probe.expected for probe in self.probes])
        self.assertEqual(self.errors, "")

    def test_every_way_of_allocating(self):
        self.run_blocks("all")
        self.assertEqual(len({probe.pid for probe in self.probes}), 2)
        self.check_all()

    def test_over_jemalloc(self):
        self.run_blocks("all", JEMALLOC)
        self.check_all()

    def test_a_killed_program_loses_nothing(self):
        self.run_blocks("crash", status=-9)
        self.check_all()

    def test_the_table_of_allocations(self):
        self.run_blocks("few")
        rows = self.report(self.sample(self.probes))["allocations"]
        source = (PROGRAMS / "blocks.cc").read_text().splitlines()
        self.assertEqual(column(rows, "alloc_symbol", "samples", "alloc_size", "max_size"),
                         [("second", 6, None, 3000), ("first", 3, 48, None)])
        self.assertIn("p = realloc(", source[rows[0]["alloc_line"] - 1])
        self.assertEqual(rows[0]["alloc_file"], str(PROGRAMS / "blocks.cc"))
        self.pebsdump("convert", "--format=pprof", "-o", "profile")
        self.assertIn(b"second (blocks.cc:%d)" % rows[0]["alloc_line"],
                      gzip.decompress((self.dir / "profile").read_bytes()))

    def test_a_late_sample_gets_the_block_of_its_own_time(self):
        self.run_blocks("few")
        self.sample(self.probes[-1:])
        for _ in range(3):
            self.capture.end_round()
        self.sample(self.probes[:-1])
        self.assertEqual(self.found(), [p.expected for p in self.probes[-1:] + self.probes[:-1]])

    def test_exec_into_a_program_that_does_not_log_ends_the_blocks(self):
        self.run_blocks("few")
        probe = self.probes[0]
        self.capture.comm("static", probe.pid, time=probe.time + 1, misc=COMM_EXEC)
        self.sample([probe, probe._replace(time=probe.time + 2)])
        self.assertEqual(self.found(), [probe.expected, NOTHING])

    def test_a_cut_log_is_used_as_far_as_it_goes(self):
        self.run_blocks("many")
        self.sample(self.probes)
        whole, rng = self.log.read_bytes(), random.Random(1)
        used = len(whole.rstrip(b"\0"))
        for size in [4096 * 16, *(rng.randrange(32768, used - 4096) for _ in range(5))]:
            self.log.write_bytes(whole[:size])
            found = self.found()
            named = max(n for n, names in enumerate(found) if names != NOTHING) + 1
            self.assertEqual(found[:named], [probe.expected for probe in self.probes[:named]])
            self.assertAlmostEqual(named / len(found), size / used, delta=0.05)
            self.assertRegex(self.errors, "perf.data.heap is cut short")

    def test_a_log_that_cannot_be_used_gives_a_warning_and_no_names(self):
        self.run_blocks("few")
        self.sample(self.probes)
        whole = self.log.read_bytes()
        for data, cause in [(b"junk" * 99, "not a heap log"),
                            (whole[:8] + b"\2" + whole[9:], "newer format"),
                            (whole[:4096] + b"x" + whole[4097:], "is damaged"),
                            (HEADER, "matches none")]:
            self.log.write_bytes(data)
            self.assertEqual(set(self.found()), {NOTHING})
            self.assertIn(cause, self.errors)
        self.log.write_bytes(whole)
        self.capture.events[0].clock = None
        self.write(self.capture)
        self.assertEqual(set(self.found()), {NOTHING})
        self.log.unlink()
        self.found()
        self.assertIn("record --heap", self.errors)

    def test_the_program_sees_no_difference(self):
        """Not in errno, descriptors or status; nor when the log may grow no more."""
        plain = self.execute(self.blocks, "quiet", status=3)
        self.assertEqual(self.execute(*self.logged(self.blocks, "quiet"), status=3), plain)
        self.assertEqual(self.execute("prlimit", "--fsize=100000",
                                      *self.logged(self.blocks, "quiet"), status=3), plain)
        self.assertEqual(struct.unpack_from("<I", self.log.read_bytes(), 32), (27,))  # EFBIG

    def test_a_c_program_can_load_a_cxx_plugin(self):
        self.library("plugin.so", '#include <new>\nextern "C" int run(long n) { try { delete '
                     "new int; return !new char[n]; } catch (std::bad_alloc &) { return 5; } }",
                     "-O0", "-lstdc++", language="cc")
        self.compile("host", "#include <dlfcn.h>\nint main(void) { return ((int (*)(long))"
                     'dlsym(dlopen("./plugin.so", RTLD_NOW), "run"))(1L << 62); }')
        self.execute(*self.logged("./host"), status=5)

    def test_memory_is_for_live_blocks_only(self):
        self.run_blocks("churn")
        self.check_all()
        self.assertGreater(self.log.stat().st_size, 50e6)
        if memory_is_measurable():
            self.assertLess(self.peak_mb("dump", "-F", "alloc_size"), 30)
