# SPDX-License-Identifier: GPL-2.0
"""The fields of tracepoints."""

import random
import struct

from harness import Case, cases
from perfdata import BASIC, S, Capture, Event

FORMAT = "name: demo\nID: 77\nformat:\n" + "".join(
    "\tfield:%s;\toffset:%d;\tsize:%d;\tsigned:%d;\n" % field if field else "\n" for field in [
        ("unsigned short common_type", 0, 2, 0), None, ("short delta", 2, 2, 1),
        ("char comm[4]", 4, 4, 1), ("void * where", 8, 8, 1), ("u8 bytes[2]", 16, 2, 0),
        ("__data_loc char[] path", 20, 4, 1), ("__rel_loc char[] name", 24, 4, 1),
        ("int beyond", 400, 4, 1), None]) + 'print fmt: "%d", __print_flags(1, "", { 1 / 0, "" })\n'
RAW = struct.pack("<Hh4sQ2s2xII8s", 77, -2, b"cat", 2**63, b"ab", 4 << 16 | 28, 4 << 16 | 4,
                  b"/ab\0xyz")


class Trace(Case):
    def fields(self, text, **more):
        capture = Capture(Event("test:demo", BASIC | S.RAW, pmu=2, config=77))
        capture.tracepoint("test", text)
        capture.sample(time=1, raw=RAW)
        return self.dump("-F", "time,trace", self.write(capture), **more)[0].get("trace")

    def test_each_kind_of_field(self):
        self.assertEqual(self.fields(FORMAT), {"delta": -2, "comm": "cat", "bytes": "6162",
                                               "where": "0x8000000000000000", "path": "/ab",
                                               "name": "xyz"})

    def test_a_spoilt_format_still_gives_the_sample(self):
        rng = random.Random(1)
        for _ in range(cases(40)):
            at = rng.randrange(len(FORMAT))
            text = (FORMAT[:at] + rng.choice(["", "[", "(", "*", ";", "\n", '"', "-9", "9" * 12]) +
                    FORMAT[at + rng.choice([0, 1, 9, 999]):])
            with self.subTest(text):
                self.fields(text)
                self.assertEqual(self.errors, "")
