# SPDX-License-Identifier: GPL-2.0
"""Advice on loops, pages and nodes: it fires on the fault, and on neither its cure nor health."""

import collections
import html
import random
import re
import struct
import time
from pathlib import Path

from harness import Case, Elf, column
from perfdata import BASIC, EXACT, MMAP_DATA, USER, S, Capture, Event
from stepping import GENERAL_REGISTERS, Trace, add_map
from test_culprits import BASE, HITM, L2, LOAD, RAM, REMOTE_RAM, STORE, TLB_HIT, TLB_MISS
from test_heap import HEADER

L1, REMOTE_CACHE = 0xa << 5, 0x402 << 5
LATENCY = {L1: 5, L2: 14, RAM: 200, REMOTE_RAM: 320, REMOTE_CACHE: 300}
FIELDS = BASIC | S.ADDR | S.WEIGHT | S.DATA_SRC
KINDS = "stride", "prefetch", "pool", "huge_pages", "numa"
MIB = 1 << 20


def ours(report):
    return [advice for advice in report["advice"] if advice["kind"] in KINDS]


def served(accesses):
    """From an L1 of 64 lines that starts empty. The neighbour of a line is prefetched to L2."""
    cache = collections.OrderedDict()
    for access in accesses:
        line = access.addr // 64
        yield access, L1 if line in cache else L2 if {line - 1, line + 1} & cache.keys() else RAM
        cache[line] = cache.pop(line, None)
        if len(cache) > 64:
            cache.popitem(last=False)


class Loops(Case):
    def run_loops(self, *compiler):
        self.write(HEADER, "perf.data.heap")
        self.env.update(LD_PRELOAD=str(Path(self.program).with_name("libpebs-heap.so")),
                        PEBS_HEAP_LOG=str(self.dir / "perf.data.heap"))
        self.trace = Trace(self, "loops.c", *compiler, "-no-pie")
        del self.env["LD_PRELOAD"]
        self.functions = {words[3]: (int(words[0], 16), int(words[1], 16)) for words in
                          map(str.split, Elf(self.dir / "program").tool("nm", "-S").splitlines())
                          if len(words) == 4}

    def advice(self, function, regs=True, only=LATENCY, misc=USER | EXACT, name="perf.data",
               other_cycles=0):
        """For a capture of each access that the function made, and a hit. Sets self.note."""
        capture = Capture(Event(fields=FIELDS | S.REGS_INTR * regs, regs=GENERAL_REGISTERS,
                                clock=1))
        pid, now = int((self.dir / "pid").read_text()), time.monotonic_ns()
        start, size = self.functions[function]
        for words in self.trace.maps:
            add_map(capture, words, pid=pid)
        accesses = [access for access in self.trace.accesses if 0 <= access.ip - start < size]
        self.assertGreater(len(accesses), 100, function)
        for access, level in [*served(accesses), (accesses[0]._replace(ip=1), L1)]:
            if level in only:
                capture.sample(misc=misc, ip=access.ip, addr=access.addr, pid=pid, time=now,
                               weight=LATENCY[level], data_src=LOAD | level,
                               regs_intr=[2, *access.regs])
        for _ in range(other_cycles // 1000):
            capture.sample(ip=1, pid=pid, time=now, weight=1000, regs_intr=[0])
        report = self.report(self.write(capture, name))
        self.note = report.get("advice_note", "")
        return ours(report)

    def assertAdvice(self, function, kind, text, **expected):
        with self.subTest(function):
            advice, = self.advice(function)
            self.assertHas(advice, kind=kind, symbol=function, **expected)
            self.assertRegex(advice["text"], text)
            self.assertGreater(advice["percent"], 50)
            self.assertRegex(advice["file"], "loops.c$")

    def assertSilent(self, *functions, **more):
        for function in functions:
            with self.subTest(function, **more):
                self.assertEqual(self.advice(function, **more), [])

    def check_loops(self):
        for function in "by_columns", "by_short_columns":
            self.assertAdvice(function, "stride", "^Interchange this", stride=1200, bytes_used=4,
                              data_symbol="table")
        self.assertAdvice("by_any_width", "stride", "^Interchange this")
        self.assertAdvice("one_column", "stride", "^Interchange or tile", stride=1200)
        self.assertAdvice("by_row_pointers", "stride", "^Interchange this.*another row")
        self.assertAdvice("transpose", "stride", "^Tile.* pad each row.* 1 of L1's", stride=4096)
        self.assertSilent("by_rows", "by_few_rows", "transpose_tiles", "one_member")

        self.assertAdvice("look_up", "prefetch", "over 0?.?9.. .iB.* an array that the loop reads",
                          data_symbol="values")
        self.assertAdvice("look_up_some", "prefetch", "The loop within")
        self.assertAdvice("scramble", "prefetch", "the loop's own counters")
        self.assertSilent("look_ahead", "look_up_few", "gather", "follow_values", "skip_keys")

        self.assertAdvice("walk_scattered", "pool", "link next between blocks of 16 bytes",
                          type="node", member="next", alloc_symbol="new_node", alloc_size=16)
        self.assertSilent("walk_pool", "walk_in_order", "walk_mixed", "walk_chains")

    def test_gcc(self):
        self.run_loops("gcc", "-O2", "-fno-tree-vectorize", "-fno-ipa-icf")
        self.check_loops()
        self.assertHas(self.advice("by_any_width")[0], stride=1200)

        # At a tenth of the cycles, a loop that misses is worth advice, and one that hits is not.
        self.assertEqual(len(self.advice("by_columns", other_cycles=4_000_000)), 1)
        self.assertSilent("by_short_columns", other_cycles=180_000)
        # Without registers, the misses must show the fault.
        self.assertEqual(column(self.advice("by_columns", regs=False), "kind"), ["stride"])
        self.assertSilent("by_few_rows", "transpose_tiles", regs=False)
        # An event for misses cannot tell a tiled loop from another, nor a list from a chain.
        self.assertSilent("transpose_tiles", "walk_chains", "walk_scattered", only=[RAM])
        self.assertIn("record latency --heap", self.note)
        # A sample that is not exact says nothing of its instruction.
        self.assertSilent("by_columns", "look_up", "walk_scattered", misc=USER)
        self.assertSilent("walk_scattered", name="unlogged.data")
        self.assertRegex(self.note, r"^A pointer chase in walk_scattered has \d+%.*record --heap")
        self.assertSilent("walk_pool", name="unlogged.data")
        self.assertEqual(self.note, "")

    def test_clang_which_unrolls(self):
        self.run_loops("clang", "-O2", "-fno-vectorize", "-fno-slp-vectorize")
        self.check_loops()


SOURCE = """long global[1 << 20], preset[1 << 19] = { 1 };
long load(long *p) { return *p; }
void fill(long *p) { *p = 1; }
int make(void) { return 1; }
"""
HEAP = 1 << 40


class Placed(Case):
    """Samples in one block from make(), which are made up whole."""

    def start(self, size=64 * MIB, fields=FIELDS, logged=True):
        if not hasattr(self, "elf"):
            self.elf = self.library("a.so", SOURCE, "-O2")
        self.at = {name: BASE + vaddr for name, vaddr in self.elf.symbols.items()}
        self.events = [Event(name, fields | S.ID, clock=1) for name in ("loads", "stores")]
        self.capture, self.size, self.rng = Capture(*self.events), size, random.Random(1)
        self.elf.load(self.capture, BASE)
        self.capture.mmap("//anon", HEAP, size, misc=USER | MMAP_DATA)
        records = (struct.pack("<HHIQQ", 2, 2, 0, 1, 0) +
                   struct.pack("<HHIQ", 1, 1, 0, self.at["make"] + 2) +
                   struct.pack("<HHIQQQ", 4, 3, 0, 2, HEAP, size))
        chunk = (struct.pack("<4sIIIQ", b"CHNK", 4096, 1, 1, 1) + records).ljust(4096, b"\0")
        self.write(struct.pack("<8sIIQ", b"PEBSHEAP", 1, 0, 8192).ljust(4096, b"\0") + chunk,
                   "perf.data.heap" if logged else "unused")
        if not logged:
            (self.dir / "perf.data.heap").unlink(missing_ok=True)

    def add(self, count, level, flags=TLB_HIT, part=(0, 1), start=HEAP, **more):
        for _ in range(count):
            addr = start + int(self.rng.uniform(*part) * self.size) // 8 * 8
            self.capture.sample(ip=self.at["load"], addr=addr, time=9, weight=LATENCY[level],
                                data_src=LOAD | level | flags, **more)

    def advice(self):
        report = self.report(self.write(self.capture))
        self.note = report.get("advice_note", "")
        return ours(report)


class HugePages(Placed):
    def walk(self, misses=300, **more):
        self.add(misses, RAM, TLB_MISS, **more)
        self.add(400 - misses, RAM, **more)
        return self.advice()

    def test_a_large_block_or_variable(self):
        self.start()
        advice, = self.walk()
        self.assertHas(advice, kind="huge_pages", percent=75, tlb_miss_percent=75, size=64 * MIB,
                       alloc_symbol="make", alloc_line=4, symbol="load", line=2)
        self.assertIn("64 MiB, which is 16384 small pages or 32 huge ones", advice["text"])
        self.start(8 * MIB)
        advice, = self.walk(start=self.at["global"])
        self.assertHas(advice, kind="huge_pages", data_symbol="global", size=8 * MIB)

    def test_loads_that_go_in_order_dilute_the_share_but_not_the_rate(self):
        self.start()
        self.walk()
        for share in 37.5, 25, 18.75, None:
            for _ in range(400 if share else 800):
                self.capture.sample(ip=self.at["fill"], addr=HEAP, time=9, weight=LATENCY[RAM],
                                    data_src=LOAD | RAM | TLB_HIT)
            self.assertEqual(column(self.advice(), "percent", "tlb_miss_percent"),
                             [(share, 75)] if share else [])

    def test_silence(self):
        self.start()
        self.assertEqual(self.walk(misses=0), [])
        self.start()
        self.add(4000, L1)
        self.assertEqual(self.walk(misses=300), [])
        self.start(4 * MIB)
        self.assertEqual((self.walk(start=self.at["preset"]), self.note), ([], ""))
        self.start(logged=False)
        self.capture.mmap("/var/db", 2 * HEAP, self.size, misc=USER | MMAP_DATA)
        self.assertEqual((self.walk(start=2 * HEAP), self.note), ([], ""))
        self.start(MIB)
        self.assertEqual((self.walk(), self.note), ([], ""))
        self.start(fields=FIELDS | S.DATA_PAGE_SIZE)
        self.assertEqual((self.walk(data_page_size=2 * MIB), self.note), ([], ""))

    def test_what_would_settle_a_doubt(self):
        self.start(logged=False)
        self.assertEqual(self.walk(), [])
        self.assertRegex(self.note, "TLB in load has 75% .*record --heap")
        self.start(8192 * MIB)
        self.assertEqual(self.walk(), [])
        self.assertIn("--data-page-size", self.note)
        self.start(8192 * MIB, FIELDS | S.DATA_PAGE_SIZE)
        self.assertEqual(column(self.walk(data_page_size=4096), "kind"), ["huge_pages"])


class Numa(Placed):
    def test_who_touched_it_first_and_who_uses_it(self):
        self.start()
        self.add(200, RAM, part=(0, 0.5), tid=2)
        self.add(125, REMOTE_RAM, part=(0.5, 1), tid=3)
        advice, = self.advice()
        self.assertHas(advice, kind="numa", percent=50, tid=3, alloc_symbol="make", first_tid=None)
        self.assertRegex(advice["text"], "^Let each thread be the first.*record sharing")
        self.capture.sample(self.events[1], ip=self.at["fill"], addr=self.at["global"], time=1,
                            data_src=STORE)
        self.assertRegex(self.advice()[0]["text"], r"first\. No store to it was sampled\.$")
        for tid, when in (3, 7), (1, 5):
            self.capture.sample(self.events[1], ip=self.at["fill"], addr=HEAP, tid=tid, time=when,
                                data_src=STORE)
        advice, = self.advice()
        self.assertHas(advice, tid=3, first_tid=1)
        self.assertRegex(advice["text"], r"by thread 1, in fill \(a.so.c:3\)\.$")

    def test_data_that_both_nodes_use_has_no_right_first_touch(self):
        self.start(logged=False)
        self.add(200, RAM, tid=2)
        self.add(200, REMOTE_RAM, tid=3)
        self.assertHas(self.advice()[0], mapping="[anon]")
        self.assertRegex(self.advice()[0]["text"], "^Run the threads .* on one node")

    def test_silence(self):
        for levels in [RAM], [RAM, REMOTE_RAM], [REMOTE_CACHE]:
            self.start()
            for tid in 2, 3:
                for level in levels:
                    self.add(200, level, TLB_HIT | HITM * (level == REMOTE_CACHE), tid=tid)
            self.assertEqual(self.advice(), [], levels)


class Model(Placed):
    def test_text_json_and_page_agree_and_the_largest_share_leads(self):
        self.start()
        self.add(300, RAM, TLB_MISS, part=(0, 0.5), tid=2)
        self.add(100, REMOTE_RAM, part=(0.5, 1), tid=3)
        advice = self.advice()
        self.assertEqual(column(advice, "kind", "percent"),
                         [("huge_pages", 65.22), ("numa", 34.78)])
        text = " ".join(self.pebsdump("report").split())
        page = html.unescape(re.sub("<.*?>", "", self.pebsdump("report", "--html")))
        self.assertRegex(text, r"^Advice 1 \(huge_pages\): 65% of the sampled cycles Change Put")
        for shown in text, page:
            self.assertRegex(shown, r"(?s)Advice 1 \(huge_pages\): 65%.*Advice 2 \(numa\): 35%")
            self.assertIn("allocated in make (a.so.c:4)", shown)
            for sentence in re.split(r"(?<=\.) ", " ".join(column(advice, "text"))):
                self.assertIn(sentence, shown)

    def test_a_small_share_or_a_few_samples_get_none(self):
        self.start()
        self.add(19, REMOTE_RAM, TLB_MISS)
        self.assertEqual(self.advice(), [])
        self.add(11, REMOTE_RAM, TLB_MISS)
        self.assertEqual(column(self.advice(), "kind"), ["numa", "huge_pages"])
        self.size = 8 * MIB
        self.add(1000, RAM, start=self.at["global"])
        self.assertEqual(self.advice(), [])

    def test_a_share_stays_within_a_total_that_damage_would_wrap(self):
        self.start()
        self.add(100, REMOTE_RAM, period=1 << 40)
        self.capture.sample(ip=1, time=9, weight=1,
                            period=(1 << 64) + 1 - (100 * LATENCY[REMOTE_RAM] << 40))
        report = self.report(self.write(self.capture), status=1)
        self.assertEqual(column(report["advice"], "percent"), [100])

    def test_late_samples_count_when_there_are_too_many_to_keep(self):
        self.start(fields=FIELDS | S.DATA_PAGE_SIZE)
        self.add(5000, L1, TLB_MISS, data_page_size=4096)
        self.assertEqual(column(self.advice(), "kind"), ["huge_pages"])
        self.add(5000, RAM, TLB_MISS, data_page_size=2 * MIB)
        self.assertEqual(self.advice(), [])
