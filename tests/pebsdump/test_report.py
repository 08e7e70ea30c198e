# SPDX-License-Identifier: GPL-2.0
"""report, against sums worked out here."""

import collections
import random
import re

from harness import Case, column
from perfdata import BASIC, CONTEXT_USER, S, Capture, Event

BASE = 1 << 32
LOAD, STORE, L1, RAM, HITM = 2, 4, 0xa << 5, 0x82 << 5, 0x10 << 19
MEMORY = BASIC | S.ADDR | S.DATA_SRC | S.WEIGHT | S.ID
SOURCE = """long table[512] __attribute__((aligned(4096))), flag;
int inner(void) { return 1; }
int outer(void) { return 2; }
"""


class Report(Case):
    def loaded(self, *events):
        elf, capture = self.library("a.so", SOURCE), Capture(*events)
        capture.comm("app")
        elf.load(capture, BASE)
        return capture, {name: BASE + vaddr for name, vaddr in elf.symbols.items()}

    def test_code_and_objects_are_scaled_by_period(self):
        capture, at = self.loaded(Event(fields=MEMORY))
        for n in range(3):
            capture.sample(ip=at["inner"] + n, addr=at["table"] + 72, time=1, period=100)
        capture.sample(ip=at["outer"], addr=at["flag"], time=1, period=900)
        report = self.report(self.write(capture))
        self.assertEqual(column(report["functions"], "symbol", "samples", "period", "percent"),
                         [("outer", 1, 900, 75), ("inner", 3, 300, 25)])
        self.assertEqual(column(report["lines"], "line", "samples"), [(3, 1), (2, 3)])
        self.assertEqual(column(report["objects"], "data_symbol", "size"),
                         [("flag", 8), ("table", 4096)])
        self.assertHas(report["cache_lines"][1], address=hex(at["table"] + 64),
                       data_symbol="table", data_offset="0x40")
        self.assertRegex(self.pebsdump("report"), r"75.00% +1 +900 +outer")

    def test_pages_and_lines(self):
        rng, capture = random.Random(1), Capture(Event(fields=MEMORY))
        samples = [(rng.choice([1, 2]), 4096 + int(rng.expovariate(1e-5)), rng.randrange(1, 9999))
                   for _ in range(40000)]
        for pid, addr, period in samples:
            capture.sample(pid=pid, addr=addr, period=period, time=1)
        for key, size in ("pages", 4096), ("cache_lines", 64):
            sums = collections.Counter()
            for pid, addr, period in samples:
                sums[pid, addr // size * size] += period
            best = sorted(sums.items(), key=lambda item: (-item[1], item[0]))
            for top in 7, 0:
                self.assertEqual(column(self.report("-n", top, self.write(capture))[key],
                                        "pid", "address", "period"),
                                 [(pid, hex(a), n) for (pid, a), n in best[:top or None]])

    def test_ties_go_to_the_lower_address(self):
        capture = Capture(Event(fields=MEMORY))
        for n in range(200):
            capture.sample(addr=BASE + n * 4096, period=5, time=1)
        self.assertEqual(column(self.report("-n", 3, self.write(capture))["cache_lines"],
                                "address"), [hex(BASE + n * 4096) for n in range(3)])

    def test_a_mapping_from_another_ring_splits_a_row_of_samples(self):
        for before in 1, 4, 9:
            capture, at = self.loaded(Event(fields=MEMORY))
            for n in range(10):
                capture.sample(ip=at["inner"], time=100 + 2 * n, period=1)
            capture.mmap("/other", BASE, 1 << 20, time=99 + 2 * before)
            self.assertCountEqual(
                column(self.report(self.write(capture))["functions"], "samples", "dso"),
                [(before, str(self.dir / "a.so")), (10 - before, "/other")])

    def test_no_sample_is_lost_between_batches(self):
        capture, batch = Capture(Event(fields=MEMORY)), 16384
        for n in range(6 * batch):
            capture.sample(addr=BASE + n // batch * 4096, period=1, time=1)
        for extra in 0, 1:
            pages = self.report("-n", 0, self.write(capture))["pages"]
            self.assertEqual(column(pages, "address", "samples"),
                             [(hex(BASE + n * 4096), batch + extra * (n == 0)) for n in range(6)])
            capture.sample(addr=BASE, period=1, time=1)

    def test_a_sample_that_would_wrap_a_total_is_damage(self):
        branches = BASIC | S.WEIGHT | S.BRANCH_STACK
        for period, weight, nr in ((1 << 64) - 1, 0, 0), (1 << 40, 1 << 24, 0), (1 << 62, 0, 4):
            with self.subTest(period=period, weight=weight, branches=nr):
                capture = Capture(Event(fields=branches))
                sound = dict(time=1, period=100, weight=3, branch_stack=[0])
                capture.sample(**sound)
                capture.sample(time=1, period=period, weight=weight,
                               branch_stack=[nr] + [1, 2, 0] * nr)
                capture.sample(**sound)
                report = self.report(self.write(capture), status=1)
                self.assertHas(report["events"][0], samples=2, period=200, total_latency=600)
                self.assertEqual(report["branches"], [])
                self.assertRegex(self.errors, "damaged.*samples left out: 1")

    def test_latency_percentiles_by_level(self):
        capture = Capture(Event(fields=MEMORY))
        for n in range(1, 201):
            capture.sample(addr=8, time=n, weight=n, data_src=LOAD | RAM)
        capture.sample(addr=8, time=1, weight=50000, data_src=LOAD | L1)
        near, far = self.report(self.write(capture))["latency"]
        self.assertHas(far, level="RAM", samples=200, min=1, p50=100, p90=180, p99=198, max=200)
        self.assertHas(near, level="L1", max=50000)
        self.assertAlmostEqual(near["p50"], 50000, delta=50000 / 512)

        page = self.pebsdump("report", "--html")
        self.assertEqual(sum(map(int, re.findall(r"cycles: (\d+)<", page))), 201)
        self.assertGreater(page[page.index('id="heat-map"'):].count("h1v1h-1z"), 99)

    def test_sharing_needs_a_writer_and_another_thread_of_the_process(self):
        loads, stores = Event("loads", MEMORY), Event("stores", MEMORY)
        capture = Capture(loads, stores)
        for event, pid, tid, addr in [
            (loads, 1, 2, 0x1008), (loads, 1, 3, 0x1010), (stores, 1, 4, 0x1004),
            (loads, 1, 2, 0x2000), (loads, 1, 3, 0x2000),
            (stores, 1, 2, 0x3000), (loads, 1, 2, 0x3000), (loads, 1, 3, 0x3040),
            (stores, 1, 2, 0x4000), (loads, 9, 9, 0x4000),
        ]:
            capture.sample(event, pid=pid, tid=tid, addr=addr, time=1,
                           data_src=STORE if event is stores else LOAD | HITM)
        line, = self.report(self.write(capture))["shared_lines"]
        self.assertHas(line, address="0x1000", samples=3, writer=4, writer_byte=4, other=2,
                       other_byte=8, hitm=True)

    def test_folded_stacks(self):
        capture, at = self.loaded(Event(fields=BASIC | S.CALLCHAIN))
        for n in range(2):
            capture.sample(ip=at["inner"], time=1,
                           callchain=[3, CONTEXT_USER, at["inner"] + n, at["outer"] + 2])
        capture.sample(ip=at["outer"], time=1, callchain=[0])
        self.assertEqual(self.pebsdump("report", "--folded", self.write(capture)),
                         "app;outer 1000\napp;outer;inner 2000\n")
