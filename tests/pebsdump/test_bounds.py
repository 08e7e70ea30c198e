# SPDX-License-Identifier: GPL-2.0
"""Address spaces against a plain model, and report's limits. The benchmark has the large sizes."""

import random
import resource
from array import array

import perfdata
from harness import Case, cases, column, memory_is_measurable
from perfdata import BASIC, S, Capture, Event

DATA = perfdata.USER | perfdata.MMAP_DATA


class Bounds(Case):
    def test_mappings_forks_and_execs_against_a_model(self):
        for seed in range(cases(3)):
            rng, capture = random.Random(seed), Capture(Event(fields=BASIC | S.ADDR))
            spaces, expected = {1: {}}, []
            capture.comm("init")
            for time in range(1, 3000):
                pid, page, choice = rng.choice(list(spaces)), rng.randrange(1, 200), rng.random()
                if choice < 0.01:
                    capture.fork(time + 1, parent=pid, time=time)
                    spaces[time + 1] = dict(spaces[pid])
                elif choice < 0.013:
                    capture.comm("new", pid, time=time, misc=perfdata.COMM_EXEC)
                    spaces[pid] = {}
                elif choice < 0.5:
                    size = rng.choice([1, 1, 2, 5, 40])
                    capture.mmap(f"/f{time}", page << 12, size << 12, pid=pid, time=time, misc=DATA)
                    spaces[pid].update(dict.fromkeys(range(page, page + size), f"/f{time}"))
                else:
                    capture.sample(addr=page << 12 | rng.randrange(4096), pid=pid, time=time)
                    expected.append(spaces[pid].get(page))
            self.assertEqual(column(self.dump(self.write(capture)), "mapping"), expected, seed)

    def test_children_share_their_parents_mappings(self):
        capture = Capture(Event(fields=BASIC | S.ADDR))
        for n in range(5000, 0, -1):
            capture.mmap("//anon", n << 13, 4096, misc=DATA)
        for pid in range(2, 5000):
            capture.fork(pid)
        capture.sample(addr=1 << 13, pid=4999, time=1)
        self.assertEqual(column(self.dump(self.write(capture)), "mapping"), ["[anon]"])
        if memory_is_measurable():
            self.assertLess(self.peak_mb("dump"), 20)

    def test_a_small_report_fits_in_64_mb_of_address_space(self):
        events = [Event(f"e{n}", BASIC | S.ID | S.ADDR | S.WEIGHT) for n in range(1000)]
        capture = Capture(*events)
        for event in events:
            capture.sample(event, ip=1, addr=4096, weight=5, time=1)

        def limit():
            if memory_is_measurable():
                resource.setrlimit(resource.RLIMIT_AS, (64_000_000, 64_000_000))

        self.assertEqual(len(self.report(self.write(capture), preexec_fn=limit)["latency"]), 1000)

    def test_a_full_table_keeps_what_is_hot_and_says_so(self):
        """Each sample has a new page and instruction, but for one that turns hot late."""
        capture, count = Capture(Event(fields=S.IP | S.ADDR)), 700_000
        words = array("Q", [9 | perfdata.USER << 32 | 24 << 48, 0, 0]) * count
        words[1::3] = words[2::3] = array("Q", range(8192, count + 2 << 12, 4096))
        capture.frames.append(words.tobytes())
        for _ in range(50):
            capture.sample(ip=4096, addr=4096)
        report = self.report(self.write(capture))
        self.assertHas(report["events"][0], samples=count + 50)
        for table in "functions", "pages", "cache_lines":
            self.assertHas(report[table][0], address="0x1000", samples=50)
        self.assertIn("approximate", report["cache_lines_note"])
        self.assertIn("approximate", report["functions_note"])
