# SPDX-License-Identifier: GPL-2.0
"""Write perf.data files, for inputs that no recorder here can be made to produce.

This follows the format's documentation and shares nothing with pebsdump. The
tests have perf itself read what it writes.
"""

import struct
import subprocess
from enum import IntFlag

KERNEL, USER, EXACT, MMAP_DATA, COMM_EXEC, MMAP_BUILD_ID = 1, 2, 1 << 14, 1 << 13, 1 << 13, 1 << 14
CONTEXT_USER = 2**64 - 512

S = IntFlag("S", "IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK "
            "REGS_USER STACK_USER WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX "
            "CGROUP DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT")
BASIC = S.IP | S.TID | S.TIME | S.CPU | S.PERIOD

SAMPLE_ORDER = ("IDENTIFIER IP TID TIME ADDR ID STREAM_ID CPU PERIOD READ CALLCHAIN RAW "
                "BRANCH_STACK REGS_USER STACK_USER WEIGHT WEIGHT_STRUCT DATA_SRC TRANSACTION "
                "REGS_INTR PHYS_ADDR CGROUP DATA_PAGE_SIZE CODE_PAGE_SIZE").split()
TRAILER_ORDER = "TID TIME ID STREAM_ID CPU IDENTIFIER".split()


def padded(text, unit=8):
    data = (text if isinstance(text, bytes) else text.encode()) + b"\0"
    return data + bytes(-len(data) % unit)


class Event:
    def __init__(self, name="loads", fields=BASIC, pmu=4, config=0x81d0, period=1000,
                 read_format=0, regs=0, branch_type=0, config2=0, backward=False, clock=None):
        self.name, self.fields, self.pmu, self.config = name, fields, pmu, config
        self.period, self.read_format, self.regs = period, read_format, regs
        self.branch_type, self.config2, self.backward = branch_type, config2, backward
        self.id, self.clock = None, clock


class Capture:
    """Frames are added in file order. Each method returns the bytes that it added."""

    def __init__(self, *events, order="<", attr_size=128):
        self.events = events or (Event(),)
        for number, event in enumerate(self.events):
            event.id = 100 + number
        self.order, self.attr_size = order, attr_size
        self.frames, self.build_ids, self.tracing = [], [], None
        self.release, self.groups = None, []

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def words(self, values):
        return self.pack(f"{len(values)}Q", *values)

    def encode(self, kind, body, misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def add(self, kind, body, misc=0):
        self.frames.append(self.encode(kind, body, misc))
        return self.frames[-1]

    def field(self, name, event, values):
        if name == "TID":
            return self.pack("ii", values.get("pid", 1), values.get("tid", values.get("pid", 1)))
        if name == "CPU":
            return self.pack("II", values.get("cpu", 0), 0)
        defaults = {"ID": event.id, "IDENTIFIER": event.id, "PERIOD": event.period}
        value = values.get(name.lower(), defaults.get(name, 0))
        if name == "RAW":
            return self.pack("I", len(value)) + value
        return self.words(value if isinstance(value, list) else [value])

    def fields(self, names, event, values):
        return b"".join(self.field(n, event, values) for n in names if event.fields & S[n])

    def sample(self, event=None, misc=USER | EXACT, **values):
        return self.add(9, self.fields(SAMPLE_ORDER, event or self.events[0], values), misc)

    def sideband(self, kind, body, misc=0, event=None, **values):
        trailer = self.fields(TRAILER_ORDER, event or self.events[0], values)
        return self.add(kind, body + trailer, misc)

    def mmap(self, path, start, size, pgoff=0, pid=1, time=0, misc=USER, build_id=b"", inode=None):
        """inode is (major, minor, number, generation)."""
        identity = (self.pack("IIQQ", *inode) if inode else
                    struct.pack("B3x20s", len(build_id), build_id))
        body = self.pack("iiQQQ", pid, pid, start, size, pgoff) + identity + self.pack("II", 5, 2)
        misc |= MMAP_BUILD_ID if build_id else 0
        return self.sideband(10, body + padded(path), misc, pid=pid, time=time)

    def comm(self, name, pid=1, tid=None, time=0, misc=0):
        body = self.pack("II", pid, tid or pid) + padded(name)
        return self.sideband(3, body, misc, pid=pid, tid=tid or pid, time=time)

    def task(self, kind, pid, tid, parent, time):
        body = self.pack("IIIIQ", pid, parent, tid, parent, time)
        return self.sideband(kind, body, pid=pid, tid=tid, time=time)

    def fork(self, pid, tid=None, parent=1, time=0):
        return self.task(7, pid, tid or pid, parent, time)

    def exit(self, pid, tid=None, time=0):
        return self.task(4, pid, tid or pid, 1, time)

    def lost_samples(self, count, event=None, time=0):
        return self.sideband(13, self.words([count]), event=event, time=time)

    def end_round(self):
        return self.add(68, b"")

    def build_id(self, path, value, misc=USER):
        body = self.pack("i", -1) + struct.pack("20sB3x", value, len(value)) + padded(path, 64)
        self.build_ids.append(self.encode(0, body, misc | 1 << 15))

    def tracepoint(self, system, text):
        self.tracing = b"".join([
            b"\x17\x08\x44tracing0.6\0", self.pack("BBI", self.order == ">", 8, 4096),
            b"header_page\0", bytes(8), b"header_event\0", bytes(8), self.pack("II", 0, 1),
            system.encode() + b"\0", self.pack("IQ", 1, len(text)), text.encode(), bytes(16)])

    def compress(self, kind, piece=200):
        """Cut one zstd stream into frames of type 81 or 83, with no regard for its contents."""
        stream = subprocess.run(["zstd", "-cq"], input=self.data(), stdout=subprocess.PIPE,
                                check=True).stdout
        self.frames = []
        for start in range(0, len(stream), piece):
            part = stream[start:start + piece]
            self.add(kind, part if kind == 81 else
                     self.words([len(part)]) + part + bytes(-len(part) % 8))

    def attr(self, event):
        # sample_id_all, use_clockid, write_backward
        bits = [18] + [25] * (event.clock is not None) + [27] * event.backward
        flags = sum(1 << (bit if self.order == "<" else 63 - bit) for bit in bits)
        attr = self.pack("IIQQQQQ16xQQQ4xiQ", event.pmu, self.attr_size, event.config, event.period,
                         event.fields, event.read_format, flags, event.config2, event.branch_type,
                         event.regs, event.clock or 0, event.regs)
        return attr.ljust(self.attr_size, b"\0")[:self.attr_size]

    def string(self, text):
        return self.pack("I", len(padded(text, 64))) + padded(text, 64)

    def features(self):
        names = b"".join(self.attr(e) + self.pack("I", 1) + self.string(e.name) +
                         self.words([e.id]) for e in self.events)
        features = {1: self.tracing, 2: b"".join(self.build_ids), 3: self.string("host"),
                    4: self.release and self.string(self.release), 6: self.string("x86_64"),
                    12: self.pack("II", len(self.events), self.attr_size) + names,
                    17: self.groups and self.pack("I", len(self.groups)) + b"".join(
                        self.string("{anon_group}") + self.pack("II", *g) for g in self.groups)}
        return {number: blob for number, blob in features.items() if blob}

    def data(self):
        return b"".join(self.frames)

    def head(self, data_size):
        count = len(self.events)
        attrs = b"".join(self.attr(e) + self.words([104 + 8 * i, 8])
                         for i, e in enumerate(self.events))
        attrs_at = 104 + 8 * count
        return self.words([
            0x32454c4946524550, 104, self.attr_size + 16, attrs_at, len(attrs),
            attrs_at + len(attrs), data_size, 0, 0, sum(1 << n for n in self.features()), 0, 0, 0,
        ] + [e.id for e in self.events]) + attrs

    def tail(self, data_size):
        blobs = list(self.features().values())
        offset, table = len(self.head(0)) + data_size + 16 * len(blobs), []
        for blob in blobs:
            table += [offset, len(blob)]
            offset += len(blob)
        return self.words(table) + b"".join(blobs)

    def file(self):
        data = self.data()
        return self.head(len(data)) + data + self.tail(len(data))

    def pipe(self):
        parts = [self.words([0x32454c4946524550, 16])]
        parts += [self.encode(64, self.attr(e) + self.words([e.id])) for e in self.events]
        for number, blob in self.features().items():
            if number == 1:
                blob += bytes(-len(blob) % 8)
                parts.append(self.encode(66, self.pack("II", len(blob), 0)) + blob)
            elif number != 2:
                parts.append(self.encode(80, self.words([number]) + blob))
        return b"".join(parts) + self.data()
