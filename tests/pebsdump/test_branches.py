# SPDX-License-Identifier: GPL-2.0
"""Branch stacks, in perf's samples and in raw records: dump, report, convert and record."""

import collections
import random
import re
import shlex
from pathlib import Path

import perfdata
import records
from harness import Case, cases, column
from perfdata import BASIC, S, Capture, Event
from recording import Mocked
from records import BULK, COMPACT, Driver, adaptive, raw_event, words

BASE = 1 << 32
KERNEL_IP = 0xffffffff81000000
ANY, CALL_STACK, HW_INDEX = 1 << 3, 1 << 11, 1 << 17
# perf's flags, and then the CPU's.
MISSED, PREDICTED, COND, CALL = 1, 2, 1 << 20, 4 << 20
LBR_MISSED, LBR_VALID, LBR_INDIRECT_JUMP, LBR_CALL, LBR_FAR = (
    1 << 63, 1 << 60, 1 << 56, 4 << 56, 8 << 56)
EMPTY = 0, 0, 0
FUNCTIONS = "".join(f"int {name}(void) {{ return {n}; }}\n"
                    for n, name in enumerate(("one", "two", "three")))
SPIN = """volatile int sink;
void spin(int n) {
    while (n--)
        sink = n;
}
int main(int argc, char **argv) { spin(argc); }
"""


def stack(*entries):
    return [len(entries)] + [word for entry in entries for word in entry]


def sampled(name="cycles", branch_type=ANY, fields=0):
    return Event(name, BASIC | S.BRANCH_STACK | fields, branch_type=branch_type)


def raw(branch_type=ANY, fields=0):
    return raw_event(fields=S.BRANCH_STACK | fields, branch_type=branch_type)


def arch_with(entries, ip):
    """An architectural record whose LBR group gives its depth."""
    body = words(ip, 1, 0, 0, 0, 0) + words(0, 0, len(entries), 0, 0, 0)
    body += b"".join(words(*entry) for entry in entries)
    return words(1 << 63 | 3 << 40 | 16 + len(body), 0) + body


class Branches(Case):
    def loaded(self, *events, **more):
        """Function "one" is on line 1, and so on."""
        elf, self.capture = self.library("a.so", FUNCTIONS), Capture(*events, **more)
        self.capture.comm("app")
        elf.load(self.capture, BASE)
        self.vaddr = elf.symbols
        return (BASE + elf.symbols[name] for name in ("one", "two", "three"))

    def drain(self, *drain, version=4, flags=BULK, own=(), **values):
        own = stack(*own)
        if self.capture.events[0].branch_type & HW_INDEX:
            own.insert(1, 0)
        Driver(self.capture, version=version, model=records.SAPPHIRE_RAPIDS, config=0xc4).sample(
            drain, 9, flags, branch_stack=own, **values)

    def stacks(self, *arguments):
        return column(self.dump("-F", "branches", *arguments), "branches")

    def test_the_tables_have_both_ends_in_the_source(self):
        one, two, three = self.loaded(sampled())
        call, loop = (one, two, PREDICTED | CALL | 7 << 4), (two, three, PREDICTED | COND)
        self.capture.sample(ip=one, time=1, branch_stack=stack(call, loop, call, EMPTY))
        self.capture.sample(ip=one, time=2, branch_stack=stack(
            (one, two, PREDICTED | CALL | 10 << 4), (two, three, MISSED | COND)))
        report = self.report(self.write(self.capture))
        source, dso = str(self.dir / "a.so.c"), str(self.dir / "a.so")
        self.assertEqual(report["branches"][0], {
            "event": "cycles", "percent": 60, "taken": 3, "mispredicted": 0,
            "mispredicted_percent": 0, "mean_cycles": 8, "kind": "call",
            "symbol": "one", "address": hex(self.vaddr["one"]), "line": 1, "file": source,
            "to_symbol": "two", "to_address": hex(self.vaddr["two"]), "to_line": 2,
            "to_file": source, "dso": dso, "to_dso": dso})
        self.assertEqual(report["mispredicted_branches"], [{
            "event": "cycles", "percent": 100, "mispredicted": 1, "taken": 2,
            "mispredicted_percent": 50, "kind": "conditional", "symbol": "two",
            "address": hex(self.vaddr["two"]), "line": 2, "file": source, "dso": dso}])
        text = self.pebsdump("report")
        self.assertRegex(text, r"Taken branches: cycles\n.*\n +60.00% +3 .* one .* two ")
        self.assertRegex(text, r"Mispredicted branches: cycles\n.*\n +100.00% +1 +2 +50.00% ")
        self.assertRegex(self.pebsdump("report", "--html"), "<h2>Mispredicted branches")
        self.assertEqual(len(self.report("--top=1")["branches"]), 1)

    def test_random_stacks_add_up_by_period(self):
        for seed in range(cases(3)):
            dice, events = random.Random(seed), [sampled(name, fields=S.ID) for name in "ab"]
            capture = Capture(*events)
            taken, missed = (collections.defaultdict(collections.Counter) for _ in "tm")
            for time in range(1, 300):
                event, period = dice.choice(events), dice.randrange(1, 10**6)
                entries = [(dice.randrange(1, 9), dice.randrange(1, 4),
                            dice.choice((MISSED, PREDICTED))) for _ in range(dice.randrange(33))]
                capture.sample(event, time=time, period=period, branch_stack=stack(*entries))
                for start, end, flags in entries:
                    taken[event.name][hex(start), hex(end)] += period
                    missed[event.name][hex(start)] += period * (flags == MISSED)
            report = self.report("--top=0", self.write(capture))
            for table, keys, sums in (("branches", ("address", "to_address"), taken),
                                      ("mispredicted_branches", ("address",), missed)):
                for name, weights in sums.items():
                    rows = [row for row in report[table] if row["event"] == name]
                    self.assertEqual(column(rows, *keys), [key for key, _ in weights.most_common()])
                    for row, (_, weight) in zip(rows, weights.most_common()):
                        self.assertAlmostEqual(row["percent"], 100 * weight / weights.total(),
                                               delta=0.006)

    def test_mean_cycles_survive_periods_whose_sum_would_wrap(self):
        self.capture = Capture(sampled())
        for period in 1 << 63, 1 << 63, 1:
            self.capture.sample(time=1, period=period, branch_stack=stack((1, 2, 7 << 4)))
        report = self.report(self.write(self.capture), status=1)
        self.assertHas(report["branches"][0], taken=2, mean_cycles=7)

    def test_what_the_cpu_did_not_say_is_not_made_up(self):
        one, two, _ = self.loaded(sampled())
        self.capture.sample(ip=one, time=1, branch_stack=stack((one, two, 0)))
        report = self.report(self.write(self.capture))
        self.assertHas(report["branches"][0], taken=1, mispredicted=None, kind=None,
                       mispredicted_percent=None, mean_cycles=None)
        self.assertEqual(report["mispredicted_branches"], [])

    def test_each_end_is_named_in_its_own_privilege_level(self):
        one, _, _ = self.loaded(sampled())
        self.write(f"{KERNEL_IP:x} T _text\n{KERNEL_IP + 64:x} T entry\n"
                   f"{KERNEL_IP + 4096:x} T _etext\n", "kallsyms")
        self.capture.mmap("[kernel.kallsyms]_text", KERNEL_IP, 4096, KERNEL_IP, pid=-1,
                          misc=perfdata.KERNEL)
        for time, misc, ip in (1, perfdata.USER, one), (2, perfdata.KERNEL, KERNEL_IP + 64):
            self.capture.sample(ip=ip, time=time, misc=misc,
                                branch_stack=stack((one, KERNEL_IP + 64, PREDICTED)))
        rows = self.report("--kallsyms=kallsyms", self.write(self.capture))["branches"]
        self.assertEqual(column(rows, "symbol", "to_symbol", "taken"), [("one", "entry", 2)])

    def test_big_endian_flags(self):
        one, two, _ = self.loaded(sampled(), order=">")
        self.capture.sample(ip=one, time=1, branch_stack=stack(
            (one, two, 1 << 63 | 7 << 44 | 4 << 40)))
        self.assertHas(self.report(self.write(self.capture))["branches"][0],
                       mispredicted=1, mean_cycles=7, kind="call")

    def test_raw_entries_of_each_form(self):
        self.capture = Capture(raw())
        self.drain(adaptive(branches=[(1, 2, LBR_MISSED | 7), EMPTY, (3, 4, 0)]),
                   adaptive(branches=[(1, 2, LBR_VALID | 7), (3, 4, LBR_CALL | 9),
                                      (5, 6, LBR_FAR | LBR_VALID | 1)]), own=[(8, 8, 0)])
        self.assertEqual(
            [column(entries, "from", "mispredicted", "cycles", "kind")
             for entries in self.stacks(self.write(self.capture))],
            [[("0x1", True, 7, None), ("0x3", False, None, None)],
             [("0x1", False, 7, "conditional"), ("0x3", False, None, "call"),
              ("0x5", False, 1, None)]])

    def test_convert_keeps_each_records_stack(self):
        for branch_type, version in (ANY, 4), (ANY | HW_INDEX, 4), (ANY, 15):
            one, two, three = self.loaded(raw(branch_type))
            lists = [[(one, two, LBR_CALL | LBR_VALID | 5), EMPTY],
                     [(two, three, LBR_MISSED | LBR_INDIRECT_JUMP | LBR_VALID | 6),
                      (one, two, LBR_CALL | LBR_VALID | 5)], [EMPTY, EMPTY]]
            self.drain(*(adaptive(ip=one, branches=entries) if version == 4 else
                         arch_with(entries, one) for entries in lists),
                       version=version, flags=BULK | COMPACT)
            self.pebsdump("convert", "-o", "plain", self.write(self.capture))
            self.assertEqual([len(entries) for entries in self.stacks()], [1, 2, 0])
            self.assertEqual(self.stacks("plain"), self.stacks())
            self.assertEqual(column(self.report()["branches"], "symbol", "taken"),
                             [("one", 2), ("two", 1)])
            self.assertEqual(self.report("plain")["branches"], self.report()["branches"])
            lines = self.execute("perf", "script", "-i", "plain", "-F", "brstack").splitlines()
            call = (hex(one), hex(two), "P", "5", "CALL")
            self.assertEqual(
                [re.findall(r"(0x\w+)/(0x\w+)/(.)/-/-/(\d+)/(\w+)", line) for line in lines],
                [[call], [(hex(two), hex(three), "M", "6", "IND"), call], []])

    def test_llvm_makes_a_profile_of_a_converted_capture(self):
        elf, self.capture = self.compile("app", SPIN), Capture(raw())
        self.capture.comm("app")
        elf.load(self.capture, BASE)
        start, end = next((int(a, 16), int(b, 16)) for a, b in re.findall(
            r"(\w+):.*\sj\w+ +(\w+) <spin", elf.tool("objdump", "-d")) if int(b, 16) < int(a, 16))
        loop = [(BASE + start, BASE + end, LBR_VALID | 3)] * 32
        self.drain(*[adaptive(ip=BASE + start, branches=loop)] * 10, flags=BULK | COMPACT)
        self.pebsdump("convert", "-o", "plain", self.write(self.capture))
        self.execute(max(Path("/usr/lib").glob("llvm-*/bin/llvm-profgen")), "--binary=app",
                     "--perfdata=plain", "--format=text", "--output=profile")
        # The body, two lines into the function, lies between each two entries of a stack.
        self.assertRegex((self.dir / "profile").read_text(),
                         rf"^spin:.*\n(.*\n)* 2[.\d]*: {10 * 31}\n")

    def test_a_neighbours_entries_are_not_counted_but_a_bare_buffers_are(self):
        record = adaptive(branches=[(1, 2, 0)])
        self.capture = Capture(raw_event())
        self.drain(record, record)
        self.assertEqual(self.report(self.write(self.capture))["branches"], [])
        report = self.report("--raw=4", "--enabled=1", self.write(record * 2, "buffer"))
        self.assertEqual(column(report["branches"], "address", "taken"), [("0x1", 2)])

    def test_call_stacks_in_raw_records_are_call_chains(self):
        for fields in 0, S.CALLCHAIN:
            self.check_call_stacks(raw(CALL_STACK | HW_INDEX, fields))

    def check_call_stacks(self, event):
        one, two, three = self.loaded(event)
        calls = [(two, one, LBR_CALL), (three, two, LBR_CALL), EMPTY]
        self.drain(adaptive(ip=one + 1, branches=calls), adaptive(ip=three, branches=[EMPTY] * 3),
                   adaptive(ip=KERNEL_IP, branches=calls), flags=BULK | COMPACT,
                   callchain=[2, perfdata.CONTEXT_USER, 0xbad])
        self.pebsdump("convert", "-o", "plain", self.write(self.capture))
        for name in "perf.data", "plain":
            rows = self.dump("-F", "callchain", "--kallsyms=/dev/null", name)
            self.assertEqual([column(row["callchain"], "symbol") for row in rows],
                             [["one", "two", "three"], ["three"], [None, "one", "two", "three"]])
            self.assertIn("app;three;two;one 1000\n", self.pebsdump("report", "--folded", name))
            self.assertEqual(self.report(name)["branches"], [])
        self.assertRegex(self.execute("perf", "script", "-i", "plain", "-F", "ip,sym"),
                         r"^\s*\w+ one\s+\w+ two\s+\w+ three\n\n")


class Recording(Mocked):
    def line(self, *arguments, version=4, depth=32, status=0):
        command = self.mocked("--dry-run", *arguments, "--", "true", version=version,
                              events=("branches", "load_latency"))
        if depth:
            self.write(f"{depth}\n", "pmus/cpu/caps/branches")
        return " ".join(shlex.split(self.execute(*command, status=status))) + " "

    def test_stacks_go_in_bulk_where_records_hold_them(self):
        for arguments, version, option, is_bulk in [
            ("branches", 4, "-b", True), ("branches", 15, "-b", True), ("branches", 3, "-b", False),
            ("branches -g", 4, "-b -g", False), ("branches -a", 4, "-b", True),
            ("--call-graph=lbr", 4, "--call-graph lbr", True),
            ("--call-graph=lbr", 3, "--call-graph lbr", False),
            ("--call-graph=lbr -a", 4, "--call-graph lbr", False),
            ("--call-graph=fp", 4, "-g", False), ("-ga", 4, "-g", False),
        ]:
            line = self.line(*arguments.split(), version=version)
            self.assertIn(f" {option} ", line)
            self.assertEqual(("bulk=1" in line, " -R " in line), (is_bulk, is_bulk), line)

    def test_branches_records_no_data_and_is_bounded(self):
        line = self.line("branches")
        self.assertNotRegex(line, " -d | -W |intr-regs")
        rate = re.search(r"pebs/precise_branches,bulk=1,compact=1,period=\d+,rate=(\d+)", line)
        self.assertTrue(1e9 < int(rate[1]) * (60 + 16) * 1100 < 1.5e9, line)

    def test_refusals(self):
        for arguments, depth, cause in [
            ("branches", None, "offers no LBR"), ("--call-graph=lbr", None, "offers no LBR"),
            ("branches --call-graph=lbr", 32, "the one LBR"),
            ("branches --heap", 32, "--heap names data"), ("--call-graph=dwarf", 32, "fp or lbr"),
            ("--call-graph lbr", 32, "write --call-graph=lbr"),
        ]:
            self.line(*arguments.split(), depth=depth, status=2)
            self.assertRegex(self.errors, cause)
        self.refused("no branch stacks", "top", "branches")
