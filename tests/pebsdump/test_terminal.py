# SPDX-License-Identifier: GPL-2.0
"""The report on a terminal: the pager, and tables that fit."""

import contextlib
import fcntl
import os
import re
import struct
import subprocess
import termios
import tty

from harness import Case
from perfdata import Capture, Event
from test_culprits import BASE, HITM, L2, LOAD, MEMORY, RAM, REMOTE_RAM, STORE

NAMES = ["shop::Index<std::map<int, std::vector<%s>>>::find" % ("long, " * 60), "é" * 200, "short"]


def cycles(report):
    return re.findall(r"(?m)^ +([\d.]+)%", re.search(r"(?s)Functions.*?\n\n", report)[0])


class Terminal(Case):
    def setUp(self):
        super().setUp()
        self.capture = capture = Capture(Event("loads_" + "x" * 90, MEMORY))
        capture.mmap("//anon", BASE, 1 << 20)
        self.write("".join(f"{BASE + 16 * n:x} 10 {name}\n" for n, name in enumerate(NAMES)),
                   "tmp/perf-1.map")
        for n in range(120):
            level = (L2, RAM, REMOTE_RAM, RAM | HITM)[n % 4]
            capture.sample(ip=BASE + n % 3 * 16, addr=BASE + n % 2 * 8, tid=1 + n % 2, time=1 + n,
                           weight=100 + n, data_src=(LOAD if n % 5 else STORE) | level)
        self.write(capture)
        for name in "COLUMNS", "LESS", "PEBSDUMP_PAGER":
            self.env.pop(name, None)
        self.env.update(PAGER="cat", NO_COLOR="1")

    def screen(self, *arguments, width=1000, status=0):
        master, slave = os.openpty()
        tty.setraw(slave)
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
        with subprocess.Popen([self.program, "report", f"--sysroot={self.dir}", *arguments],
                              cwd=self.dir, env=self.env, stdout=slave, stderr=slave) as process:
            os.close(slave)
            seen = b""
            with open(master, "rb", 0) as screen, contextlib.suppress(OSError):
                while more := screen.read(4096):
                    seen += more
        self.assertEqual(process.returncode, status, seen)
        return seen.decode()

    def test_tables_fit_and_keep_their_figures(self):
        whole = self.pebsdump("report", f"--sysroot={self.dir}")
        self.assertIn(NAMES[0], whole)
        self.assertEqual(len(cycles(whole)), 3)
        for width in 60, 80, 97, 132:
            text = self.screen(width=width)
            self.assertLessEqual(max(map(len, text.splitlines())), width, text)
            self.assertIn("cut to fit", text)
            self.assertEqual(cycles(text), cycles(whole))
            self.assertRegex(text, r"é\.\.é")
        self.assertIn(" shop::Index<>::find ", self.screen(width=80))
        self.assertEqual(self.screen(width=2000).split(), whole.split())

    def test_the_pager_gets_text_on_a_terminal_and_nothing_else(self):
        self.env["PAGER"] = "sed s/^/paged:$LESS:/"
        self.assertRegex(self.screen(), r"^(paged:FRX:.*\n)+$")
        for arguments in ["--no-pager"], ["--json"], ["--folded"]:
            self.assertNotIn("paged", self.screen(*arguments))
        self.assertEqual(self.screen("-o", "text"), "")
        self.assertNotIn("paged", self.pebsdump("report"))
        self.env["PEBSDUMP_PAGER"] = ""
        self.assertRegex(self.screen(), r"(?m)^Totals")

    def test_report_waits_for_the_pager_and_gives_it_the_messages(self):
        self.capture.lost_samples(50)
        self.write(self.capture)
        self.env["PAGER"] = "cat >seen; sleep 0.1; mv seen done"
        master, slave = os.openpty()
        status = subprocess.call([self.program, "report"], cwd=self.dir, env=self.env,
                                 stdout=slave, stderr=slave)
        os.close(master)
        os.close(slave)
        self.assertEqual(status, 0)
        self.assertRegex((self.dir / "done").read_text(), r"(?s)Totals.*\npebsdump: ")

    def test_a_pager_that_is_not_there_loses_nothing(self):
        self.env["PAGER"] = "no-such-pager -R"
        self.assertRegex(self.screen(), r"(?s)no-such-pager.*Totals.*Latency in cycles")
