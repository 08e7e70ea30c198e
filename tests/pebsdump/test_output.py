# SPDX-License-Identifier: GPL-2.0
"""Fields, filters, the formats, and failed writes."""

import csv
import html.parser
import io
import json
import os
import pty
import random
import resource
import signal
import subprocess

from harness import Case, cases, column
from perfdata import BASIC, S, Capture, Event
from records import fixed

AWKWARD = [b"=1+1", b"@SUM(A1)", b'a"b,c\\', b"\x1b[2Jx", b"two\nlines", b"\xff\xc0\xaf",
           b"<b>&'</b>", "é\u202e日本".encode(), b"a;b c"]


class Texts(html.parser.HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(attributes)

    def handle_data(self, data):
        self.texts.append(data)


class Names(Case):
    def setUp(self):
        super().setUp()
        capture = Capture(Event("<i>=event\x1b", BASIC | S.ADDR))
        for n, name in enumerate(AWKWARD, 1):
            capture.comm(name, time=2 * n)
            capture.mmap(name, n << 12, 4096, time=2 * n)
            capture.sample(ip=n << 12, addr=n << 12, time=2 * n + 1)
        self.write(capture)

    def test_json(self):
        self.assertEqual(column(self.dump(), "comm"), [n.decode(errors="replace") for n in AWKWARD])

    def test_csv(self):
        rows = list(csv.DictReader(io.StringIO(self.pebsdump("dump", "--csv"))))
        self.assertEqual(column(rows, "comm")[:5],
                         ["'=1+1", "'@SUM(A1)", 'a"b,c\\', "\\x1b[2Jx", "two\\x0alines"])
        self.assertEqual(set(column(rows, "latency")), {""})

    def test_nothing_reaches_a_terminal_raw(self):
        for command in "dump", "dump --json", "dump --csv", "check", "report", "report --folded":
            output = self.pebsdump(*command.split())
            self.assertNotRegex(output + self.errors, "[\0-\t\v-\x1f\x7f-\x9f\u202e]")
        self.assertEqual(len(self.pebsdump("dump").splitlines()), len(AWKWARD))
        self.assertIn("日本", self.pebsdump("dump"))

    def test_html(self):
        page = Texts(self.pebsdump("report", "--html"))
        self.assertIn("<b>&'</b>", page.texts)
        self.assertFalse(page.tags & {"b", "i", "link", "img"})
        self.assertEqual({value for name, value in page.attributes if name in ("src", "href")},
                         {"#functions"})


class Choices(Case):
    def setUp(self):
        super().setUp()
        events = [Event(name, BASIC | S.ADDR | S.ID) for name in ("pebs/a=1,b=2/", "clock")]
        capture = Capture(*events)
        for n in range(10):
            capture.sample(events[n % 2], ip=0x100 + n, addr=16 * n, time=10**9 + n * 10**8,
                           cpu=n, pid=100 + n // 5, tid=200 + n)
        self.write(capture)

    def test_filters(self):
        for options, expected in [
            ("-e a=1,b", [0, 2, 4, 6, 8]), ("-C 1,4-5", [1, 4, 5]), ("--pid=101", [5, 6, 7, 8, 9]),
            ("-t 200 -t 209", [0, 9]), ("--time=1.2,1.4", [2, 3, 4]), ("--time=1.85,", [9]),
            ("--time=,1", [0]), ("--addr=0-0x20", [1, 2]), ("--addr=20+20", [2, 3]),
            ("--ip=0x107", [7]), ("-e clock -p 100", [1, 3]), ("--verdict=ok", []),
        ]:
            self.assertEqual(column(self.dump(*options.split()), "cpu"), expected, options)
        self.assertIn("nothing passed the filters", self.errors)

    def test_verdict_filter_leaves_the_exit_status(self):
        self.write(fixed(2, 1) + fixed(2, 0) + fixed(2, 2))
        rows = self.dump("--raw=2", "--enabled=1", "--verdict=repaired", status=1)
        self.assertEqual(column(rows, "offset"), [192])

    def test_fields(self):
        self.assertEqual(self.pebsdump("dump", "-F", "ip,cpu,addr", "-C1").split(),
                         ["0x101", "1", "addr=0x10"])
        self.assertEqual(self.pebsdump("dump", "--csv", "-F", "addr", "-C0,1"), 'addr\n""\n0x10\n')
        self.assertEqual(self.dump("-F", "addr", "-C0"), [{}])
        self.assertEqual(set(self.dump("-F", "-ip,+bytes")[0]) ^ set(self.dump()[0]),
                         {"ip", "bytes"})

    def test_a_field_with_parts_is_json_in_a_csv_cell(self):
        options = "--raw=2", "--enabled=1", self.write(fixed(2))
        row, = csv.DictReader(io.StringIO(self.pebsdump("dump", "--csv", *options)))
        self.assertEqual(json.loads(row["regs"]), self.dump(*options)[0]["regs"])

    def test_numbers_of_every_length(self):
        rng = random.Random(1)
        numbers = sorted({b**n + d for b in (10, 16) for n in range(20) for d in (-1, 0)
                          if 0 < b**n + d < 2**64 - 1} |
                         {1 + rng.getrandbits(rng.randrange(1, 64)) for _ in range(cases(3000))})
        capture = Capture()
        for n in numbers:
            capture.sample(ip=n, time=n, period=n)
        output = self.pebsdump("dump", "-F", "time,ip,period", self.write(capture))
        self.assertEqual([line.split() for line in output.splitlines()],
                         [[f"{n // 10**9}.{n % 10**9:09}", hex(n), f"period={n}"] for n in numbers])

    def on_a_terminal(self, *options):
        master, slave = pty.openpty()
        self.pebsdump("dump", "--raw=2", "--enabled=1", "-F", "verdict", *options, stdout=slave)
        output = os.read(master, 1000)
        os.close(master)
        os.close(slave)
        return output

    def test_colour(self):
        self.write(fixed(2, 0))
        self.env.update(TERM="xterm", NO_COLOR="")
        self.assertIn(b"\x1b[", self.on_a_terminal())
        self.env.update(NO_COLOR="1")
        self.assertNotIn(b"\x1b[", self.on_a_terminal())
        self.assertIn(b"\x1b[", self.on_a_terminal("--color=always"))


class Queue(Case):
    """Records are printed some time after they were read, by another thread."""

    def test_each_keeps_its_place_and_the_names_of_its_time(self):
        plain, chained = Event("a", BASIC | S.ID), Event("b" * 3000, BASIC | S.ID | S.CALLCHAIN)
        rng, capture, expected = random.Random(1), Capture(plain, chained), []
        for time in range(1, 30000):
            if time % 7 == 1:
                comm = f"name{time}"
                capture.comm(comm, time=time)
            # A call chain cannot wait, so it makes all before it be printed.
            event = chained if rng.random() < 0.0002 else plain
            capture.sample(event, ip=time, time=time, callchain=[1, time])
            expected.append((time, comm, event.name, event is chained))
        rows = self.dump("-F", "time,comm,event,callchain", self.write(capture))
        self.assertEqual(len(rows), len(expected))
        for row, wanted in zip(rows, expected):
            self.assertEqual((row["time"], row["comm"], row["event"], "callchain" in row), wanted)


class Writes(Case):
    def setUp(self):
        super().setUp()
        capture = Capture()
        for n in range(1, 9000):
            capture.sample(ip=n, time=n)
        self.capture = capture
        self.write(capture)

    def test_a_full_disk_is_an_error(self):
        with open("/dev/full", "wb") as full:
            for command in "dump", "check", "report", "doctor", "--help", "--version":
                self.refused("No space left", command, stdout=full)

    def test_a_failed_write_keeps_the_old_file(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

        self.write("old", "out")
        for command in "dump", "report --html", "convert":
            self.refused("File too large", *command.split(), "-o", "out", preexec_fn=limit)
            self.assertEqual([p.read_text() for p in self.dir.glob("out*")], ["old"])

    def test_a_signal_leaves_no_file(self):
        with subprocess.Popen([self.program, "dump", "-o", "out", "-"], cwd=self.dir,
                              stdin=subprocess.PIPE, bufsize=0) as child:
            child.stdin.write(self.capture.pipe())
            child.terminate()
        self.assertEqual((child.returncode, list(self.dir.glob("out*"))), (-signal.SIGTERM, []))

    def test_a_closed_pipe_ends_it_quietly(self):
        self.assertEqual(len(self.execute("sh", "-c", '"$0" dump | head -n 1', self.program)
                             .splitlines()), 1)
        self.assertEqual(self.errors, "")
