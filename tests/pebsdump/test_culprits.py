# SPDX-License-Identifier: GPL-2.0
"""Ranking by latency, levels, tasks, sharing and diff, against sums worked out here."""

import html
import json
import random
from collections import Counter

from harness import Case, column
from perfdata import BASIC, S, Capture, Event

BASE = 1 << 32
LOAD, STORE, LOCKED, HITM = 2, 4, 2 << 24, 0x10 << 19
L2, RAM, REMOTE_RAM = 0x22 << 5, 0x82 << 5, 0x102 << 5
TLB_HIT, TLB_MISS = 0x1a << 26, 0x14 << 26
MEMORY = BASIC | S.ADDR | S.DATA_SRC | S.WEIGHT | S.ID | S.PHYS_ADDR
SOURCE = """struct conn { long rx, tx; } conn __attribute__((aligned(64)));
long small[512] __attribute__((aligned(4096))), big[512] __attribute__((aligned(4096)));
static inline void bump(volatile long *p) { ++*p; }
void cheap(void) { bump(&conn.rx); }
void costly(void) { bump(&conn.tx); }
"""


class Loaded(Case):
    def start(self, name="a.so", source=SOURCE, event="loads"):
        elf = self.library(name, source, "-O2", "-Wl,-Bsymbolic")
        self.capture = Capture(Event(event, MEMORY))
        self.capture.comm("app")
        elf.load(self.capture, BASE)
        self.at = {name: BASE + vaddr for name, vaddr in elf.symbols.items()}

    def add(self, count, function, variable, weight, level, **more):
        for _ in range(count):
            self.capture.sample(ip=self.at[function], addr=self.at[variable], weight=weight,
                                data_src=LOAD | level, time=1, **more)


class Ranking(Loaded):
    def test_the_costliest_data_leads_whatever_it_is(self):
        self.start(source=SOURCE + "struct conn spare;")
        self.add(10, "cheap", "conn", 10, L2)
        self.add(10, "cheap", "spare", 20, L2)
        report = self.report(self.write(self.capture))
        self.assertEqual(column(report["types"], "type", "size", "samples", "latency_percent"),
                         [("conn", 16, 20, 100)])
        self.assertIn("of the type conn, with 100% of the sampled cycles", report["data_note"])
        self.add(6, "costly", "big", 200, RAM)
        self.assertRegex(self.pebsdump("report", self.write(self.capture)),
                         "^The costliest data is the variable big, with 80% ")
        self.assertRegex(self.pebsdump("report", "--html"), "data</h2>\n.*>big</a> takes 80%")

    def test_tlb_misses_are_a_share_of_each_rows_events(self):
        self.start()
        self.add(30, "cheap", "small", 14, L2 | TLB_HIT)
        self.assertNotIn("TLB", self.pebsdump("report", self.write(self.capture)))
        self.add(4, "costly", "conn", 200, RAM | TLB_MISS, period=3000)
        self.add(4, "costly", "conn", 200, RAM | TLB_HIT)
        report = self.report(self.write(self.capture))
        for table in "functions", "lines", "types", "members", "objects", "pages", "cache_lines":
            self.assertEqual(column(report[table], "tlb_miss_percent"), [75, 0], table)
        self.assertHas(report["events"][0], tlb_miss_percent=26.09)

    def test_tlb_misses_of_many_lines_and_their_pages(self):
        """The first miss comes late, and the table of lines grows before and after it."""
        capture, events, misses = Capture(Event(fields=MEMORY)), Counter(), Counter()
        rng = random.Random(1)
        for n in range(3000):
            addr, period = BASE + rng.randrange(5000) * 64, rng.randrange(1, 99)
            is_miss = n > 300 and rng.random() < 0.4
            capture.sample(addr=addr, period=period, time=1,
                           data_src=LOAD | RAM | (TLB_MISS if is_miss else TLB_HIT))
            for block in ("cache_lines", addr), ("pages", addr & -4096):
                events[block] += period
                misses[block] += period * is_miss
        report = self.report("-n0", self.write(capture))
        shares = {(table, int(row["address"], 16)): row["tlb_miss_percent"]
                  for table in ("cache_lines", "pages") for row in report[table]}
        self.assertEqual(shares, {block: int(10000 * misses[block] / events[block] + 0.5) / 100
                                  for block in events})

    def test_total_latency_comes_before_events(self):
        self.start()
        self.add(30, "cheap", "small", 14, L2)
        self.add(6, "costly", "big", 200, RAM)
        self.add(2, "costly", "big", 400, REMOTE_RAM, period=2000)
        self.write(self.capture)
        for options, order in ([], [2800000, 420000]), (["--sort=events"], [420000, 2800000]):
            report, first = self.report(*options), self.report("-n", 1, *options)
            for table in "functions", "objects", "pages", "cache_lines":
                self.assertEqual(column(report[table], "total_latency"), order)
                self.assertEqual(first[table], report[table][:1])
        for table in "functions", "objects":
            row = self.report()[table][0]
            self.assertHas(row, latency_percent=86.96, percent=25)
            self.assertEqual(column(row["levels"], "level", "samples", "percent", "total_latency"),
                             [("RAM", 6, 60, 1200000), ("remote RAM", 2, 40, 1600000)])
        for style in [], ["--html"]:
            self.assertIn("RAM 60%, remote RAM 40%", self.pebsdump("report", *style))

    def test_processes_and_threads(self):
        self.start()
        self.capture.fork(1, 2)
        self.capture.comm("worker", 1, 2)
        self.capture.comm("other", 7)
        for count, pid, tid in (2, 1, 1), (3, 1, 2), (4, 7, 7):
            self.add(count, "cheap", "small", 5, L2, pid=pid, tid=tid)
        report = self.report(self.write(self.capture))
        self.assertEqual(column(report["processes"], "pid", "comm", "samples"),
                         [(1, "app", 5), (7, "other", 4)])
        self.assertEqual(column(report["threads"], "tid", "pid", "comm", "samples"),
                         [(7, 7, "other", 4), (2, 1, "worker", 3), (1, 1, "app", 2)])


class Filters(Loaded):
    def test_by_name(self):
        self.start()
        self.add(1, "cheap", "small", 14, L2)
        self.add(2, "costly", "small", 200, RAM)
        self.add(4, "costly", "conn", 14, L2)
        self.at["nowhere"] = 4096
        self.add(8, "nowhere", "conn", 200, RAM)
        self.write(self.capture)
        for options, count in [
            ("--function=costly", 6), ("--function=cost", 0), ("--function=c*", 7),
            ("--function=", 8), ("--function=cheap --function=", 9), ("--dso=a.so", 7),
            (f"--dso={self.dir}/a.so", 7), ("--dso=.so", 0), ("--data-type=conn", 12),
            ("--data-type=conn --function=costly", 4), ("--where=level=RAM", 10),
            ("--where=member=", 3), ("--where=latency=10-20", 5), ("--where=comm=app", 15),
            ("--where=exact=true", 15), ("--line=a.so.c:3", 7), ("--line=a.so.c:4-9", 0),
        ]:
            report = self.report(*options.split())
            self.assertEqual(sum(column(report["events"], "samples")), count, options)
            self.assertEqual(len(self.dump("-F", "ip", *options.split())), count, options)
        diff = json.loads(self.pebsdump("diff", "--json", "--function=costly", *["perf.data"] * 2))
        self.assertHas(diff["events"][0], old_samples=6, new_samples=6)
        for option, cause in [("--where=level", "FIELD=VALUE"), ("--where=lev=1", "no field"),
                              ("--where=regs=1", "single value"), ("--where=cpu=x", "number"),
                              ("--line=a.c", "FILE:LINE"), ("--line=:3", "FILE:LINE")]:
            self.refused(cause, "report", option)


class Sharing(Loaded):
    def lines(self, *uses):
        """Each use is a thread, a byte, an operation and the times of its samples."""
        capture = Capture(Event(fields=MEMORY))
        for tid, byte, op, times, *more in uses:
            for time in times:
                capture.sample(**{"tid": tid, "addr": 4096 + byte, "data_src": op, "time": time,
                                  **dict(*more)})
        return self.report(self.write(capture))["shared_lines"]

    def kinds(self, *uses):
        return column(self.lines(*uses), "kind")

    def test_kinds(self):
        busy = range(1, 40)
        self.assertEqual(self.kinds((2, 0, STORE, busy), (3, 8, LOAD, busy)), ["false"])
        self.assertEqual(self.kinds((2, 0, STORE, busy), (3, 0, LOAD, busy)), ["true"])
        self.assertEqual(self.kinds((2, 0, LOAD | LOCKED, busy), (3, 8, LOAD, busy)), ["false"])
        # A lock and its data; then two counters that a third thread seldom reads.
        self.assertEqual(self.kinds(*[(tid, byte, STORE, busy) for tid in (2, 3)
                                      for byte in (0, 8, 16)]), ["true"])
        self.assertEqual(self.kinds((2, 0, STORE, busy), (3, 8, STORE, busy), (4, 0, LOAD, [5]),
                                    (4, 8, LOAD, [6])), ["false"])

    def test_an_access_has_a_size(self):
        self.start(source="""long pair[8] __attribute__((aligned(64)));
        asm(".globl wide, narrow\\n.type wide, @function\\nwide: movups %xmm0, (%rdi)\\n"
            "ret\\n.size wide, .-wide\\n.type narrow, @function\\nnarrow: mov (%rdi), %rax\\n"
            "ret\\n.size narrow, .-narrow");""".replace("\n        ", "\n"))
        head = self.capture.frames
        for byte, kind in (8, "true"), (15, "true"), (16, "false"):
            self.capture.frames = head[:]
            for tid, function, at, op in (2, "wide", 0, STORE), (3, "narrow", byte, LOAD):
                self.capture.fork(1, tid)
                self.capture.sample(tid=tid, ip=self.at[function], addr=self.at["pair"] + at,
                                    data_src=op, time=1)
            line, = self.report(self.write(self.capture))["shared_lines"]
            self.assertEqual((line["kind"], column(line["accesses"], "size")), (kind, [16, 8]))

    def test_lines_rank_by_evidence_that_they_move(self):
        def pair(line, count, cpu, op=LOAD):
            return [(2, line, STORE, range(1, count)),
                    (3, line + 8, op, range(1, count), {"cpu": cpu})]

        lines = self.lines(*pair(0, 900, 0), *pair(64, 300, 1), *pair(128, 10, 1, LOAD | HITM),
                           *pair(192, 30, 1), (4, 192 + 16, LOAD | HITM, [5], {"cpu": 2}))
        self.assertEqual(column(lines, "address", "sharing", "threads", "hitm_samples"),
                         [("0x1080", "false sharing", 2, 9), ("0x10c0", "false sharing", 3, 1),
                          ("0x1040", "false sharing", 2, None), ("0x1000", "on one CPU", 2, None)])
        self.assertRegex(self.pebsdump("report", "--html"), "(?s)Worst false sharing.{99,199}x1080")
        self.lines(*pair(0, 900, 0))
        self.assertNotIn("false sharing</h2>", self.pebsdump("report", "--html"))

    def test_top_bounds_the_accesses_but_keeps_the_two_that_are_named(self):
        readers = [(tid, 8, LOAD, range(1, 30 + tid)) for tid in range(3, 100)]
        line, = self.lines((2, 0, STORE, [1, 200]), *readers)
        self.assertHas(line, threads=98, writer=2, folded_accesses=88)
        line, = self.report("-n", 3)["shared_lines"]
        self.assertEqual(column(line["accesses"], "tid", "role"),
                         [(2, "writer"), (98, None), (99, "other")])
        self.assertLess(len(self.pebsdump("report", "-n", 3).splitlines()), 60)

    def test_threads_must_overlap_in_time(self):
        self.assertEqual(self.kinds((2, 0, STORE, [1, 9]), (3, 8, STORE, [10, 20])), [])
        self.assertEqual(self.kinds((2, 0, STORE, [1, 9]), (2, 0, LOAD, [10, 30]),
                                    (3, 8, LOAD, [10, 20])), [])
        self.assertEqual(self.kinds((2, 0, STORE, [1, 11]), (3, 8, LOAD, [10, 20])), ["false"])

    def test_processes_meet_at_physical_addresses(self):
        writer = 2, 0, STORE, [1, 9], {"pid": 2, "phys_addr": 0x7000}
        line, = self.lines(writer, (2, 0, LOAD, [3], {"pid": 2}),
                           (3, 8, LOAD, [5], {"pid": 3, "addr": 0x9008, "phys_addr": 0x7008}))
        self.assertHas(line, pid=2, address="0x1000", phys_addr="0x7000", other=3, samples=4)
        self.assertEqual(self.lines(writer, (3, 8, LOAD, [5], {"pid": 3, "phys_addr": 0x8008})), [])

    def test_a_shared_line_is_found_among_many_private_ones(self):
        capture = Capture(Event(fields=MEMORY))
        for n in range(150000):
            shared = n % 1000 < 2
            capture.sample(tid=2 + n % 2, time=1 + n, data_src=STORE,
                           addr=4096 + n % 2 * 8 if shared else BASE + 64 * n)
        line, = self.report(self.write(capture))["shared_lines"]
        self.assertHas(line, address="0x1000", samples=300)

    def test_accesses_name_members_and_inlined_callers(self):
        self.start()
        for tid, function, byte in (2, "cheap", 0), (3, "costly", 8), (4, "costly", 8):
            self.capture.fork(1, tid)
            for op in (LOAD, STORE, STORE)[:5 - tid]:
                self.capture.sample(tid=tid, ip=self.at[function], addr=self.at["conn"] + byte,
                                    data_src=op, time=1)
        line, = self.report(self.write(self.capture))["shared_lines"]
        self.assertEqual(column(line["accesses"], "tid", "member", "op", "samples", "symbol"),
                         [(2, "rx", "load", 1, "cheap"), (2, "rx", "store", 2, "cheap"),
                          (3, "tx", "load", 1, "costly"), (3, "tx", "store", 1, "costly"),
                          (4, "tx", "load", 1, "costly")])
        self.assertEqual(column(line["accesses"][2]["frames"], "symbol", "line"),
                         [("bump", 3), ("costly", 5)])
        self.assertIn("bump (a.so.c:3) < costly (a.so.c:5)", self.pebsdump("report"))
        self.assertIn("(a.so.c:3) < costly", html.unescape(self.pebsdump("report", "--html")))


class Diff(Loaded):
    def pair(self, event="loads"):
        self.start()
        self.add(100, "cheap", "small", 14, L2)
        self.add(100, "costly", "conn", 200, RAM)
        self.write(self.capture, "old")
        self.start("b.so", "int pad[9999] = { 1 }; int more(void) { return 1; }\n" + SOURCE, event)
        self.add(108, "cheap", "small", 14, L2)
        self.add(50, "costly", "conn", 14, L2, period=2000)
        self.add(20, "more", "small", 14, L2)

    def diff(self, *options):
        self.write(self.capture, "new")
        return json.loads(self.pebsdump("diff", "--json", *options, "old", "new"))

    def test_changes_are_absolute_and_noise_is_marked(self):
        self.pair("loads,period=2000")
        diff = self.diff()
        self.assertEqual(
            column(diff["functions"], "symbol", "total_latency_change", "period_change",
                   "within_noise"),
            [("costly", -18600000, 0, False), ("more", 280000, 20000, False),
             ("cheap", 112000, 8000, True)])
        self.assertHas(diff["members"][0], type="conn", member="rx", old_total_latency=20000000,
                       new_total_latency=1400000)
        self.assertHas(diff["events"][0], old_period=200000, new_period=228000)
        self.assertEqual(column(self.diff("--sort=events")["functions"], "symbol", "within_noise"),
                         [("more", False), ("cheap", True), ("costly", True)])
        self.assertRegex(self.pebsdump("diff", "old", "new"),
                         "-18600000 +-93.00% .* better +costly")

    def test_what_one_side_lacks_is_no_gain(self):
        self.pair()
        self.execute("strip", "--strip-debug", "b.so")
        self.assertEqual(self.diff()["members"], [])
        self.assertIn("only old has types", self.errors)

    def test_misuse(self):
        self.pair("stores")
        self.capture.events[0].config += 1
        self.write(self.capture, "new")
        self.pebsdump("diff", "old", "new", status=2)
        self.assertIn("no sampled event in common", self.errors)
        self.refused("two captures", "diff", "old")
        self.refused("absent", "diff", "absent", "old")
        self.refused("is the input", "diff", "-o", "old", "old", "new")
