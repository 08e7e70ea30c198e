# SPDX-License-Identifier: GPL-2.0
"""Build PEBS records from Intel's tables, and wrap them as the module does."""

import struct

from perfdata import BASIC, S, Event

BULK, COMPACT, REPAIRED, TIME_APPROX, PHYS_ADDR = 1, 2, 4, 8, 0x40
HASWELL, SKYLAKE, SAPPHIRE_RAPIDS = 0x3c, 0x5e, 0x8f
LOADS, STORES, LOAD_LATENCY = 0x81d0, 0x82d0, 0x01cd

NUMBERED = [f"r{n}" for n in range(8, 16)]
FIXED_REGS = "flags ip ax bx cx dx si di bp sp".split() + NUMBERED
ADAPTIVE_REGS = "flags ip ax cx dx bx sp bp si di".split() + NUMBERED
REGS = {name: 0x202 + 0x1111 * n for n, name in enumerate(FIXED_REGS)}
TOTALS = ("found delivered rejected filtered dropped repaired gaps skipped "
          "collision stale no_owner malformed").split()

REJECT_FORMAT = """name: pebs_reject
ID: 77
format:
\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;
\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;

\tfield:u8 reason;\toffset:8;\tsize:1;\tsigned:0;
\tfield:u8 format;\toffset:9;\tsize:1;\tsigned:0;
\tfield:u8 cpu_family;\toffset:10;\tsize:1;\tsigned:0;
\tfield:u8 cpu_model;\toffset:11;\tsize:1;\tsigned:0;
\tfield:u8 core_type;\toffset:12;\tsize:1;\tsigned:0;
\tfield:u32 offset;\toffset:16;\tsize:4;\tsigned:0;
\tfield:u32 size;\toffset:20;\tsize:4;\tsigned:0;
\tfield:u64 enabled;\toffset:24;\tsize:8;\tsigned:0;
\tfield:__data_loc u8[] record;\toffset:32;\tsize:4;\tsigned:0;

print fmt: "reason=%u", REC->reason
"""


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def fixed(version, status=1, ip=0x401000, addr=0, source=0, latency=0, tsx=0, tsc=0):
    record = words(*(REGS[r] for r in FIXED_REGS), status, addr, source, latency, ip, tsx, tsc)
    return record[:{1: 176, 2: 192, 3: 200}[version]]


def adaptive(status=1, ip=0x401000, tsc=0, memory=None, regs=False, xmm=None, branches=None,
             counters=None, retire=0, extra_bits=0, size=None):
    """memory is (address, source, latency, tsx), and counters maps bits to values."""
    groups, body = extra_bits, b""
    if memory:
        groups, body = groups | 1, body + words(*memory)
    if regs:
        groups, body = groups | 2, body + words(*(REGS[r] for r in ADAPTIVE_REGS))
    if xmm:
        groups, body = groups | 4, body + b"".join(x.to_bytes(16, "little") for x in xmm)
    if branches:
        groups |= 8 | len(branches) - 1 << 24
        body += b"".join(words(*branch) for branch in branches)
    if counters:
        groups |= 16
        body += words(sum(1 << bit for bit in counters), 0, *counters.values())
    size = 32 + len(body) if size is None else size
    return words(groups | retire << 32 | size << 48, ip, status, tsc) + body


def arch(status=1, ip=0x401000, tsc=0, retire=0, memory=None):
    """Any memory group goes in a second fragment."""
    record = words(1 << 63 | bool(memory) << 31 | 64, 0, ip, status, tsc, 1 << 16 | retire, 0, 0)
    if memory:
        record += words(1 << 62 | 80, 0, memory[0], 0, 0, 0, 0, *memory[1:])
    return record


def raw_event(name="pebs/loads/", fields=0, **more):
    return Event(name, BASIC | S.RAW | fields, pmu=12, **more)


def reject_payload(record, reason, version=2):
    payload = struct.pack("<H6xBBBBB3xIIQI", 77, reason, version, 6, HASWELL, 0, 0, len(record), 3,
                          len(record) << 16 | 36) + record
    return payload + bytes((4 - len(payload)) % 8)


class Driver:
    """The module's side of one event on one CPU. One cycle of its TSC is a nanosecond."""

    def __init__(self, capture, event=None, version=3, model=SKYLAKE, config=LOADS, cpu=0,
                 counter=0, enabled=1, root=None):
        self.capture, self.event = capture, event or capture.events[0]
        self.version, self.model, self.config = version, model, config
        self.cpu, self.counter, self.enabled = cpu, counter, enabled
        self.root = root or self.event.id
        self.totals = dict.fromkeys(TOTALS, 0)

    def count(self, number, *accounts):
        for account in ("found",) + accounts:
            self.totals[account] += number

    def payload(self, records, time, flags=0, repaired=(), grown=b"", phys=()):
        self.count(len(records), "delivered")
        self.totals["repaired"] += len(repaired)
        flags |= PHYS_ADDR * bool(phys)
        body = b"".join(records)
        bitmap = sum(1 << i for i in repaired).to_bytes((len(records) + 63) // 64 * 8, "little")
        rest = struct.pack(
            "<IBBBBBBHIIIIII", flags | REPAIRED * bool(repaired), self.version, self.counter, 6,
            self.model, 0, 0, len(records), self.cpu, self.config, len(records), len(body), 1, 0)
        rest += words(self.enabled, self.event.period, time, time, self.root)
        rest += words(*self.totals.values()) + grown
        header = struct.pack("<4sHH", b"PEBS", 1, 12 + len(rest)) + rest
        return header + body + (bitmap if repaired else b"") + words(*phys)

    def sample(self, records, time, flags=0, repaired=(), grown=b"", phys=(), **values):
        values.setdefault("period", self.event.period * len(records))
        return self.capture.sample(self.event, time=time, cpu=self.cpu, **values,
                                   raw=self.payload(records, time, flags, repaired, grown, phys))
