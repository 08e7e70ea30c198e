# SPDX-License-Identifier: GPL-2.0
"""Captures of a library with much debug information: Ceph's librbd, which has 235 MB.

The library is not run. The samples are of its real instructions, with made-up addresses.
"""

import os
import random
import re
import subprocess

import stepping
from harness import Elf
from perfdata import Capture, Event

PACKAGES = ["librbd1", "librbd1-dbg"]
PATH = "/usr/lib/x86_64-linux-gnu/librbd.so.1"
BASE, SAMPLES, RUNS, RUN_LENGTH = 0x7f0000000000, 20_000, 150, 40


class Library:
    def __init__(self):
        self.elf = Elf(os.path.realpath(PATH))
        code = subprocess.check_output(["objdump", "-d", "--no-show-raw-insn", "-j", ".text", PATH],
                                       text=True)
        accesses = re.findall(r"^ +(\w+):\t(?:mov|cmp|add)\w* +.*\(%r(?!ip)", code, re.M)
        self.ips = [int(ip, 16) for ip in accesses]

    def capture(self, is_scattered: bool) -> bytes:
        """A real profile is nearer to the other kind: a few runs of code, some far the hottest."""
        rng, capture = random.Random(1), Capture(Event(fields=stepping.FIELDS))
        runs = [rng.randrange(len(self.ips) - RUN_LENGTH) for _ in range(RUNS)]
        self.elf.load(capture, BASE)
        for _ in range(SAMPLES):
            run = runs[min(int(rng.expovariate(5 / RUNS)), RUNS - 1)]
            ip = rng.choice(self.ips if is_scattered else self.ips[run:run + RUN_LENGTH])
            capture.sample(ip=BASE + ip, addr=0x10000000 + 8 * rng.randrange(1 << 20), time=1,
                           weight=10)
        return capture.file()
