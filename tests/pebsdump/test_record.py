# SPDX-License-Identifier: GPL-2.0
"""record, with the real perf and a mock PMU whose events are all page faults."""

import os
import shlex
import signal
import subprocess
import time

from harness import Case, column

SOFTWARE, PAGE_FAULTS = 1, 2
EVENTS = "loads", "stores", "load_latency", "l3_misses"
FORMATS = {"event": "config:0-7", "umask": "config:8-15", "bulk": "config2:16",
           "compact": "config2:17"}
TOUCH = """#include <stdlib.h>
__attribute__((noinline)) char *make_table(void) { return malloc(1 << 24); }
int main(void) {
    volatile char *table = make_table();
    for (int i = 4096; i < 1 << 24; i += 4096) table[i] = 1;
    return 9;
}
"""


class Record(Case):
    def mocked(self, *arguments, events=EVENTS):
        self.need_perf()
        unshare = ["unshare", "--mount"] + ["--map-root-user"] * bool(os.geteuid())
        if "yes" not in self.execute(*unshare, "echo", "yes", status=(0, 1)):
            self.skipTest("no user namespaces")
        self.execute("rm", "-rf", "pmus")
        self.write(f"{SOFTWARE}\n", "pmus/pebs/type")
        for name, bits in FORMATS.items():
            self.write(bits + "\n", f"pmus/pebs/format/{name}")
        for name in events:
            self.write(f"event={PAGE_FAULTS}\n", f"pmus/pebs/events/precise_{name}")
        script = 'mount --bind pmus /sys/bus/event_source/devices && exec "$@"'
        return [*unshare, "sh", "-c", script, "sh", self.program, "record", *map(str, arguments)]

    def command(self, *arguments, **more):
        return shlex.split(self.execute(*self.mocked("--dry-run", *arguments, **more)))

    def events(self, *arguments, **more):
        words = self.command(*arguments, "--", "true", **more)
        return [words[n + 1] for n, word in enumerate(words) if word == "-e"]

    def test_each_mode_asks_for_what_it_needs(self):
        for mode, events, wanted, unwanted in [
            ([], ["load_latency"], ["-d", "-W"], ["-R", "-k", "--phys-data"]),
            (["misses"], ["l3_misses"], ["-d"], ["-R"]),
            (["sharing"], ["load_latency", "stores"], ["--phys-data"], ["-R"]),
            (["pages"], ["loads", "stores"], ["-R"], ["-W"]),
            (["pages", "-g"], ["loads", "stores"], ["-g"], ["-R"]),
        ]:
            words = self.command(*mode, "--", "true")
            self.assertEqual([event.split(",")[0] for event in self.events(*mode)],
                             [f"pebs/precise_{name}" for name in events])
            self.assertEqual({*wanted, *unwanted} & {*words}, {*wanted})
            self.assertEqual("bulk=1" in " ".join(words), "-R" in words)
        self.assertRegex(self.events("misses", events=["l2_misses"])[0], "^pebs/precise_l2_misses")
        self.assertFalse((self.dir / "perf.data").exists())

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
                         "^(pebs|cpu)/event=0xd1,umask=0x20,period=500,name=A.B/upp$")
        self.execute(*self.mocked("-e", "a.c", "--", "true"), status=2)
        self.assertIn('no event "a.c"', self.errors)

    def test_misuse_names_its_cause(self):
        self.compile("static", "int main(void) { return 0; }", "-static")
        for arguments, cause in [
            ("", "nothing to record"), ("./app", 'after "--"'), ("pages misses", "unexpected"),
            ("-c 99 -- true", "from 100"), ("-p x", "process IDs"), ("-a -p 1", "together"),
            ("--heap -p 1", "cannot attach"), ("--heap -o - -- true", "name a file"),
            ("--heap -- ./static", "statically linked"), ("--json -- true", "unknown option"),
        ]:
            self.refused(cause, "record", *arguments.split())
        self.pebsdump("record", "--", "./absent", status=127)

    def test_a_refusal_leaves_the_last_capture_alone(self):
        self.write("kept")
        for arguments, cause in [("-e precise_cycles -- true", "precise_cycles: this CPU"),
                                 ("-e pebs/event=200/ -- true", "pebs PMU refuses it"),
                                 ("-p 4194303", "no such process")]:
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
                while not (self.dir / "ready").exists() and process.poll() is None:
                    time.sleep(0.01)
                send(process.pid, number)
                self.assertGreater(process.wait(50), 128)
            (self.dir / "ready").unlink()
            self.assertEqual(column(self.report()["events"], "event"), ["precise_load_latency"])
