# SPDX-License-Identifier: GPL-2.0
"""Captures of Debian's Python at work, as "pebsdump record" would leave them, with no PMU.

The instructions, addresses and registers are real: see ticks.c.
The latencies are made up, and a large capture uses each access several times.
"""

import os
import random
import subprocess
from array import array
from pathlib import Path

import stepping
from perfdata import EXACT, MMAP_DATA, USER, S, Capture, Event

PACKAGES = ["python3-dbg"]
PER_ROUND = 7500
FIELDS = stepping.FIELDS | S.REGS_INTR
# The level, its latency, and how many loads in a hundred it serves.
LEVELS = [(0xa, 5, 88), (0x12, 20, 3), (0x22, 14, 5), (0x42, 45, 2), (0x82, 220, 2)]
WORK = """
import ast, json, os, re, signal
source = open(ast.__file__).read()
def work():
    table = {str(n * 7919): [n, n / 3] for n in range(200000)}
    words = sorted(re.findall(r"\\w+", source * 9))
    json.loads(json.dumps([sum(table[key][0] for key in table), words]))
    for _ in range(4):
        compile(ast.unparse(ast.parse(source)), "source", "exec")
work()
os.kill(os.getpid(), signal.SIGPROF)
while True:
    work()
"""


class Interpreter:
    def __init__(self, scratch):
        ticks = f"{scratch}/ticks.so"
        subprocess.run(["gcc", "-O1", "-shared", "-fPIC", "-o", ticks,
                        Path(__file__).with_name("ticks.c"), "-lZydis"], check=True)
        output = subprocess.check_output(["/usr/bin/python3", "-Sc", WORK], text=True, timeout=600,
                                         env=dict(os.environ, LD_PRELOAD=ticks))
        lines = [line.split() for line in output.splitlines()]
        self.maps = [words[1:] for words in lines if words[0] == "map"]
        self.accesses = [[int(word, 16) for word in words[1:-1]]
                         for words in lines if words[0] == "access"]

    def capture(self, count):
        """Returns the capture with its mappings, and its samples as batches of perf records."""
        rng, capture = random.Random(1), Capture(Event("loads", FIELDS,
                                                       regs=stepping.GENERAL_REGISTERS))
        capture.comm("python3")
        # Some of Python's arenas were unmapped before the end.
        for chunk in sorted({addr >> 20 << 20 for _, addr, *_ in self.accesses if addr >> 32}):
            capture.mmap("//anon", chunk, 1 << 20, misc=USER | MMAP_DATA)
        for words in self.maps:
            stepping.add_map(capture, words)
        levels = rng.choices(LEVELS, [share for *_, share in LEVELS], k=len(self.accesses))
        samples = [array("Q", [9 | (USER | EXACT) << 32 | 208 << 48, ip, 1 | 1 << 32, 0, addr, 0,
                               1018, latency + rng.randrange(latency // 4), 2 | level << 5, 2,
                               *regs]).tobytes()
                   for (ip, addr, *regs), (level, latency, _) in zip(self.accesses, levels)]

        def rounds():
            for first in range(0, count, PER_ROUND):
                nr = min(PER_ROUND, count - first)
                words = array("Q", b"".join(rng.choices(samples, k=nr)))
                words[3::26] = array("Q", range(10**12 + 1000 * first,
                                                10**12 + 1000 * (first + nr), 1000))
                yield words.tobytes()

        return capture, rounds()
