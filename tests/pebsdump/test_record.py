# SPDX-License-Identifier: GPL-2.0
"""record, with the real perf and a mock PMU whose events are all page faults."""

import os
import re
import shlex
import signal
import subprocess

from harness import column
from recording import FORMATS, TOUCH, Mocked


class Record(Mocked):
    def command(self, *arguments, **more):
        return shlex.split(self.execute(*self.mocked("--dry-run", *arguments, **more)))

    def events(self, *arguments, **more):
        words = self.command(*arguments, "--", "true", **more)
        return [words[n + 1] for n, word in enumerate(words) if word == "-e"]

    def test_each_mode_asks_for_what_it_needs(self):
        for mode, events, wanted, unwanted in [
            ([], ["load_latency"], ["-d", "-W", "-R", "-P"], ["-k", "--phys-data"]),
            (["--heap"], ["load_latency"], ["-R", "-k"], []),
            (["misses"], ["l3_misses"], ["-d", "-R"], []),
            (["sharing"], ["load_latency", "stores"], ["--phys-data", "-R"], []),
            (["pages"], ["loads", "stores"], ["-R"], ["-W"]),
            (["pages", "--heap"], ["loads", "stores"], ["-R", "-k"], ["-W"]),
            (["pages", "-g"], ["loads", "stores"], ["-g"], ["-R"]),
        ]:
            words = self.command(*mode, "--", "true")
            self.assertEqual([event.split(",")[0] for event in self.events(*mode)],
                             [f"pebs/precise_{name}" for name in events])
            self.assertEqual({*wanted, *unwanted} & {*words}, {*wanted})
            self.assertEqual("bulk=1" in " ".join(words), "-R" in words)
            self.assertEqual("compact=1" in " ".join(words), mode == ["pages"])
        self.assertRegex(self.events("misses", events=["l2_misses"])[0], "^pebs/precise_l2_misses")
        self.assertFalse((self.dir / "perf.data").exists())

    def test_samples_are_ordinary_where_bulk_would_change_the_answer(self):
        for arguments, version, is_bulk in [
            ("", 2, True), ("pages", 2, True), ("--heap", 2, False), ("sharing", 2, False),
            ("-g", 3, False), ("-o -", 3, False), ("-e precise_loads,pebs/event=1/", 3, False),
        ]:
            line = " ".join(self.command(*arguments.split(), "--", "true", version=version))
            self.assertEqual(("bulk=1" in line, " -R " in line, "--intr-regs" not in line),
                             (is_bulk,) * 3, arguments)

    def test_a_minute_of_32_threads_is_bounded(self):
        """The sizes are the largest that a record can take in the capture, on Skylake."""
        older = [term for term in FORMATS if term != "rate"]
        for mode, size in ("latency", 450), ("sharing", 470), ("pages", 300), ("-g", 1230):
            rates = [int(re.search(r",period=\d+,rate=(\d+)", e)[1]) for e in self.events(mode)]
            self.assertTrue(1e9 < sum(rates) * (60 + 16) * size < 1.5e9, (mode, rates))
            words = self.command(mode, "--", "true", terms=older)
            self.assertNotRegex(" ".join(words), "period=|rate=| -c ")
            each = int(words[words.index("-F") + 1])
            self.assertLess(each * len(rates) * 32 * 60 * size, 1.5e9)
        self.assertIn(",period=1018,", *self.events())
        for option in "-c", "-F":
            self.assertNotIn("rate=", *self.events(option, 500))

    def test_the_options_that_perf_has(self):
        line = " ".join(self.command("-F", 99, "-D", 250, "-z3", "-G", "/a/b", "--ldlat=32"))
        self.assertRegex(line, " -z3 .* -F 99 -e pebs/event=2,ldlat=32,bulk=1,name=\\w+/upp "
                               "-D 250 -G /a/b -a$")
        self.assertIn("-z1", self.command("-z", "--", "true"))

    def test_options_and_quoting_reach_perf(self):
        words = self.command("-o", "a b", "-c", 4001, "-p", "1,2", "--", "echo", "it's", "", "-a")
        self.assertEqual(words[:4], ["perf", "record", "-o", "a b"])
        self.assertEqual(words[-7:], ["-p", "1,2", "--", "echo", "it's", "", "-a"])
        self.assertEqual(self.events("-a", "-c", 4001, "-e", "precise_loads,pebs/event=1,umask=2/"),
                         ["pebs/precise_loads,period=4001,name=precise_loads/pp",
                          "pebs/event=1,umask=2/pp"])

    def test_intel_names_are_looked_up_in_perf(self):
        self.write("#!/bin/sh\necho '\ncache:\n  a.b_c\n        cpu/event=1/\n  a.b   \n"
                   "       [Loads/stores]\n        cpu/event=0xd1,period=0x186a7,umask=0x20/ '",
                   "bin/perf").chmod(0o755)
        self.env["PATH"] = f"{self.dir}/bin:{self.env['PATH']}"
        self.assertRegex(*self.events("-e", "A.B", "-c", 500),
                         "^(pebs|cpu)/event=0xd1,umask=0x20,(bulk=1,)?period=500,name=A.B/upp$")
        self.execute(*self.mocked("-e", "a.c", "--", "true"), status=2)
        self.assertIn('no event "a.c"', self.errors)

    def test_misuse_names_its_cause(self):
        self.compile("static", "int main(void) { return 0; }", "-static")
        for arguments, cause in [
            ("", "nothing to record"), ("./app", 'after "--"'), ("pages misses", "unexpected"),
            ("-c 99 -- true", "from 100"), ("-p x", "process IDs"), ("-a -p 1", "together"),
            ("--heap -p 1", "cannot attach"), ("--heap -o - -- true", "name a file"),
            ("--heap -- ./static", "statically linked"), ("--json -- true", "unknown option"),
            ("-c 100 -F 9 -- true", "together"), ("-F 0", "frequency"), ("-D -1", "milliseconds"),
            ("-z23", "level"), ("--max-size=1X", "a size"), ("--max-size=0", "a size"),
            ("--ldlat=70000", "cycles"), ("-G a -p 1", "together"), ("-G a,b", "one cgroup"),
            ("-o . -- true", "is a directory"),
            ("pages --dry-run --ldlat=9 -a", "\n?.*not among the events"),
        ]:
            self.refused(cause, "record", *arguments.split())
        self.pebsdump("record", "--", "./absent", status=127)

    def test_a_refusal_leaves_the_last_capture_alone(self):
        self.write("kept")
        for arguments, cause in [("-e precise_cycles -- true", "precise_cycles: this CPU"),
                                 ("-e pebs/event=200/ -- true", "pebs PMU refuses it"),
                                 ("-p 4194303", "no such process"),
                                 ("-G absent", "no cgroup"),
                                 ("-o absent/x -- true", "cannot create absent/x")]:
            self.execute(*self.mocked(*arguments.split()), status=2)
            self.assertIn(cause, self.errors)
            self.assertEqual((self.dir / "perf.data").read_text(), "kept")

    def test_heap_from_record_to_report(self):
        self.compile("touch", TOUCH)
        self.execute(*self.mocked("--heap", "-c", 100, "--", "./touch"), status=9)
        site = self.report()["allocations"][0]
        self.assertHas(site, alloc_symbol="make_table", alloc_line=2, alloc_size=1 << 24)
        self.assertIn("touch", self.execute("perf", "script", "-F", "comm"))

        # The log follows its capture when that is replaced.
        self.execute(*self.mocked("-c", 100, "--", "./touch"), status=9)
        self.assertEqual(self.report()["allocations"], [])
        self.assertEqual(self.report("perf.data.old")["allocations"][0], site)

    def test_a_program_with_its_own_malloc_is_pointed_out(self):
        self.compile("own", "char pool[99999]; void *malloc(unsigned long n) { return pool; }\n"
                     "int main(void) { return 0; }")
        self.execute(*self.mocked("--heap", "--", "./own"))
        self.assertIn("its own malloc", self.errors)

    def test_an_interrupt_leaves_a_whole_capture(self):
        self.compile("touch", TOUCH)
        command = self.mocked("-c", 100, "--", "sh", "-c", "./touch; : >ready; exec sleep 60")
        for send, number in (os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM):
            with subprocess.Popen(command, cwd=self.dir, env=self.env, start_new_session=True,
                                  stderr=subprocess.DEVNULL) as process:
                self.wait_for("ready", process)
                send(process.pid, number)
                self.assertGreater(process.wait(50), 128)
            (self.dir / "ready").unlink()
            self.assertEqual(column(self.report()["events"], "event"), ["precise_load_latency"])
