# SPDX-License-Identifier: GPL-2.0
"""What report and diff may claim when samples or names are missing, or few."""

import json
import re

from harness import column
from perfdata import COMM_EXEC, Event
from test_culprits import L2, MEMORY, RAM, SOURCE, Loaded


class Pair(Loaded):
    def run_of(self, name, cheap=580, costly=420, lost=0, source=SOURCE, weight=200):
        self.start(f"{name}.so", source)
        self.add(cheap, "cheap", "small", 14, L2)
        self.add(costly, "costly", "conn", weight, RAM)
        if lost:
            self.capture.sideband(2, self.capture.words([100, lost]), time=2)
        return self.write(self.capture, name)

    def diff(self, *options, **more):
        return json.loads(self.pebsdump("diff", "--json", *options, "old", "new", **more))

    def lead(self, *arguments, **more):
        page = self.pebsdump(*arguments, "--html", **more)
        return re.sub("<.*?>", "", page[page.index('<div id="lead"'):page.index('<div id="still"')])

    def assertIncomparable(self, cause, status=0):
        diff = self.diff(status=status)
        self.assertIs(diff["comparable"], False)
        self.assertLessEqual({row["verdict"] for key in ("events", "functions", "members")
                              for row in diff[key]}, {"noise", "unknown: loss"})
        text = self.pebsdump("diff", "old", "new", status=status)
        self.assertRegex(text, f"^The captures cannot be compared.*{cause}")
        lead = self.lead("diff", "old", "new", status=status)
        self.assertRegex(lead, f"(?s)cannot be compared.*{cause}")
        self.assertNotRegex(lead, "fell|improved")
        self.pebsdump("diff", "--fail-above=5%", "-o", "kept", "old", "new", status=2)
        self.assertEqual((self.dir / "kept").read_text(), text)


class Losses(Pair):
    def test_a_lost_phase_is_no_gain(self):
        self.run_of("old")
        self.run_of("new", costly=0, lost=420)
        self.assertIncomparable("In new, 42% of the samples were lost")

    def test_a_loss_in_the_old_capture_is_no_regression(self):
        self.run_of("old", 336, 244, lost=420)
        self.run_of("new")
        self.assertIncomparable("In old, 42%")

    def test_a_loss_can_hide_a_regression(self):
        self.run_of("old")
        self.run_of("new", lost=700)
        self.assertIncomparable("41%")

    def test_throttling(self):
        self.run_of("old")
        self.run_of("new", 300, 200)
        self.capture.sideband(5, self.capture.words([2, 100, 100]), time=2)
        self.write(self.capture, "new")
        self.assertIncomparable("throttled 1 time")

    def test_a_file_that_was_cut(self):
        self.run_of("old")
        path = self.run_of("new")
        path.write_bytes(path.read_bytes()[:60000])
        self.assertIncomparable("cut short", status=1)

    def test_a_recording_that_ended_before_its_command(self):
        def run(name, costly, exits):
            self.run_of(name, costly=costly)
            self.capture.comm("perf-exec", 5)
            self.capture.comm("app", 5, time=1, misc=COMM_EXEC)
            self.capture.exit(5, 5 if exits else 6, time=9)
            self.write(self.capture, name)

        run("old", 420, True)
        run("new", 100, False)
        self.assertIncomparable("ended before the program")
        run("new", 100, True)
        self.assertIs(self.diff()["comparable"], True)

    def test_losses_that_explain_nothing(self):
        for old, new, verdict in [
            ({}, {}, "noise"), ({}, {"lost": 1}, "noise"),
            ({}, {"costly": 100, "lost": 20}, "better"),
            ({"lost": 500}, {"costly": 100}, "better"), ({}, {"costly": 900, "lost": 500}, "worse"),
        ]:
            self.run_of("old", **old)
            self.run_of("new", **new)
            diff = self.diff()
            self.assertEqual((diff["comparable"], diff["events"][0]["verdict"]), (True, verdict))

    def test_report_leads_with_a_loss_that_matters(self):
        self.run_of("perf.data", costly=0, lost=420)
        self.assertRegex(self.pebsdump("report"), "^The capture is incomplete: 42% of the samples")
        self.assertRegex(self.lead("report"), r"^\s*Loss of records\n.*incomplete.\n42% ")
        report = self.report()
        self.assertIn("420 of 1000", report["loss_note"])
        self.assertHas(report["events"][0], lost_percent=42)
        self.run_of("perf.data", lost=2)
        self.assertRegex(self.pebsdump("report"), "^The costliest data.*\n\nTotals")


class Names(Pair):
    def test_a_lost_name_is_no_gain(self):
        """The data that had a type is now reached through none, and may be cheaper too."""
        for weight in 200, 5:
            self.run_of("old")
            self.run_of("new", costly=0)
            self.at["nowhere"] = 1 << 40
            self.add(420, "costly", "nowhere", weight, RAM, misc=2)
            self.write(self.capture, "new")
            rows = {row["type"]: row for row in self.diff("-n", 1)["members"]}
            self.assertHas(rows["[unknown]"], old_samples=0, new_samples=420)
            rows = {row["type"]: row for row in self.diff()["members"]}
            self.assertHas(rows["conn"], new_samples=0, verdict="unknown: names")
            self.assertNotIn("conn", self.lead("diff", "old", "new"))

    def test_a_steady_remainder_explains_nothing(self):
        for name, costly in ("old", 420), ("new", 0):
            self.run_of(name, costly=costly)
            self.at["nowhere"] = 1 << 40
            self.add(900, "cheap", "nowhere", 200, RAM, misc=2)
            self.write(self.capture, name)
        self.assertHas(self.diff()["members"][0], type="conn", verdict="better")

    def test_a_function_that_lost_its_symbol(self):
        self.run_of("old")
        self.run_of("new", costly=0)
        self.at["costly"] = 4096
        self.add(420, "costly", "conn", 200, RAM)
        self.write(self.capture, "new")
        self.assertEqual(set(column(self.diff()["functions"], "symbol", "verdict")),
                         {("costly", "unknown: names"), ("[unknown]", "unknown: names"),
                          ("cheap", "noise")})

    def test_an_event_of_one_capture_only(self):
        self.run_of("old")
        self.start("new.so")
        stores = Event("stores", MEMORY, config=0x82d0)
        stores.id = 101
        self.capture.events += stores,
        self.add(10, "cheap", "small", 14, L2)
        self.add(7, "cheap", "small", 0, L2, event=stores)
        self.write(self.capture, "new")
        self.assertEqual(column(self.diff()["unpaired_events"], "event", "only_in", "samples"),
                         [("stores", "new", 7)])
        self.assertIn("Only the new capture has samples of stores", self.lead("diff", "old", "new"))


class Few(Pair):
    def test_one_heavy_sample_does_not_lead(self):
        for others in 0, 30:
            self.run_of("old", 500, others, weight=14)
            self.run_of("new", 500, others, weight=14)
            self.add(1, "costly", "conn", 14, L2, period=540000)
            self.write(self.capture, "new")
            report, first = self.report("new"), self.report("-n", 1, "new")
            for table in "functions", "lines", "members", "objects", "pages", "cache_lines":
                self.assertEqual(column(report[table], "samples", "few_samples"),
                                 [(500, None), (others + 1, True)], table)
                self.assertEqual(first[table], report[table][:1])
            self.assertRegex(self.pebsdump("report", "new"), r"5\d\.\d\d%.* costly .* few samples")
            self.assertNotIn("costly", self.lead("report", "new"))
            diff = self.diff("--fail-above=5%")
            self.assertEqual(column(diff["functions"], "symbol", "verdict", "few_samples"),
                             [("cheap", "noise", None), ("costly", "noise", True)])


class Figures(Pair):
    def timed(self, name, start, step):
        self.start(f"{name}.so")
        # As from two rings, the later of which was read first.
        for n in [*range(500, 1001), *range(500)]:
            self.capture.sample(ip=self.at["cheap"], time=start + n * step)
        return self.write(self.capture, name)

    def test_percentages_and_elapsed_time(self):
        self.timed("old", 7 * 10**9, 4 * 10**6)
        self.timed("new", 90 * 10**9, 3 * 10**6)
        self.assertEqual(self.diff()["elapsed"], [{
            "old_time": 4 * 10**9, "new_time": 3 * 10**9, "time_change": -10**9,
            "time_change_percent": -25}])
        self.assertRegex(self.pebsdump("diff", "old", "new"),
                         r"(?s) 0.00% +noise\n.*4\.0+ +3\.0+ +-25.00%")
        self.assertIn("from 4 s to 3 s (-25.0%)", self.lead("diff", "old", "new"))
        self.assertHas(self.diff("--time=+1.5,+3")["events"][0], old_samples=376, new_samples=501,
                       period_change_percent=33.24)

    def test_times_from_the_start(self):
        self.timed("perf.data", 7 * 10**9, 4 * 10**6)
        for time, count in ("+1.5,+3", 376), ("+3,", 251), (",+0", 1), ("8,+2", 251):
            self.assertEqual(self.report(f"--time={time}")["events"][0]["samples"], count)
            self.assertEqual(len(self.dump(f"--time={time}")), count)
        for time in "1.5,3", "+5,+6":
            self.pebsdump("report", f"--time={time}")
            self.assertRegex(self.errors, r"--time misses .* 7\.0+ to 11\.0+ s.* \+0 to \+4\.0")
        self.refused("START,END", "report", "--time=+3,+1")
        self.refused("START,END", "report", "--time=+,")

    def test_fail_above(self):
        self.run_of("old", 5800, 4200)
        for new, limit, status in [
            ({"costly": 4700}, "5%", 3), ({"costly": 4700}, "12.5", 0), ({"costly": 4300}, "0", 0),
            ({"costly": 2000}, "5%", 0), ({"costly": 4500, "lost": 400}, "10%", 2),
        ]:
            self.run_of("new", 5800, **new)
            self.assertIn("Totals", self.pebsdump("diff", f"--fail-above={limit}", "old", "new",
                                                  status=status))
        for limit in "", "x", "-5%", "5%%", "1e3", "1.2.3":
            self.refused("a percentage", "diff", f"--fail-above={limit}", "old", "new")
