# SPDX-License-Identifier: GPL-2.0
"""The forms that perf.data takes, the order of samples, and damage."""

import random
import select
import signal
import struct
import subprocess

from harness import Case, cases, column, memory_is_measurable
from perfdata import BASIC, CONTEXT_USER, S, Capture, Event


def numbered(count, *events, **more):
    capture = Capture(*events, **more)
    capture.comm("app")
    for n in range(1, count + 1):
        capture.sample(capture.events[n % len(capture.events)], ip=n, time=n, cpu=n % 3)
    return capture


def ips(rows):
    return [int(row["ip"], 16) for row in rows]


class Forms(Case):
    def two_events(self, **more):
        capture = numbered(50, Event("a", BASIC | S.ID), Event("b", BASIC | S.ID), **more)
        capture.comm("too late", time=51)
        return capture

    def assertRead(self, *arguments, **more):
        rows = self.dump(*arguments, **more)
        self.assertEqual(column(rows, "time", "cpu", "event", "comm", "period"),
                         [(n, n % 3, "ab"[n % 2], "app", 1000) for n in range(1, 51)])

    def test_perf_agrees_with_the_generator(self):
        for order in "<>":
            self.write(self.two_events(order=order))
            lines = self.execute("perf", "script", "-F", "ip").split()
            self.assertEqual([int(line, 16) for line in lines], list(range(1, 51)))

    def test_file_and_pipe_in_both_byte_orders(self):
        for order in "<>":
            capture = self.two_events(order=order)
            self.assertRead(self.write(capture))
            self.assertRead("-", input=capture.pipe())
            self.assertRead("-", input=capture.file())

    def test_attr_sizes(self):
        for size in 64, 72, 96, 136, 512:
            self.assertRead(self.write(self.two_events(attr_size=size)))

    def test_zstd(self):
        for kind in 81, 83:
            capture = self.two_events()
            capture.compress(kind, piece=37)
            self.assertRead(self.write(capture))
            self.assertRead("-", input=capture.pipe())

    def test_directory(self):
        capture = self.two_events()
        samples, capture.frames = capture.frames[1:], capture.frames[:1]
        features = capture.features()
        capture.features = lambda: {**features, 24: capture.words([1])}
        self.write(capture, "perf.data/data")
        self.refused("data.0 and so on, which are missing", "check")
        for part in range(3):
            end_round = capture.encode(68, b"")
            self.write(end_round.join(samples[part::3]), f"perf.data/data.{part}")
        self.assertRead()

    def test_aux_data_is_skipped(self):
        capture = self.two_events()
        decoy = capture.frames[1] * 9000
        header = capture.encode(71, capture.words([len(decoy), 0, 0, 0, 0]))
        capture.frames.insert(9, header + decoy)
        self.assertRead("-", input=capture.pipe())

    def test_every_sample_field(self):
        for order in "<>":
            event = Event(fields=S(2**25 - 1) & ~S.WEIGHT & ~S.AUX, read_format=13, regs=0x101)
            capture = Capture(event, Event("member", BASIC | S.IDENTIFIER), order=order)
            capture.sample(ip=1, time=2, addr=3, read=[2, 0, 40, 100, 41, 101], raw=b"four",
                           callchain=[3, CONTEXT_USER, 5, 6], regs_user=[0], stack_user=[8, 0, 8],
                           branch_stack=[1, 7, 8, 1 if order == "<" else 1 << 63],
                           weight_struct=11 << 48 | 10 << 32 | 9, data_src=0x10268100142,
                           regs_intr=[6, 12, 13, 1, 2, 1, 1, 0, 0, 0], phys_addr=14,
                           data_page_size=4096, code_page_size=1 << 21)
            row, = self.dump("-F", "all", self.write(capture))
            self.assertHas(row, addr="0x3", latency=9, instruction_latency=10, retire_latency=11,
                           level="L1", regs={"ax": "0xc", "ip": "0xd"}, user_regs=None,
                           callchain=[{"ip": "0x5"}, {"ip": "0x6"}], phys_addr="0xe",
                           branches=[{"from": "0x7", "to": "0x8", "mispredicted": True}],
                           counts=[{"event": "loads", "value": 40},
                                   {"event": "member", "value": 41}],
                           data_page_size=4096, code_page_size=1 << 21, verdict=None)

    def test_a_pipe_is_printed_as_it_arrives(self):
        capture = numbered(1)
        capture.end_round()
        with subprocess.Popen([self.program, "dump", "-F", "ip", "-"], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, bufsize=0) as child:
            child.stdin.write(capture.pipe())
            self.assertTrue(select.select([child.stdout], [], [], 30)[0])
            self.assertEqual(child.stdout.readline().strip(), b"0x1")

    def test_an_interrupt_lets_the_writer_finish(self):
        def heed_interrupts():
            signal.signal(signal.SIGINT, signal.SIG_DFL)

        data = numbered(9000).pipe()
        with subprocess.Popen([self.program, "check", "-"], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, bufsize=0,
                              preexec_fn=heed_interrupts) as child:
            child.stdin.write(data[:-48])
            child.send_signal(signal.SIGINT)
            self.assertIn(b"sound: 9000 samples", child.communicate(data[-48:])[0])

    def test_u1_an_empty_capture_says_why(self):
        for command in "dump", "check", "report":
            self.pebsdump(command, self.write(numbered(0)))
            self.assertIn("loads happened fewer than 1000 times", self.errors)
        capture = numbered(0)
        capture.lost_samples(5)
        self.pebsdump("dump", self.write(capture))
        self.assertIn("all 5 were lost", self.errors)
        self.refused("input is empty", "dump", self.write(b""))
        self.pebsdump("dump", "--raw=2", "--enabled=1")
        self.assertIn("buffer is empty", self.errors)


class Order(Case):
    def test_rings_are_merged_by_time(self):
        rng = random.Random(1)
        for _ in range(cases(5)):
            capture, rings, count = Capture(), [[] for _ in range(rng.randrange(1, 9))], 0
            for _ in range(rng.randrange(1, 9)):
                for ring in rings:
                    for _ in range(rng.randrange(300)):
                        count += 1
                        rng.choice(rings).append(count)
                    while ring:
                        capture.sample(ip=ring[0], time=ring.pop(0))
                capture.end_round()
            for time in sum(rings, []):
                capture.sample(ip=time, time=time)
            self.assertEqual(ips(self.dump("-F", "ip", self.write(capture))),
                             list(range(1, count + 1)))

    def test_more_than_memory_holds_is_still_in_order(self):
        capture = Capture(Event(fields=BASIC | S.RAW))
        for cpu in range(4):
            for n in range(4 - cpu, 24001, 4):
                capture.sample(ip=n, time=n, cpu=cpu, raw=bytes(4092))
        self.assertEqual(ips(self.dump("-F", "ip", self.write(capture))), list(range(1, 24001)))
        if memory_is_measurable():
            self.assertLess(self.peak_mb("dump"), 32)

    def test_l3_a_million_exited_threads_cost_bounded_memory(self):
        capture = numbered(0)
        for n in range(40):
            capture.mmap(f"/lib{n}", n << 20, 4096)
        start, frames = capture.pipe(), struct.Struct("<IHH4IQ2IQQ IHHQ2I3Q IHH4IQ2IQQ")
        with open(self.dir / "perf.data", "wb") as file:
            file.write(start)
            for tid in range(2, 1000002):
                pid, time = tid if tid % 8 == 0 else 1, 3 * tid
                file.write(frames.pack(7, 0, 56, pid, 1, tid, 1, time, pid, tid, time, 0,
                                       9, 2, 48, 1, pid, tid, time + 1, 0, 1,
                                       4, 0, 56, pid, 1, tid, 1, time, pid, tid, time + 2, 0))
                if tid % 1000 == 0:
                    file.write(capture.encode(68, b""))
        if memory_is_measurable():
            idle = self.peak_mb("dump", self.write(start, "none"))
            self.assertLess(self.peak_mb("dump") - idle, 10.5)
        self.assertHas(self.dump("--tid=1000000")[0], comm="app", dso="/lib0")


class Damage(Case):
    def damage(self, data, expected, offset, rule):
        self.assertEqual(ips(self.dump(self.write(data), status=1)), expected)
        problem, = self.check(status=1)["problems"]
        self.assertHas(problem, kind="damage", offset=offset)
        self.assertIn(rule, problem["reason"])
        return problem

    def test_cut_at_any_length(self):
        capture = numbered(6)
        data, start = capture.file(), len(capture.head(0)) + len(capture.frames[0])
        for size in range(0, len(data), 7):
            rows = self.dump(self.write(data[:size]),
                             status=2 if size < len(capture.head(0)) else 1)
            self.assertEqual(len(rows), min(max(size - start, 0) // 48, 6))
            self.assertTrue(self.errors)

    def test_killed_perf(self):
        capture = numbered(9)
        self.damage(capture.head(0) + capture.data(), list(range(1, 10)), 48, "perf was killed")

    def test_reading_goes_on_after_a_bad_header(self):
        for layout, rule in [((9, 2, 0), "smaller than its own header"),
                             ((9, 2, 16), "too short for the fields"),
                             ((9, 2, 96), "longer than the fields"),
                             ((9, 2, 60000), "ends in the middle"),
                             ((0xdead0000, 2, 48), "impossible type")]:
            capture = numbered(9)
            capture.frames[4] = struct.pack("<IHH", *layout) + capture.frames[4][8:]
            offset = len(capture.head(0) + b"".join(capture.frames[:4]))
            problem = self.damage(capture, [1, 2, 3, 5, 6, 7, 8, 9], offset, rule)
            self.assertEqual(problem["bytes"], capture.frames[4][:32].hex())

    def test_length_inside_a_sample(self):
        capture = Capture(Event(fields=BASIC | S.CALLCHAIN))
        capture.sample(ip=1, time=1, callchain=[1 << 61, 5])
        capture.sample(ip=2, time=2, callchain=[0])
        self.damage(capture, [2], len(capture.head(0)), "shorter than the lengths")

    def test_limits_are_refused_at_once(self):
        for at, value, message in [(32, 1 << 50, "limit"), (16, 8, "cannot be 8"),
                                   (24, 1 << 63, "outside")]:
            data = bytearray(numbered(1).file())
            struct.pack_into("<Q", data, at, value)
            self.refused(message, "dump", self.write(data))

    def test_other_files_get_advice(self):
        self.refused("--raw=FORMAT", "dump", self.write(bytes(200)))
        self.refused("gzip -dc", "dump", self.write(b"\x1f\x8b" + bytes(200)))
        self.refused("leave out --raw", "dump", "--raw=2", "--enabled=1", self.write(numbered(1)))
        self.refused("No such file", "check", "absent")

    def test_random_damage_loses_only_what_is_near_it(self):
        rng = random.Random(1)
        for _ in range(cases(30)):
            capture = numbered(100)
            victim = rng.randrange(5, 90)
            capture.frames[victim] = rng.randbytes(rng.randrange(8, 200))
            found = ips(self.dump(self.write(capture), status=1))
            self.assertEqual(found, [n for n in range(1, 101) if n != victim])
