# SPDX-License-Identifier: GPL-2.0
"""top, on page faults, which any machine can sample. lab-live has it on PEBS."""

import json
import os
import re
import shlex
import signal
import subprocess
import time

from harness import Case, column, memory_is_measurable
from stepping import PROGRAMS

FAULTS = "-e", "software/config=2,period=1/"
TOUCH = """#include <stdlib.h>
#include <sys/mman.h>
struct page { long first; char rest[4088]; } pages[500] __attribute__((aligned(4096)));
int main(int argc, char **argv) {
    for (int round = atoi(argv[1]); round; round--) {
        madvise(pages, sizeof(pages), MADV_DONTNEED);
        for (int i = 0; i < 500; i++) ((volatile struct page *)pages)[i].first = 1;
    }
    return 7;
}
"""


def samples(intervals, table, **which):
    return sum(row["samples"] for interval in intervals for row in interval[table]
               if which.items() <= row.items())


class Top(Case):
    def setUp(self):
        super().setUp()
        self.need_perf()

    def build_phases(self):
        self.execute("gcc", "-O1", "-g", "-pthread", "-o", "phases", PROGRAMS / "phases.c")

    def start(self, *command, **more):
        process = subprocess.Popen([*map(str, command)], cwd=self.dir, env=self.env, text=True,
                                   **more)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def start_top(self, *arguments, **more):
        return self.start(self.program, "top", "--json", "-d", 0.1, *FAULTS, *arguments,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, **more)

    def interval_with(self, top, table, **which):
        for _ in range(600):
            interval = json.loads(top.stdout.readline())
            if samples([interval], table, **which):
                return interval
        self.fail(f"no {which} in {interval}")


class Piped(Top):
    def intervals(self, *arguments, **more):
        output = self.pebsdump("top", "--json", *FAULTS, *arguments, **more)
        return [json.loads(line) for line in output.splitlines()]

    def test_the_intervals_add_up_to_the_run(self):
        self.compile("app", TOUCH)
        intervals = self.intervals("-d", 0.1, "--", "sh", "-c",
                                   "echo noise; ./app 1; sleep 0.3; ./app 2", status=7)
        self.assertIn("noise", self.errors)
        self.assertEqual(samples(intervals, "members", type="page", member="first"), 1500)
        self.assertEqual(samples(intervals, "objects", data_symbol="pages"), 1500)
        self.assertEqual(samples(intervals, "events"), sum(column(intervals, "records")))
        self.assertEqual(column(intervals, "start_ms")[1:], column(intervals, "end_ms")[:-1])

    def test_text_has_one_table(self):
        self.compile("app", TOUCH)
        text = self.pebsdump("top", *FAULTS, "-d", 999, "-n1", "--", "./app", 1, status=7)
        self.assertRegex(text, r"^0.0 to \S+ s: \d+ records, \d+ a second, none lost\n\n"
                               r"Members: .*\n.*Share.*\n.* 500 +500 +page +first +0\n$")
        text = self.pebsdump("top", *FAULTS, "-d", 999, "--table=lines", "--", "./app", 1, status=7)
        self.assertRegex(text, r"Source lines: .*\n.*\n.* main +7 .*app.c")

    def test_a_running_process_is_named_and_followed(self):
        self.build_phases()
        phases = self.start("./phases", "faults")
        while len(os.listdir(f"/proc/{phases.pid}/task")) < 2:
            time.sleep(0.01)
        top = self.start_top("-p", f"{phases.pid},{phases.pid}")
        self.interval_with(top, "threads", comm="clerk")
        self.assertFalse(samples([self.interval_with(top, "members", member="price")], "members",
                                 member="quantity"))
        phases.send_signal(signal.SIGUSR1)
        self.interval_with(top, "members", member="quantity")
        self.assertFalse(samples([self.interval_with(top, "functions", symbol="read_quantities")],
                                 "members", member="price"))
        phases.kill()
        top.stdout.read()
        self.assertEqual(top.wait(), 0)

    def test_losses_are_counted_and_names_come_back(self):
        """top is stopped while a ring overflows, so it misses the start of the last program."""
        self.compile("app", TOUCH)
        self.build_phases()
        cpu = min(os.sched_getaffinity(0))
        top = self.start_top("--", "taskset", "-c", cpu, "sh", "-c", "kill -STOP $PPID; ./app 60; "
                             "./phases faults & sleep 0.3; kill -CONT $PPID; read x <fifo; kill $!")
        os.mkfifo(self.dir / "fifo")
        self.addCleanup(self.write, "\n", "fifo")
        seen = []
        while not samples(seen, "members", member="price") and len(seen) < 300:
            seen.append(json.loads(top.stdout.readline()))
        self.assertTrue(samples(seen, "members", member="price"))
        held, lost = samples(seen, "members", type="page"), sum(column(seen, "lost"))
        self.assertLess(held, 30000)
        self.assertGreaterEqual(held + lost, 30000)

    def test_memory_does_not_grow_as_programs_come_and_go(self):
        """The symbols of each copy take some 5 MB."""
        names = "".join(f".globl s{n}_{'x' * 2000}\ns{n}_{'x' * 2000}: ret\n"
                        f".type s{n}_{'x' * 2000},@function\n" for n in range(1200))
        self.write(names + '.section .note.GNU-stack,""\n', "names.s")
        self.compile("app", TOUCH, "names.s", "-static", "-g0")
        top = self.start_top("--", "sh", "-c", "while read n; do cp app a$n; ./a$n 1; done",
                             stdin=subprocess.PIPE)
        peaks = []
        for n in range(45):
            print(n, file=top.stdin, flush=True)
            seen = []
            while samples(seen, "objects", data_symbol="pages") < 500:
                seen.append(self.interval_with(top, "objects", data_symbol="pages"))
            with open(f"/proc/{top.pid}/status") as status:
                peaks.append(int(re.search(r"VmHWM:\s*(\d+)", status.read())[1]))
        if memory_is_measurable():
            self.assertLess(peaks[-1] - peaks[20], 40_000, peaks)

    def test_the_command_ends_with_top(self):
        interval, = self.intervals("-d", 0.1, "--updates=1", "--table=threads", "--", "sleep", 999)
        self.assertNotIn("members", interval)
        top = self.start_top("--", "sleep", 999)
        pid = self.interval_with(top, "threads", comm="sleep")["threads"][0]["pid"]
        top.terminate()
        self.assertEqual(top.wait(), 0)
        self.assertFalse(os.path.exists(f"/proc/{pid}"))

    def test_refusals(self):
        for arguments, cause in [
            ("-d 0", "0.1 to 3600"), ("-d nan", "0.1 to 3600"), ("--table=x", "members, func"),
            ("--updates=0", "from 1"), ("-a -p 1", "together"), ("-c 100 -F 1", "together"),
            ("--heap", "unknown option"), ("ls", "after \"--\""),
            ("-p 99999999", "no such process"), ("-e nopmu/x/ -- true", "no nopmu PMU"),
            ("-e software/config=2/G -- true", "modifiers"),
        ]:
            self.refused(cause, "top", *FAULTS, *arguments.split())
        self.pebsdump("top", *FAULTS, "--", "./absent", status=127)
        self.write("#!/absent\n", "script").chmod(0o755)
        self.pebsdump("top", *FAULTS, "--", "./script", status=126)


class Screen(Top):
    def tmux(self, *arguments):
        return self.execute("tmux", "-f", "/dev/null", "-S", "socket", *arguments)

    def open(self, *arguments):
        """A shell notes the terminal's settings before and after."""
        top = shlex.join([self.program, "top", "-d", "0.1", *FAULTS, *arguments])
        script = (f"trap : INT; ulimit -c 0; echo before; stty -g >before; sh -c 'echo $$ >pid; "
                  f"exec \"$@\"' - {top}; status=$?; stty -g >after; echo status $status; read x")
        self.tmux("new", "-d", "-x", 80, "-y", 16, "sh", "-c", script)
        self.addCleanup(self.execute, "tmux", "-S", "socket", "kill-server", status=(0, 1))

    def see(self, pattern, *keys):
        if keys:
            self.tmux("send", *keys)
        deadline = time.time() + 60
        while not re.search(pattern, screen := self.tmux("capture-pane", "-p"), re.S):
            self.assertLess(time.time(), deadline, f"no {pattern} in\n{screen}")
            time.sleep(0.02)
        return screen

    def assertRestored(self, status):
        self.see(f"^before\n.*status {status}\n")
        self.assertEqual((self.dir / "before").read_text(), (self.dir / "after").read_text())
        self.assertEqual(self.tmux("display", "-p", "#{alternate_on}#{cursor_flag}"), "01\n")

    def test_keys(self):
        self.build_phases()
        self.execute("cp", "phases", "\033[31mtwin")
        self.open("--", "sh", "-c", "echo said; ./phases faults & trap 'kill $! $a' TERM; a=$!; "
                  "./?????twin faults & wait")
        self.see("Members.*order +price.*7 Processes")
        self.see("Functions.*read_prices", "2")
        self.see("Source lines.*phases.c", "Tab")
        self.see("Data objects.*orders", "Right")
        self.see("Processes:.*twin", "7")
        self.see("Threads.*clerk.*clerk", "Left")
        while (paused := self.see("PAUSED", "Space")).count("clerk") != 2:
            self.see("^sh", "Space")
        time.sleep(0.3)
        self.assertEqual(self.see(""), paused)
        one = self.see(r"only \S+ \d+ of", "p")
        other = self.see(r"only (?!%s)" % re.escape(re.search(r"only (.*) of", one)[1]), "p")
        self.assertEqual((one.count("clerk"), other.count("clerk")), (1, 1))
        self.assertRegex(one + other, r"only \\\w+\[31mtwin")
        self.assertEqual(self.see("PAUSED sh", "a"), paused)
        self.see("Space +pause", "h")
        self.see("Threads:", "h")
        self.tmux("resize-window", "-x", 30, "-y", 7)
        self.see(r"Threads:.*\n1 Members  2 Functions  3 Line\n$")
        self.tmux("resize-window", "-x", 80, "-y", 16)
        self.see("^sh", "Space")
        self.see("before\nsaid\n", "q")
        self.assertRestored(0)

    def test_the_end_of_a_command_stays_on_the_screen(self):
        self.compile("app", TOUCH)
        self.open("-d", "999", "--", "./app", "1")
        self.see("ENDED.*% +(500 +)*page +first")
        self.tmux("send", "q")
        self.assertRestored(7)

    def test_the_terminal_is_restored_however_it_ends(self):
        for number, status in [(None, 0), (signal.SIGTERM, 0), (signal.SIGHUP, 0),
                               (signal.SIGQUIT, 131), (signal.SIGABRT, 134)]:
            with self.subTest(number):
                self.open("--", "sleep", "999")
                self.see("none lost")
                if number:
                    os.kill(int((self.dir / "pid").read_text()), number)
                else:
                    self.tmux("send", "C-c")
                self.assertRestored(status)
                self.tmux("kill-server")
                (self.dir / "socket").unlink()
