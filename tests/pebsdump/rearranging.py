# SPDX-License-Identifier: GPL-2.0
"""Captures of small programs on a cache that starts cold, for the advice on layouts."""

import json
import re

from harness import TOP, Case, Elf
from perfdata import S, Capture, Event
from stepping import FIELDS, GENERAL_REGISTERS, PROGRAMS, Trace, add_map

LOAD, STORE, HIT, MISS, HITM = 2, 4, 2 << 5, 4 << 5, 0x10 << 19
L1, L3, RAM = 0x08 << 5 | HIT, 0x40 << 5 | HIT, 0x80 << 5 | HIT
PROLOGUE = '#include <stdlib.h>\n#include "truth.h"\n'
MAIN = "\nint main(void) { prepare(); breakpoint(); run(); breakpoint(); }\n"
COMPILERS = [("gcc", "-O2"), ("gcc", "-O0"), ("clang", "-O2"), ("clang", "-O0")]


def scattered(kind, calls):
    """Has the calls made for each of some objects p, which lie apart, with another one in q."""
    return f"""
static struct {{ _Alignas(1024) {kind} object; }} pool[41];
static void prepare(void) {{}}
static void run(void)
{{
    for (int i = 0; i < 40; i++) {{
        {kind} *p = &pool[i].object, *q = &pool[40].object;
        __asm__("" : "+r"(p), "+r"(q));
        {calls}
    }}
}}
"""


class Run:
    """A function whose name ends in _tN stands for thread N. All else is thread 1."""

    def __init__(self, case, source, compiler="gcc", *flags, name="app.c"):
        if name.endswith(".cc"):
            source = source.replace("_Alignas", "alignas")
        self.case, self.source = case, case.write(PROLOGUE + source + MAIN, name)
        self.compiler, self.flags = compiler, [f"-I{PROGRAMS}", "-no-pie", "-w", *flags]
        self.flags += ["-O2"] * (not flags)
        self.build()

    def build(self):
        self.trace = Trace(self.case, self.source, self.compiler, *self.flags)
        self.code = {}
        for line in Elf(self.case.dir / "program").tool("objdump", "-dC", "-w").splitlines():
            if found := re.match(r"\w+ <(\w+).*>:", line):
                function = found[1]
            elif found := re.match(r" +(\w+):\t.*\t(?:lock )?(\w+) +([^#]*)", line):
                writes = found[3].strip().endswith(")") and not found[2].startswith(("cmp", "test"))
                self.code[int(found[1], 16)] = function, writes, writes and "mov" in found[2]

    def capture(self, stores=False, warm=False, only="", line_size=64):
        """Only loads are sampled unless stores is set, as in record's default mode."""
        events = [Event(name, FIELDS | S.ID | S.REGS_INTR, regs=GENERAL_REGISTERS)
                  for name in ["loads", "stores"][:1 + stores]]
        capture, holders, dirty = Capture(*events), {}, set()
        for words in self.trace.maps:
            add_map(capture, words)
        for time, access in enumerate(self.trace.accesses, 1):
            function, writes, is_store = self.code.get(access.ip, ("", False, False))
            if not re.match(only, function) or access.addr >> 40 == 0x7f:
                continue
            tid = int((re.findall(r"_t(\d+)$", function) or [1])[0])
            line = access.addr // line_size
            held = holders.setdefault(line, set())
            level, latency = ((L1, 5) if warm or tid in held else
                              (L3 | HITM, 90) if line in dirty else (RAM, 200))
            if tid not in held:
                dirty.discard(line)
            holders[line] = {tid} if writes else held | {tid}
            dirty |= {line} if writes else set()
            more = dict(ip=access.ip, addr=access.addr, time=time, tid=tid, cpu=tid,
                        regs_intr=[2, *access.regs])
            if not is_store:
                capture.sample(events[0], weight=latency, data_src=LOAD | level, **more)
            elif is_store and stores:
                capture.sample(events[1], data_src=STORE | (L1 if level == L1 else L1 ^ HIT | MISS),
                               **more)
        return self.case.write(capture)

    def advice(self, *arguments, kinds=("reorder", "split", "pad"), **more):
        self.report = self.case.report(*arguments, self.capture(**more))
        return [piece for piece in self.report["advice"] if piece["kind"] in kinds]

    def apply(self):
        """The last report's advice."""
        report = self.case.write(json.dumps(self.report), "report.json")
        self.source.write_text(self.case.execute(TOP / "scripts" / "apply-advice", report,
                                                 self.source))
        self.build()


class Rearranging(Case):
    def only(self, pieces, kind):
        self.assertEqual([piece["kind"] for piece in pieces], [kind], pieces)
        return pieces[0]

    def order(self, piece, key="order"):
        return [entry["member"] for entry in piece[key]]

    def offsets(self, piece):
        return {entry["member"]: entry.get("offset") for entry in piece["order"]}

    def cure(self, run, kind, **more):
        """The one piece of advice, which goes away once it is applied."""
        piece = self.only(run.advice(**more), kind)
        run.apply()
        self.assertEqual(run.advice(**more), [])
        return piece
