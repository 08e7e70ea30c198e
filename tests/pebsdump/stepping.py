# SPDX-License-Identifier: GPL-2.0
"""Captures of real programs, with no PMU: see programs/step.c."""

import collections
import re

from harness import HERE, Case
from perfdata import BASIC, MMAP_DATA, USER, S, Capture, Event

PROGRAMS = HERE / "programs"
FIELDS = BASIC | S.ADDR | S.WEIGHT | S.DATA_SRC
GENERAL_REGISTERS = 0xff00ff
LIBRARY = re.compile(r"(std|__gnu_cxx|core|alloc)::|&|\[\]|string$|(sync|runtime)\.|.*\*$")
SCALAR = re.compile(r"\*$| int$")
INTERNALS = r"[ .|+](_M_|__(?!gnu_cxx::)|buf\.|inner\.|ptr\.)"

Access = collections.namedtuple("Access", "ip addr regs size", defaults=[1])


def add_map(capture, words, **more):
    """words are those of a line of /proc/PID/maps."""
    start, end = (int(n, 16) for n in words[0].split("-"))
    capture.mmap(words[5] if words[5:] else "//anon", start, end - start, int(words[2], 16),
                 misc=USER if "x" in words[1] else USER | MMAP_DATA, **more)


def split(name):
    """The type and the members in "quote bid+ask"; no type unless there are members."""
    kind, _, members = name.rpartition(" ")
    return (kind, members.split("+")) if kind and not SCALAR.search(name) else (None, [])


class Trace:
    def __init__(self, case, source, compiler, *flags):
        if not (case.dir / "step").exists():
            case.execute("gcc", "-o", "step", PROGRAMS / "step.c", "-lZydis")
        case.execute(compiler, *flags, *["-g"] * (compiler != "go"), "-o", "program",
                     PROGRAMS / source)
        self.maps, self.accesses, self.truth = [], [], collections.defaultdict(set)
        for line in case.execute("./step", "./program").splitlines():
            kind, *words = line.split()
            if kind == "map":
                self.maps.append(words)
            elif kind == "access":
                ip, addr, *regs, size = (int(word, 16) for word in words)
                self.accesses.append(Access(ip, addr, regs, size))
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


class KnownAnswers(Case):
    """For programs that say what is at each address: see programs/truth.h."""

    def trace(self, name, source, compiler, *flags):
        return Trace(self, self.write(source, name), compiler, f"-I{PROGRAMS}", *flags)

    def names(self, capture):
        rows = self.dump("-F", "addr,type,member", self.write(capture))
        return [f"{row.get('type', '')} {row.get('member', '')}".strip() for row in rows]

    def judge(self, trace, expected, share=0, **more):
        """No name may be wrong, and each expected one must be found.

        At least that share of the accesses to the program's own members must have a name.
        """
        own = {split(name)[0] for names in trace.truth.values() for name in names} - {None}
        found, wrong, named = set(), collections.Counter(), []
        for access, name in zip(trace.accesses, self.names(trace.capture(**more)), strict=True):
            self.assertNotRegex(name, INTERNALS)
            truths = [trace.truth.get(access.addr + i, set()) for i in range(access.size)]
            kind, members = split(name)
            parts = {f"{kind} {member}" for member in members} if kind in own else {name}
            if any(split(truth)[0] for truth in truths[0]) and "library" not in truths[0]:
                named.append(kind in own)
            if not name or not (truths[0] or kind in own):
                continue
            if LIBRARY.match(name) and "library" in truths[0]:
                continue
            # Each part is at some byte of the access, and each byte is in some part.
            if parts <= set().union(*truths) and all(parts & truth for truth in truths if truth):
                found |= parts | {name}
            else:
                wrong[name, f"{access.ip:x}", *sorted(truths[0])] += 1
        self.assertEqual(wrong, {})
        self.assertEqual(expected - found, set())
        self.assertGreaterEqual(sum(named) / len(named), share)

    def layout(self, name, capture):
        """A hole is None."""
        rows = self.report(f"--type={name}", self.write(capture))["layout"]
        return [(row.get("member"), row["member_offset"], row["size"]) for row in rows]
