# SPDX-License-Identifier: GPL-2.0
"""What was recorded is used: stacks, groups and cgroups; and what is not damage."""

import os
import struct
import subprocess

import perfdata
from harness import Case, column
from perfdata import BASIC, CONTEXT_USER, S, Capture, Event, padded
from records import BULK, Driver, fixed, raw_event

BASE = 1 << 32
KERNEL_IP = 0xffffffff81000000
CONTEXT_KERNEL, CONTEXT_DEFERRED = 2**64 - 128, 2**64 - 640
CALL_STACK, BRANCH_COUNTERS = 1 << 11, 1 << 19
READ_ID, READ_GROUP = 4, 8
FUNCTIONS = "".join(f"int {name}(void) {{ return 1; }}\n" for name in ("inner", "outer", "top"))
SIGNALLED = """#include <signal.h>
#include <stdlib.h>
static volatile char area[64 << 12];
#define KEPT static __attribute__((noinline))
KEPT void inner(void) { for (int i = 1; i < 64; i++) area[i << 12] = 1; }
KEPT void handler(int sig) { volatile char *p = __builtin_alloca(sig); *p = 0; inner(); *p = 0; }
KEPT void outer(void) { raise(SIGUSR1); area[0] = 1; }
int main(void) { signal(SIGUSR1, handler); outer(); return 0; }
"""


class Recorded(Case):
    def loaded(self, *events):
        elf, capture = self.library("a.so", FUNCTIONS), Capture(*events)
        capture.comm("app")
        elf.load(capture, BASE)
        return capture, {name: BASE + vaddr for name, vaddr in elf.symbols.items()}

    def stacks(self, *arguments):
        rows = self.dump("-F", "callchain", *arguments)
        return [column(row["callchain"], "symbol") for row in rows]

    def test_dwarf_stacks_are_unwound_through_a_signal(self):
        self.need_perf()
        for flags in [], ["-fno-asynchronous-unwind-tables"]:
            self.compile("app", SIGNALLED, "-fomit-frame-pointer", *flags)
            self.execute("perf", "record", "-qN", "-e", "page-faults:u", "-c", 1, "--call-graph",
                         "dwarf,32768", "-m", 1024, "-o", "perf.data", "./app")
            stacks = [s for s in self.stacks() if s[0] == "inner"]
            self.assertGreater(len(stacks), 60)
            for stack in stacks:
                self.assertEqual([n for n in stack if n in ("inner", "handler", "outer", "main")],
                                 ["inner", "handler", "outer", "main"])
        self.assertRegex(self.pebsdump("report", "--folded"), r"main;outer;.*handler;inner 6\d\n")

    def test_an_lbr_stack_replaces_the_frame_pointers(self):
        capture, at = self.loaded(Event(fields=BASIC | S.CALLCHAIN | S.BRANCH_STACK,
                                        branch_type=CALL_STACK))
        calls = [2, at["outer"], at["inner"], 0, at["top"], at["outer"], 0]
        capture.sample(ip=at["inner"] + 1, time=1, branch_stack=calls,
                       callchain=[3, CONTEXT_USER, at["inner"] + 1, 0xbad])
        capture.sample(ip=KERNEL_IP, time=2, branch_stack=calls, misc=perfdata.KERNEL,
                       callchain=[2, CONTEXT_KERNEL, KERNEL_IP])
        self.assertEqual(self.stacks("--kallsyms=/dev/null", self.write(capture)),
                         [["inner", "outer", "top"], [None, "inner", "outer", "top"]])

    def test_deferred_chains_are_joined_however_late_they_come(self):
        capture, at = self.loaded(Event(fields=BASIC | S.CALLCHAIN))
        for time, cookie in (1, 7), (2, 8), (3, 7), (4, 9):
            capture.sample(ip=KERNEL_IP, time=time, misc=perfdata.KERNEL,
                           callchain=[4, CONTEXT_KERNEL, KERNEL_IP, CONTEXT_DEFERRED, cookie])
        capture.sideband(22, capture.words([8, 1, at["top"]]), time=5)
        for time in range(6, 11):
            capture.sample(ip=at["top"], time=time, callchain=[2, CONTEXT_USER, at["top"]])
            capture.end_round()
        capture.sideband(22, capture.words([7, 2, at["inner"], at["outer"] + 1]), time=20)
        late = [None, "inner", "outer"]
        self.assertEqual(self.stacks("--kallsyms=/dev/null", self.write(capture)),
                         [late, [None, "top"], late, [None]] + [["top"]] * 5)

    def test_members_of_a_group_get_figures(self):
        leader = Event("cycles", BASIC | S.ID | S.READ, read_format=READ_GROUP | READ_ID)
        member = Event("faults", leader.fields, period=0, read_format=leader.read_format)
        capture, at = self.loaded(leader, member)
        for time, (name, faults) in enumerate([("inner", 5), ("outer", 5), ("top", 12)], 1):
            capture.sample(ip=at[name], time=time, read=[2, time, leader.id, faults, member.id])
        report = self.report(self.write(capture))
        self.assertEqual(column(report["events"], "event", "period"),
                         [("cycles", 3000), ("faults", 12)])
        # A filter must not hand the counts of what it hides to what it shows.
        self.assertEqual(column(self.report("-e", "faults", "--time=0.000000003,")["functions"],
                                "symbol", "period"), [("top", 7)])

    def test_branch_counters_belong_to_the_group(self):
        fields = BASIC | S.ID | S.BRANCH_STACK | S.WEIGHT
        plain, counting = Event("a", fields), Event("b", fields, branch_type=BRANCH_COUNTERS)
        capture = Capture(plain, counting)
        capture.groups = [(0, 2)]
        capture.sample(plain, time=1, branch_stack=[1, 16, 32, 0, 0x55], weight=9)
        self.assertHas(self.dump(self.write(capture))[0], weight=9)

    def test_cgroups(self):
        capture = Capture(raw_event(fields=S.CGROUP))
        driver = Driver(capture)
        for number, path in enumerate(["/web", "/web/a", "/webs"], 1):
            capture.sideband(19, capture.words([number]) + padded(path))
            driver.sample([fixed(3, tsc=number)] * 2, number, BULK, cgroup=number)
        driver.sample([fixed(3)], 9, cgroup=9)
        self.assertEqual(column(self.dump(self.write(capture)), "cgroup")[::2],
                         ["/web", "/web/a", "/webs", None])
        for option in "--cgroup=/web", "-Gweb/":
            self.assertEqual(column(self.dump("-F", "time", option), "time"), [1, 1, 2, 2])
        self.assertHas(self.report("--cgroup=/")["events"][0], samples=6)

    def test_mmap2_from_before_protection_was_added(self):
        capture = Capture()
        for number, path in enumerate(["/opt/demo/bin/app", "[vsys]"], 1):
            body = struct.pack("<IIQQQ24x", 1, 1, number << 12, 4096, 0) + padded(path)
            capture.sideband(10, body, perfdata.USER)
            capture.sample(ip=number << 12, time=1)
        self.assertEqual(column(self.dump(self.write(capture)), "dso"),
                         ["/opt/demo/bin/app", "[vsys]"])

    def test_duplicates_are_called_so_even_beside_a_loss(self):
        capture = Capture(raw_event())
        driver = Driver(capture)
        samples = [driver.sample([fixed(3)] * 2, time, BULK) for time in range(1, 6)]
        capture.frames = [samples[n] for n in (0, 1, 1, 2, 4)]
        result = self.check(self.write(capture), status=1)
        self.assertHas(result["books"][0], duplicates=2, missing=2)
        self.assertIn("2 records of CPU 0 are duplicates", result["problems"][0]["reason"])

    def test_an_empty_overwritten_ring_is_not_the_periods_fault(self):
        capture = Capture(raw_event(config2=1 << 16, backward=True))
        capture.comm("app")
        self.check(self.write(capture))
        self.assertIn("--overwrite", self.errors)
        self.assertNotIn("lower -c", self.errors)

    def test_output_to_a_descriptor_keeps_its_place(self):
        capture = Capture()
        capture.sample(ip=1, time=1)
        self.write(capture)
        os.symlink("/dev/stdout", self.dir / "link")
        for path in "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "link":
            with self.write("before\n", "log").open("a") as log:
                self.pebsdump("dump", "-F", "period", "-o", path, stdout=log)
            self.assertEqual((self.dir / "log").read_text(), "before\nperiod=1000\n")

    def test_convert_keeps_a_capture_private_and_refuses_a_pipe_at_once(self):
        capture = Capture()
        capture.sample(time=1)
        path = self.write(capture)
        for mode in 0o600, 0o640:
            path.chmod(mode)
            self.pebsdump("convert", "-o", mode, umask=0o022)
            self.assertEqual((self.dir / str(mode)).stat().st_mode & 0o777, mode)
        self.refused("is a pipe", "convert", "-o", "/dev/stdout", stdin=subprocess.DEVNULL)
