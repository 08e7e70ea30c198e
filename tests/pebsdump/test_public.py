# SPDX-License-Identifier: GPL-2.0
"""Captures that other projects made on real machines, against what perf finds in them.

They are not part of this project. PEBS_PERF_DATA names a directory of them, which
has expected/NAME.tsv for each.
"""

import csv
import os
import re
from pathlib import Path

from harness import TOP, Case, column

FILES = Path(os.environ.get("PEBS_PERF_DATA", TOP.parent / "shared" / "perf-data"))


class Public(Case):
    def setUp(self):
        super().setUp()
        self.tables = sorted(FILES.glob("expected/*.tsv"))
        if not self.tables:
            self.skipTest("no public perf.data files; set PEBS_PERF_DATA")

    def test_samples_are_those_of_perf_script(self):
        for table in self.tables:
            with self.subTest(table.stem), table.open() as file:
                expected = list(csv.DictReader(file, delimiter="\t"))
                rows = self.dump(FILES / table.stem)
                self.assertEqual([{k: str(row[k]) for k in expected[0]} for row in rows], expected)
                self.assertEqual(self.dump("-", input=(FILES / table.stem).read_bytes()), rows)

    def test_every_command_takes_every_file(self):
        for table in self.tables:
            with self.subTest(table.stem):
                path, count = FILES / table.stem, len(table.read_text().splitlines()) - 1
                self.assertEqual(sum(column(self.check(path)["held"], "samples")), count)
                self.assertEqual(sum(column(self.report(path)["events"], "samples")), count)
                self.assertEqual(len(self.dump("--fields=all", path)), count)
                self.pebsdump("convert", "-o", "copy", path)
                fields = "--fields=event,time,tid,comm,ip,dso,addr,period,trace,callchain"
                self.assertEqual(self.dump(fields, "copy"), self.dump(fields, path))

    def test_data_source_in_words(self):
        self.assertHas(self.dump(FILES / "perf.data.weight_struct")[0], op="load",
                       level="fill buffer", snoop="none", tlb="hit", latency=225)

    def test_branch_stacks_are_those_of_perf_script(self):
        path = FILES / "perf.data.raw_callgraph_branch-3.4"
        theirs = re.findall(r"(0x[1-9a-f]\w*)/(0x\w+)/(.)/",
                            self.execute("perf", "script", "-f", "-i", path, "-F", "brstack"))
        self.assertEqual([(entry["from"], entry["to"], "M" if entry["mispredicted"] else "P")
                          for row in self.dump("-F", "branches", path)
                          for entry in row["branches"]], theirs)
        report = self.report("--top=0", path)
        self.assertEqual(sum(column(report["branches"], "taken")), len(theirs))
        self.assertEqual(sum(column(report["mispredicted_branches"], "mispredicted")),
                         sum(flag == "M" for _, _, flag in theirs))

    def test_tracepoint_fields(self):
        row = self.dump("--event=sched_switch", FILES / "tracepoints.data")[1]
        self.assertEqual(row["event"], "sched:sched_switch")
        self.assertEqual(set(row["trace"]), {"prev_comm", "prev_pid", "prev_prio", "prev_state",
                                             "next_comm", "next_pid", "next_prio"})
        self.assertIsInstance(row["trace"]["prev_comm"], str)

    def test_lost_samples_are_counted_by_event(self):
        held = self.check(FILES / "perf.data.lost_samples-4.4")["held"]
        self.assertEqual(column(held, "samples", "lost"), [(97, 1), (80, 0), (14, 1)])
