# SPDX-License-Identifier: GPL-2.0
"""What "go tool pprof" itself makes of a profile. Go is 450 MB to install."""

import re

import test_stacks


class GoToolPprof(test_stacks.Stacks):
    def pprof(self, *arguments):
        self.pebsdump("convert", "--format=pprof", "-o", "profile")
        output = self.execute("go", "tool", "pprof", *arguments, "profile")
        self.assertEqual(self.errors, "")
        return output

    def top(self, *arguments):
        """Each function, with its own value and that with its callees."""
        rows = re.findall(r"^ *(\d+)\S* +\S+% +\S+% +(\d+)\S* +\S+% +(.*)",
                          self.pprof("-top", "-nodefraction=0", *arguments), re.M)
        return {name: (int(own), int(total)) for own, total, name in rows}

    def test_values_and_inlined_frames(self):
        self.costly_and_cheap()
        self.assertEqual(self.top(), {"fill (inline)": (304000, 304000), "inner": (0, 304000),
                                      "outer": (15000, 319000)})
        self.assertEqual(self.top("-sample_index=events", "-noinlines"),
                         {"inner": (2000, 2000), "outer": (3000, 5000), "top": (1000, 1000)})

    def test_labels(self):
        self.costly_and_cheap()
        self.assertEqual(self.top("-tagfocus=member=order.price")["outer"], (0, 4000))
        self.assertEqual(self.top("-tagfocus=level=L1")["outer"], (15000, 19000))

    def test_source_and_instructions(self):
        self.costly_and_cheap()
        self.assertRegex(self.pprof("-list=fill"), r"304000\S* +304000\S* +2:static inline")
        self.assertRegex(self.pprof("-disasm=inner"), r"304000\S* +304000.*\$0x1234")

    def test_several_events(self):
        self.loads_and_stores()
        self.assertEqual(self.top(), {"top": (7000, 7000)})
        self.assertEqual(self.top("-sample_index=events:stores"), {"outer": (1000, 1000)})
