# SPDX-License-Identifier: GPL-2.0
"""Totals hold the program's samples, each once, and none of the heap logger's."""

import gzip
import struct
from pathlib import Path

from harness import Case, column
from perfdata import BASIC, CONTEXT_USER, KERNEL, MMAP_DATA, USER, S, Capture, Event
from records import BULK, Driver, fixed, raw_event
from stepping import GENERAL_REGISTERS, Trace
from test_heap import HEADER, chunk

LOGGER, LIBC, VDSO, APP, LOG, STACK = (n << 32 for n in range(1, 7))
IN_KERNEL = 0xffffffff81000000
MS = 10**6
START, FREE = 2, 5


class Logger(Case):
    def samples(self, *arguments):
        return self.report(*arguments)["events"][0]["samples"]

    def churn(self):
        """Without the vDSO's loads of the time, which it repeats whenever a tick comes between."""
        trace = Trace(self, "churn.c", "gcc", "-O0", "-fno-builtin")
        for words in trace.maps:
            if words[-1].startswith("[vvar"):
                start, end = (int(n, 16) for n in words[0].split("-"))
                trace.accesses = [a for a in trace.accesses if not start <= a.addr < end]
        return trace

    def test_every_access_of_a_stepped_program_is_told_from_the_loggers(self):
        plain = len(self.churn().accesses)
        self.write(HEADER, "perf.data.heap")
        logger = Path(self.program).with_name("libpebs-heap.so")
        self.env.update(LD_PRELOAD=str(logger), PEBS_HEAP_LOG=str(self.dir / "perf.data.heap"))
        logged = self.churn()
        del self.env["LD_PRELOAD"]
        self.assertGreater(len(logged.accesses), 2 * plain)
        self.write(logged.capture())
        self.assertAlmostEqual(self.samples() / plain, 1, delta=0.03)
        self.assertEqual(self.errors.count("logger's own work is left out"), 1)
        self.assertEqual(len(self.dump("-F", "ip,symbol")), len(logged.accesses))

    def first_release(self, fields):
        """Its logger made no marks. The second record ends in a new page."""
        self.write(HEADER + chunk(1, 100 * MS, [(START, 101 * MS, 0), (99, *[0] * 503),
                                                (FREE, 200 * MS, 8), (FREE, 300 * MS, 8),
                                                (FREE, 400 * MS, 8)], 8192), "perf.data.heap")
        self.capture = Capture(Event(fields=BASIC | S.ADDR | fields, regs=GENERAL_REGISTERS,
                                     clock=1))
        for path, start in [("/lib/libpebs-heap.so", LOGGER), ("/lib/libc.so.6", LIBC),
                            ("[vdso]", VDSO), ("/app", APP)]:
            self.capture.mmap(path, start, 1 << 20)
        self.capture.mmap("/perf.data.heap", LOG, 8192, misc=USER | MMAP_DATA)
        self.capture.mmap("/programs.heap", LOG + 8192, 8192, misc=USER | MMAP_DATA)

    def check_owners(self, *samples):
        """Each has a period of its own, so the total says which were kept."""
        for number, (_, time, ip, addr, more) in enumerate(samples):
            regs = [2, 0, 0, 0, 0, 0, more.pop("di", 0), *[0] * 10]
            self.capture.sample(misc=KERNEL if ip == IN_KERNEL else USER, time=int(time * MS),
                                ip=ip, addr=addr, period=1 << number, regs_intr=regs, **more)
        total = self.report(self.write(self.capture))["events"][0]["period"]
        self.assertEqual(["program" if total >> n & 1 else "logger" for n in range(len(samples))],
                         [sample[0] for sample in samples])

    def test_a_log_of_the_first_release(self):
        self.first_release(S.REGS_INTR)
        self.check_owners(("logger", 100.5, IN_KERNEL, 0, {}),
                          ("program", 150, IN_KERNEL, 0, {}),
                          ("logger", 200.1, IN_KERNEL, 0, {}),
                          ("program", 250, VDSO, STACK, {}),
                          ("logger", 299.999, VDSO, STACK, {}),
                          ("logger", 300.001, VDSO, STACK, {}),
                          ("logger", 300.002, LOGGER, STACK, {}),
                          ("logger", 300.003, LIBC, STACK, {"di": LOG + 64}),
                          ("logger", 300.004, LIBC, LOG + 64, {}),
                          ("program", 300.005, LIBC, STACK, {"di": LOG + 8192}),
                          ("program", 300.006, APP, STACK, {"di": LOG + 64}),
                          ("program", 300.1, IN_KERNEL, 0, {}))

    def test_without_registers(self):
        self.first_release(S.CALLCHAIN)
        self.check_owners(("logger", 110, LOGGER, STACK, {"callchain": [0]}),
                          ("logger", 120, LIBC + 8, LOG, {"callchain": [0]}),
                          ("logger", 130, LIBC, STACK, {"callchain": [0]}),
                          ("program", 140, LIBC, STACK + 4096, {"callchain": [0]}),
                          ("program", 150, LIBC + 4096, STACK, {"callchain": [0]}),
                          ("logger", 160, IN_KERNEL, 0, {"callchain": [2, CONTEXT_USER, LOGGER]}),
                          ("program", 200.1, IN_KERNEL, 0, {"callchain": [2, CONTEXT_USER, APP]}))

    def test_no_export_has_the_logger(self):
        self.first_release(0)
        self.check_owners(("logger", 110, LOGGER, STACK, {}), ("program", 120, APP, STACK, {}))
        self.pebsdump("convert", "--format=pprof", "-o", "profile")
        for text in [gzip.decompress((self.dir / "profile").read_bytes()).decode("latin-1"),
                     self.pebsdump("report"), self.pebsdump("report", "--folded"),
                     self.pebsdump("diff", "perf.data", "perf.data")]:
            self.assertIn("app", text)
            self.assertNotIn("libpebs-heap", text)


class Copies(Case):
    def kept(self, text, compress=False):
        """A word is a letter for the IP and a digit for the time; | ends a round."""
        capture = Capture(Event(fields=BASIC & ~S.CPU))
        for word in text.split():
            if word == "|":
                capture.end_round()
            else:
                capture.sample(ip=ord(word[0]), time=int(word[1]))
        if compress:
            capture.compress(81)
        found = column(self.dump("-F", "ip,time", self.write(capture)), "ip", "time")
        self.assertEqual(self.report()["events"][0]["samples"], len(found))
        return " ".join(sorted(f"{chr(int(ip, 16))}{time}" for ip, time in found))

    def test_what_perf_wrote_twice_counts_once(self):
        for text in ["a1 b2 | b2 c3", "a1 b2 c3 | b2 c3 d4 | d4 |", "a1 b5 x2 y3 | b5 c6 y3 z7",
                     "a1 b1 c1 | b1 c1 d1", "a1 b2 | x9 b2"]:
            for compress in False, True:
                with self.subTest(text):
                    self.assertEqual(self.kept(text, compress),
                                     " ".join(sorted(set(text.split()) - {"|"})))
                    self.assertIn("perf wrote twice", self.errors)
        self.assertEqual(self.kept("a1 a1 b2 c3 | b2 c3"), "a1 a1 b2 c3")

    def test_records_of_one_drain_may_be_the_same(self):
        for text in ["a1 a1 a1", "a1 b1 a1 b1", "a1 a1 | a1", "a1 | a1 a1", "a1 b1 | a1 c1",
                     "a1 b1 a1 b1 | a1 b1", "a1 a1 b2 | b2"]:
            with self.subTest(text):
                self.assertEqual(self.kept(text), " ".join(sorted(text.replace("|", "").split())))

    def test_the_modules_records_count_once_by_their_numbers(self):
        capture = Capture(raw_event())
        driver = Driver(capture)
        samples = [driver.sample([fixed(3)] * 2, time, BULK) for time in range(1, 4)]
        capture.frames = [*samples[:2], struct.pack("<IHH", 68, 0, 8), *samples[1:]]
        self.assertEqual(self.report(self.write(capture))["events"][0]["samples"], 6)
        self.assertHas(self.check(status=1)["books"][0], duplicates=2)
