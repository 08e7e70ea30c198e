# SPDX-License-Identifier: GPL-2.0
"""A generated capture of a small real library, and what is true of each of its samples."""

import collections
import random
import re
import struct

from perfdata import BASIC, MMAP_DATA, USER, S, Capture, Event

BASE, HEAP, START = 1 << 32, 1 << 40, 5 * 10**9
LOAD, STORE, HITM = 2, 4, 0x10 << 19
LEVELS = {"L1": 0xa << 5, "RAM": 0x82 << 5}
FIELDS = BASIC | S.ADDR | S.DATA_SRC | S.WEIGHT | S.ID
PARCEL_SIZE, NR_PARCELS = 256, 64
SOURCE = """struct head { long id; int zone; };
struct parcel { struct head head; char text[232]; long weight; };
struct counters { long in, out; } counters __attribute__((aligned(64)));
long weigh(volatile struct parcel *p)
{
    long n = p->weight;
    return n + p->head.id;
}
long audit(struct parcel *p) { return p->weight; }
int route(struct parcel *p) { return p->head.zone; }
void scan(void) { counters.in++; }
void ship(void) { counters.out++; }
int new_parcel(void) { return 1; }
int new_spare(void) { return 2; }
"""

# The function, which of its loads it is, the line, and the member with its offset.
LOADS = [("weigh", 0, 6, "weight", 248), ("weigh", 1, 7, "head.id", 0),
         ("audit", 0, 9, "weight", 248), ("route", 0, 10, "head.zone", 8)]
THREADS = {1: (1, "depot"), 2: (1, "worker"), 7: (7, "other")}

# The fields from "functions" on are the names that the page's tables have for it.
Sample = collections.namedtuple(
    "Sample", "event time addr latency level functions lines members allocations threads processes")


def heap_log(at):
    """In each process, three parcels in four are from new_parcel."""
    def record(kind, slot, *words):
        return struct.pack(f"<HHI{len(words)}Q", kind, len(words), slot, *words)

    chunks = b""
    for pid in 1, 7:
        records = [record(2, 0, 1, 0), record(1, 0, at["new_parcel"] + 2),
                   record(1, 1, at["new_spare"] + 2)]
        records += [record(4, n % 4 == 3, 2, HEAP + n * PARCEL_SIZE, PARCEL_SIZE)
                    for n in range(NR_PARCELS)]
        chunk = struct.pack("<4sIIIQ", b"CHNK", 4096, pid, pid, 1) + b"".join(records)
        chunks += chunk.ljust(4096, b"\0")
    return struct.pack("<8sIIQ", b"PEBSHEAP", 1, 0, 4096 + len(chunks)).ljust(4096, b"\0") + chunks


class Depot:
    def __init__(self, case, count=2000, slow=200, far="RAM"):
        """Loads of parcel.weight take about "slow" cycles. "route" runs only in the second half."""
        self.case, self.samples, rng = case, [], random.Random(1)
        elf = case.library("depot.so", SOURCE, "-O2", "-Wl,-Bsymbolic")
        self.at = {name: BASE + vaddr for name, vaddr in elf.symbols.items()}
        self.events = {name: Event(name, FIELDS, clock=1) for name in ("stores", "loads")}
        self.capture = Capture(*self.events.values())
        for tid, (pid, comm) in THREADS.items():
            if tid == pid:
                self.capture.comm(comm, pid)
                elf.load(self.capture, BASE, pid=pid)
                self.capture.mmap("//anon", HEAP, 1 << 20, pid=pid, misc=USER | MMAP_DATA)
            else:
                self.capture.fork(pid, tid)
                self.capture.comm(comm, pid, tid)

        ips = {name: re.findall(r"(\w+):.*\(%rdi\)", elf.tool("objdump", f"--disassemble={name}"))
               for name in ("weigh", "audit", "route")}
        for n in range(count):
            weights = [5, 3, 1, 4 * (2 * n > count)]
            (function, nth, line, member, offset), = rng.choices(LOADS, weights)
            parcel, is_slow = rng.randrange(NR_PARCELS), member == "weight" and rng.random() < 0.9
            self.add("loads", n, BASE + int(ips[function][nth], 16),
                     HEAP + parcel * PARCEL_SIZE + offset, rng.choice(list(THREADS)),
                     slow + rng.randrange(50) if is_slow else 5, far if is_slow else "L1",
                     function, line, f"parcel.{member}",
                     "new_spare" if parcel % 4 == 3 else "new_parcel")
        for n in range(40):
            function, line, member = (("scan", 11, "in"), ("ship", 12, "out"))[n % 2]
            self.add("loads" if n % 4 > 1 else "stores", n, self.at[function],
                     self.at["counters"] + n % 2 * 8, 1 + n % 2, 5 * (n % 4 > 1), "L1", function,
                     line, f"counters.{member}", None)

    def add(self, event, n, ip, addr, tid, latency, level, function, line, member, site):
        (pid, comm), time = THREADS[tid], START + 1000 * n
        self.capture.sample(self.events[event], ip=ip, addr=addr, pid=pid, tid=tid, time=time,
                            weight=latency, cpu=tid,
                            data_src=(LOAD if event == "loads" else STORE) | LEVELS[level] |
                            HITM * (member == "counters.out" and n % 8 == 3))
        self.samples.append(Sample(event, time, addr, latency, level, function,
                                   f"depot.so.c:{line}", member, site, f"{comm} {tid}",
                                   f"{THREADS[pid][1]} {pid}"))

    def write(self, name="perf.data"):
        self.case.write(heap_log(self.at), f"{name}.heap")
        return self.case.write(self.capture, name)

    def where(self, event="loads", **wanted):
        return [sample for sample in self.samples if sample.event == event and
                all(getattr(sample, key) == value for key, value in wanted.items())]
