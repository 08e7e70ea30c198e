# SPDX-License-Identifier: GPL-2.0
"""The Layout view, where there is advice to reorder a struct."""

from page import PageCase
from rearranging import Run
from test_reorder import WIDE, WORTH_OF_EACH


class Proposal(PageCase):
    def test_both_layouts_stand_side_by_side(self):
        def hot_by_line(side):
            return [[box.get_attribute("textContent")
                     for box in line.find_elements("css selector", "div:not(.cold)")]
                    for line in side.find_elements("css selector", ".line")]

        run = Run(self, WIDE + WORTH_OF_EACH)
        for arguments in [], ["--type=item"]:
            self.open("report", *arguments, run.capture())
            now, proposed = self.find_all(".proposal > div")
            self.assertEqual(now.location["y"], proposed.location["y"])
            self.assertRegex(proposed.text, "^Proposed: 384 B")
            self.assertEqual(hot_by_line(now), [["key"], [], ["price"], [], ["count"], []])
            self.assertEqual(hot_by_line(proposed), [["key", "price", "count"], *[[]] * 5])
        self.open("report", run.capture(warm=True))
        self.assertEqual(self.find_all(".proposal > div"), [])
