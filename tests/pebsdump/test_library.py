# SPDX-License-Identifier: GPL-2.0
"""libpebs, as a program outside the tree meets it: installed, and through pkg-config."""

import errno
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import records
from harness import HERE, TOP, Case, column
from perfdata import BASIC, S, Capture, Event
from records import BULK, COMPACT, LOAD_LATENCY, Driver, adaptive, arch, fixed, raw_event

HAS_PHYS_ADDR, HAS_LATENCY, IS_EXACT, IS_LOAD = 0x40, 0x100, 0x4, 0x10
UNJUDGED, OK, REPAIRED, REJECTED = range(4)
SANITIZE = "-fsanitize=address,undefined -fno-sanitize-recover=all".split()

# The newer cores put the instruction's latency under that of the access.
WHOLE, SPLIT = 300, 300 << 32 | 310
L1 = 1


def memory(word):
    return (0x7000, L1, word, 0)


# The format, the CPU, a record, the bytes of its registers, and its instruction's latency.
FORMATS = [
    (2, 0x3c, fixed(2, addr=0x7000, source=L1, latency=WHOLE), 144, 0),
    (3, 0x5e, fixed(3, addr=0x7000, source=L1, latency=WHOLE), 144, 0),
    (4, 0x6a, adaptive(memory=memory(WHOLE)), 0, 0),
    (4, 0x8f, adaptive(memory=memory(SPLIT)), 0, 310),
    (5, 0xad, adaptive(memory=memory(SPLIT)), 0, 310),
    (6, 0xbd, adaptive(memory=memory(SPLIT), counters={0: 5}), 0, 310),
    (15, 0xcc, arch(memory=memory(SPLIT)), 0, 310),
]


class Library(Case):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.root = Path(scratch.name)
        cls.flags = SANITIZE if os.environ["PEBSDUMP_TESTS"] == "sanitized" else []
        where = ["O=build/sanitized", f"CFLAGS=-O1 -g {' '.join(SANITIZE)}"] if cls.flags else []
        subprocess.run(["make", "-s", "-j2", "-C", TOP / "tools" / "libpebs", "install",
                        f"prefix={cls.root}", *where], check=True, stdout=subprocess.DEVNULL)
        for name in "records", "live":
            cls.build(shutil.copy(HERE / "library" / f"{name}.c", cls.root), name)

    @classmethod
    def build(cls, source, name, *options):
        flags = subprocess.check_output(
            ["pkg-config", "--cflags", "--libs", *options, "libpebs"], text=True,
            env=dict(os.environ, PKG_CONFIG_PATH=str(cls.root / "lib" / "pkgconfig"))).split()
        if options:
            flags = ["-Wl,-Bstatic", *flags, "-Wl,-Bdynamic"]
        subprocess.run(["gcc", "-Wall", "-Wextra", "-Werror", *cls.flags, "-o", name, source,
                        *flags, f"-Wl,-rpath,{cls.root}/lib"], cwd=cls.root, check=True)
        return cls.root / name

    def read(self, path, program="records", **more):
        """The records, and then the totals or the error."""
        *rows, last = map(json.loads, self.execute(self.root / program, path, **more).splitlines())
        self.assertEqual(self.errors, "")
        return rows, last

    def live(self, *arguments, **more):
        output = self.execute(self.root / "live", *arguments, **more)
        return {key: int(value) for key, value in re.findall(r"(\w+)=(\d+)", output)}

    def test_latencies_on_every_format(self):
        for version, model, record, registers, instruction in FORMATS:
            for flags, count in (0, 1), (BULK, 3), (BULK | COMPACT, 3):
                with self.subTest(version=version, model=model, flags=flags):
                    capture = Capture(raw_event())
                    driver = Driver(capture, None, version, model, LOAD_LATENCY, cpu=3)
                    stored = record[registers:] if flags & COMPACT else record
                    driver.sample([stored] * count, 50, flags, pid=7, tid=8)
                    rows, totals = self.read(self.write(capture))
                    self.assertHas(totals, records=count, damaged=0)
                    for row in rows:
                        self.assertHas(row, latency=300, instruction_latency=instruction, cpu=3,
                                       addr=0x7000, ip=0x401000, pid=7, tid=8, period=1000,
                                       verdict=OK, flags=IS_EXACT | IS_LOAD, event="pebs/loads/")
                        self.assertIn(row["level"], ("L0", "L1"))

    def test_samples_of_the_kernels_pmu_come_in_time_order(self):
        loads = Event("cpu/mem-loads/", BASIC | S.ID | S.ADDR | S.WEIGHT_STRUCT | S.DATA_SRC)
        stores = Event("cpu/mem-stores/", loads.fields)
        capture = Capture(loads, stores)
        capture.sample(loads, time=2, addr=8, weight_struct=9 << 32 | 40, data_src=2 | 0x42 << 5)
        capture.sample(stores, time=1)
        capture.lost_samples(5, loads, time=3)
        rows, totals = self.read("-", input=capture.pipe())
        self.assertEqual(column(rows, "event_index", "latency", "level", "verdict"),
                         [(1, 0, "unknown", UNJUDGED), (0, 40, "L3", UNJUDGED)])
        self.assertEqual([row["has"] & HAS_LATENCY for row in rows], [0, HAS_LATENCY])
        self.assertHas(totals, records=2, lost=5)

    def test_released_captures_read_as_in_pebsdump(self):
        for path in (HERE / "captures").glob("*.data"):
            theirs = self.dump(path, status=(0, 1))
            rows, totals = self.read(path)
            self.assertEqual(column(rows, "time", "tid", "ip", "verdict"), [
                (row["time"], row["tid"], int(row.get("ip", "0"), 16),
                 [None, "ok", "repaired", "rejected"].index(row.get("verdict"))) for row in theirs])
            self.assertEqual(totals["repaired"], column(rows, "verdict").count(REPAIRED))
            self.assertGreaterEqual(totals["rejected"], column(rows, "verdict").count(REJECTED))

    def test_each_bulk_record_has_its_own_physical_address(self):
        capture = Capture(raw_event(fields=S.PHYS_ADDR))
        driver, three = Driver(capture), [fixed(3, addr=0x1000 * n) for n in (1, 2, 3)]
        driver.sample(three, 1, BULK, repaired=[1], phys=[0xa000, 0, 0xc000], phys_addr=0xc000)
        driver.sample(three, 2, BULK, phys_addr=0xc000)
        expected = [0xa000, 0, 0xc000, 0, 0, 0]
        rows, _ = self.read(self.write(capture))
        self.assertEqual(column(rows, "phys_addr"), expected)
        self.assertEqual([bool(row["has"] & HAS_PHYS_ADDR) for row in rows],
                         [bool(n) for n in expected])
        self.assertEqual(column(self.dump(), "phys_addr"),
                         [hex(n) if n else None for n in expected])
        self.pebsdump("convert", "-o", "plain")
        theirs = self.execute("perf", "script", "-i", "plain", "-F", "phys_addr").split()
        self.assertEqual([int(n, 16) for n in theirs], expected)

    def test_records_of_one_sample_may_differ_in_size(self):
        for version, model, pair in [
            (6, 0xbd, [adaptive(ip=1, memory=memory(0)), adaptive(ip=2, counters={0: 1, 32: 2})]),
            (15, 0xcc, [arch(ip=1, memory=memory(0)), arch(ip=2)]),
        ]:
            # Another user's counter is on too.
            capture = Capture(raw_event())
            Driver(capture, version=version, model=model, enabled=5).sample(
                pair * 2, 1, BULK | COMPACT)
            expected = [(1, 0x7000), (2, 0)] * 2
            self.assertEqual(column(self.read(self.write(capture))[0], "ip", "addr"), expected)
            self.assertHas(self.check()["held"][0], records=4, ok=4)
            self.pebsdump("convert", "-o", "plain")
            self.assertEqual(column(self.read("plain")[0], "ip", "addr"), expected)

    def test_errors_are_returned_and_damage_is_counted(self):
        self.assertHas(self.read("absent", status=1)[1], code=errno.ENOENT,
                       message="absent: No such file or directory")
        self.assertIn("not a perf.data", self.read(self.write("x" * 99), status=1)[1]["message"])
        capture = Capture(raw_event())
        Driver(capture).sample([fixed(3)], 1, records.BULK | records.PHYS_ADDR)
        self.assertHas(self.read(self.write(capture))[1], damaged=1)

    def test_the_static_library_and_the_manuals_example(self):
        page = (TOP / "Documentation" / "libpebs.rst").read_text()
        source = self.write(page.split("in a capture::")[1].split("``")[0], "example.c")
        capture = Capture(Event(fields=BASIC | S.WEIGHT))
        for weight in 10, 0, 21:
            capture.sample(time=1, weight=weight)
        self.write(capture)
        program = self.build(source, "example", "--static")
        self.assertEqual(self.execute(program), "15.5 cycles\n")
        self.assertNotIn("libpebs.so", self.execute("readelf", "-d", program))

    def test_only_the_header_is_exported_and_it_is_versioned(self):
        header = self.root / "include" / "libpebs.h"
        declared = set(re.findall(r"^\w.*\b(libpebs_\w+)\(", header.read_text(), re.M))
        lib = self.root / "lib"
        self.assertEqual(set(re.findall(r" T (.*)", self.execute("nm", "-D", lib / "libpebs.so"))),
                         {f"{name}@@LIBPEBS_1" for name in declared})
        self.assertEqual(set(re.findall(r" [A-TV-Z] (.*)", self.execute("nm", lib / "libpebs.a"))),
                         declared)
        self.execute("gcc", "-std=c99", "-pedantic", "-Werror", "-fsyntax-only", header)

    def test_it_neither_prints_nor_exits_nor_keeps_globals(self):
        archive = self.root / "lib" / "libpebs.a"
        needed = set(re.findall(r" U (\w+)", self.execute("nm", archive)))
        self.assertFalse(needed & {"printf", "fprintf", "puts", "fputs", "fwrite", "perror", "exit",
                                   "_exit", "abort", "stdout", "stderr", "signal", "sigaction"})
        if not self.flags:
            sizes = re.findall(r"^\.(?:data|bss|data\.rel|data\.rel\.local) +(\d+)",
                               self.execute("size", "-A", archive), re.M)
            self.assertEqual(set(sizes), {"0"})

    def test_a_live_ring(self):
        """Page faults have an address and need no PMU. Each of 4096 pages faults once."""
        self.need_perf()
        for arguments in [], ["-c"], ["-r", 4096]:
            self.assertHas(self.live(*arguments, "software/config=2/", 1),
                           in_array=4096, strays=0, lost=0, damaged=0)
        # Each CPU has a ring, so stay on one.
        seen = self.live("-l", "-r", 4096, "software/config=2/", 1,
                         preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]))
        self.assertLess(seen["records"], 100)
        self.assertAlmostEqual(seen["records"] + seen["lost"], 4096, delta=20)

    def test_a_refused_event_says_why(self):
        for arguments, reason in [
            (["software/nonsense/"], 'software PMU has no event or term "nonsense"'),
            (["software/config=x/"], "config is not a number"),
            (["software/config=2/upp"], "with nothing after it"),
            (["nowhere/config=2/"], "no nowhere PMU"),
            (["software/config=999/"], "cannot open software/config=999/ on the software PMU"),
            (["-r", 5000, "software/config=2/"], "power of two"),
        ]:
            self.execute(self.root / "live", *arguments, 1, status=1)
            self.assertIn(reason, self.errors)
