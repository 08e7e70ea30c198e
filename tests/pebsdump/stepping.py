# SPDX-License-Identifier: GPL-2.0
"""Captures of real programs, with no PMU: see programs/step.c."""

import collections

from harness import HERE
from perfdata import BASIC, MMAP_DATA, USER, S, Capture, Event

PROGRAMS = HERE / "programs"
FIELDS = BASIC | S.ADDR | S.WEIGHT | S.DATA_SRC
GENERAL_REGISTERS = 0xff00ff

Access = collections.namedtuple("Access", "ip addr regs")


def add_map(capture, words, **more):
    """words are those of a line of /proc/PID/maps."""
    start, end = (int(n, 16) for n in words[0].split("-"))
    capture.mmap(words[5] if words[5:] else "//anon", start, end - start, int(words[2], 16),
                 misc=USER if "x" in words[1] else USER | MMAP_DATA, **more)


class Trace:
    def __init__(self, case, source, compiler, *flags):
        if not (case.dir / "step").exists():
            case.execute("gcc", "-o", "step", PROGRAMS / "step.c", "-lZydis")
        case.execute(compiler, "-g", *flags, "-o", "program", PROGRAMS / source)
        self.maps, self.accesses, self.truth = [], [], collections.defaultdict(set)
        for line in case.execute("./step", "./program").splitlines():
            kind, *words = line.split()
            if kind == "map":
                self.maps.append(words)
            elif kind == "access":
                ip, addr, *regs = (int(word, 16) for word in words)
                self.accesses.append(Access(ip, addr, regs))
            else:
                for byte in range(int(words[1])):
                    self.truth[int(words[0], 16) + byte].add(" ".join(words[2:]))

    def capture(self, regs=True, shift=0, **more):
        capture = Capture(Event(fields=FIELDS | S.REGS_INTR * regs, regs=GENERAL_REGISTERS))
        for words in self.maps:
            add_map(capture, words)
        for access in self.accesses:
            capture.sample(ip=access.ip, addr=access.addr + shift, time=1, weight=10,
                           regs_intr=[2, *access.regs], **more)
        return capture
