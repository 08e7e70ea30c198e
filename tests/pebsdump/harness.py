# SPDX-License-Identifier: GPL-2.0
"""What the tests share: running pebsdump in a scratch directory."""

import functools
import http.server
import json
import os
import re
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path

import perfdata

HERE = Path(__file__).resolve().parent
TOP = HERE.parents[1]


@functools.cache
def may_use_perf():
    return not subprocess.call("perf record -qgBN -e page-faults:u -o - true".split(),
                               stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def cases(quick):
    """How many random cases to try."""
    return quick * (10 if os.environ["PEBSDUMP_TESTS"] == "all" else 1)


def memory_is_measurable():
    return os.environ["PEBSDUMP_TESTS"] != "sanitized"


def column(rows, *keys):
    return [tuple(row.get(k) for k in keys) if keys[1:] else row.get(keys[0]) for row in rows]


class Elf:
    """A program or library, as binutils sees it."""

    def __init__(self, path):
        self.path = str(path)
        self.symbols = {words[2]: int(words[0], 16)
                        for line in self.tool("nm", "--quiet").splitlines()
                        if len(words := line.split()) == 3}
        found = re.search(r"Build ID: (\w+)", self.tool("readelf", "-n"))
        self.build_id = bytes.fromhex(found[1] if found else "")
        code = re.search(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R E", self.tool("readelf", "-lW"))
        self.offset, self.vaddr, self.size = (int(n, 16) for n in code.groups())

    def tool(self, *command):
        return subprocess.check_output([*command, self.path], text=True)

    def load(self, capture, base, path=None, **more):
        """Record the mapping of its code, as the loader would cause it."""
        slack = self.vaddr % 4096
        capture.mmap(path or self.path, base + self.vaddr - slack,
                     -(-(self.size + slack) // 4096) * 4096, self.offset - slack, **more)


class Case(unittest.TestCase):
    maxDiff = 2000

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.dir = Path(scratch.name)
        self.program = os.environ["PEBSDUMP"]
        self.env = dict(os.environ, HOME=scratch.name, TMPDIR=scratch.name, LC_ALL="C")
        for name in "PERF_BUILDID_DIR", "DEBUGINFOD_URLS", "XDG_CACHE_HOME":
            self.env.pop(name, None)

    def write(self, data, name="perf.data"):
        if isinstance(data, perfdata.Capture):
            data = data.file()
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return path

    def need_perf(self):
        if not may_use_perf():
            self.skipTest("this user may not use perf")

    def execute(self, *command, status=0, **more):
        """status is that expected, or a tuple of them. Sets self.errors."""
        more.setdefault("stdout", subprocess.PIPE)
        done = subprocess.run([str(word) for word in command], cwd=self.dir, env=self.env,
                              stderr=subprocess.PIPE, timeout=120, **more)
        self.errors = done.stderr.decode()
        self.assertIn(done.returncode, status if isinstance(status, tuple) else (status,),
                      f"{command}: {self.errors}")
        return (done.stdout or b"").decode()

    def pebsdump(self, *arguments, **more):
        return self.execute(self.program, *arguments, **more)

    def dump(self, *arguments, **more):
        output = self.pebsdump("dump", "--json", *arguments, **more)
        return [json.loads(line) for line in output.splitlines()]

    def check(self, *arguments, **more):
        return json.loads(self.pebsdump("check", "--json", *arguments, **more))

    def report(self, *arguments, **more):
        return json.loads(self.pebsdump("report", "--json", *arguments, **more))

    def refused(self, pattern, *arguments, **more):
        self.assertEqual(self.pebsdump(*arguments, status=2, **more), "")
        self.assertRegex(self.errors, "^pebsdump: .*" + pattern)

    def assertHas(self, row, **expected):
        """None stands for a key that must be absent."""
        self.assertEqual({key: row.get(key) for key in expected}, expected)

    def compile(self, name, source, *flags, language="c"):
        self.write(source, f"{name}.{language}")
        self.execute("gcc", "-g", "-O1", "-o", name, f"{name}.{language}", *flags)
        return Elf(self.dir / name)

    def library(self, name, source, *flags, **more):
        return self.compile(name, source, "-shared", "-fPIC", *flags, **more)

    def serve(self, files):
        """A debuginfod on loopback. Returns the list of what it is asked for."""
        asked = []

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                asked.append(self.path)
                body = files.get(self.path, b"")
                self.send_response(200 if body else 404)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *arguments):
                pass

        server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.env.update(DEBUGINFOD_URLS=f"http://127.0.0.1:{server.server_port}", no_proxy="*")
        return asked

    def peak_mb(self, *arguments):
        self.execute("/usr/bin/time", "-f%M", "-o", "peak", self.program, *arguments,
                     stdout=subprocess.DEVNULL)
        return int((self.dir / "peak").read_text()) * 1024 / 1e6
