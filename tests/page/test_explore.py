# SPDX-License-Identifier: GPL-2.0
"""Investigating in a report, against sums worked out here."""

import collections
import re

from selenium.webdriver import Keys

from depot import HEAP, START, Depot
from page import PageCase, number

TABLES = "functions", "lines", "members", "allocations", "threads", "processes"


def counts(samples, key):
    return dict(collections.Counter(filter(None, (getattr(sample, key) for sample in samples))))


def cycles(samples):
    return sum(sample.latency for sample in samples)


class Explored(PageCase):
    def start(self, *options, **more):
        self.depot = Depot(self, **more)
        self.open("report", self.depot.write(), *options)

    def assertTables(self, event="loads", **picks):
        """Each table is narrowed by every pick but its own."""
        for key in TABLES:
            others = {other: name for other, name in picks.items() if other != key}
            self.assertEqual(self.samples(key), counts(self.depot.where(event, **others), key), key)

    def in_range(self):
        """The samples in the range that the page says is selected."""
        start, end, first, last = re.search(r"([\d.]+) ms to ([\d.]+) ms, (\w+) to (\w+)",
                                            self.text("#chip-range")).groups()
        times = [sample.time for sample in self.depot.samples]
        step = (max(times) - START) // 160 + 1
        left, right = (round(float(ms) * 1e6 / step) * step + START for ms in (start, end))
        return [sample for sample in self.depot.where() if left <= sample.time < right and
                int(first, 16) <= sample.addr <= int(last, 16)]


class Small(Explored):
    def test_findings_lead_and_link(self):
        # With misses there would be advice, which takes the place of two findings.
        self.start(far="L1")
        loads = self.depot.where()
        parcel = [sample for sample in loads if sample.members.startswith("parcel.")]
        data, function, sharing, loss = (node.text for node in self.find_all("#lead article"))
        self.assertLess(cycles(loads) - cycles(parcel), cycles(loads) / 200)
        self.assertIn("parcel takes over 99% ", data)
        self.assertIn(f"Its {len(parcel):,} samples took {cycles(parcel) / len(parcel):.0f} cycles",
                      data)
        level, count = collections.Counter(counts(parcel, "level")).most_common(1)[0]
        self.assertIn(f"{level} served {count / len(parcel):.0%}", data)
        self.assertRegex(data, r"goes to parcel.weight.* by weigh \(depot.so.c:6\).* new_parcel")
        self.assertRegex(function, r"(?s)weigh takes.*goes to parcel.weight")
        self.assertRegex(sharing, r"(?s)FALSE SHARING.*Thread 1 writes counters.in at byte 0 in "
                                  r"scan.*thread 2 uses counters.out at byte 8 in ship")
        self.assertIn("No loss", loss)
        self.assertTables()
        self.choose("#pick-event", "stores")
        self.browser.find_element("link text", "parcel.weight").click()
        self.assertTables(members="parcel.weight")

    def test_loss_is_a_finding(self):
        depot = Depot(self, 10)
        depot.capture.lost_samples(1234)
        self.open("report", depot.write())
        self.assertRegex(self.text("#lead"), r"^LOSS.*\n.*incomplete\.\n96% .*\(1234 of 1284\)")

    def test_from_code_to_data_and_back(self):
        self.start()
        self.click("functions", "weigh")
        self.assertTables(functions="weigh")
        share = cycles(self.depot.where(lines="depot.so.c:7")) / \
            cycles(self.depot.where(functions="weigh"))
        self.assertHas(self.rows("lines")[1], name="depot.so.c:7", Cycles=f"{share:.1%}",
                       Latency="5")
        self.click("members", "parcel.weight")
        self.assertTables(functions="weigh", members="parcel.weight")
        self.find("#chip-functions").click()
        self.assertTables(members="parcel.weight")
        self.browser.back()
        self.assertTables(functions="weigh", members="parcel.weight")
        self.find("#clear").click()
        self.click("allocations", "new_spare")
        self.assertTables(allocations="new_spare")
        self.click("allocations", "new_spare")
        self.assertTables()

    def test_the_clicked_table_stays_in_place(self):
        self.start()
        self.click("threads", "worker 2")
        top = "return document.getElementById('live-threads').getBoundingClientRect().top"
        button = self.browser.find_element("xpath", "//button[span='other 7']")
        before = self.browser.execute_script(top)
        button.click()
        self.assertNotIn("ship", self.names("functions"))
        self.assertAlmostEqual(self.browser.execute_script(top), before, delta=2)

    def test_event_process_and_thread(self):
        self.start()
        self.choose("#pick-processes", "other 7")
        self.assertTables(processes="other 7")
        self.choose("#pick-processes", "all")
        self.choose("#pick-threads", "worker 2")
        self.assertTables(threads="worker 2")
        self.choose("#pick-event", "stores")
        self.assertTables("stores", threads="worker 2")
        self.assertNotIn("Cycles", self.rows("functions")[0])

    def test_levels_and_cache_lines(self):
        self.start()
        self.click("latency", "RAM")
        self.assertTables(level="RAM")
        self.click("functions", "audit")
        slow = sorted(sample.latency for sample in self.depot.where(functions="audit", level="RAM"))
        self.assertHas(self.rows("latency")[1], name="RAM", Samples=str(len(slow)),
                       Min=str(slow[0]), p50=str(slow[(len(slow) - 1) // 2]), Max=str(slow[-1]))
        self.assertIn("counters.out 2 8 store 10", " ".join(self.text(".below").split()))
        self.reveal(self.find("#shared-narrow")).click()
        self.assertEqual(self.samples("members"), {"counters.in": 10, "counters.out": 10})

    def test_sort_filter_and_more_rows(self):
        self.start("-n", 3)
        self.assertEqual(self.names("functions"), ["weigh", "audit", "route"])
        self.click("functions", "Show more")
        self.click("functions", "Function")
        self.assertEqual(self.names("functions"), ["audit", "route", "scan", "ship", "weigh"])
        for is_falling in True, False:
            self.click("functions", "Samples")
            self.assertEqual([number(row["Samples"]) for row in self.rows("functions")],
                             sorted(counts(self.depot.where(), "functions").values(),
                                    reverse=is_falling))
        self.find("#members-filter").send_keys("HEAD. zo")
        self.assertEqual(self.names("members"), ["parcel.head.zone"])

    def test_layout(self):
        def boxes():
            return [(node.text.split("\n")[0], node.get_attribute("class").split()[0])
                    for node in self.find_all(".chooser + .struct .line div")]

        self.start()
        self.assertEqual(boxes(), [("head.id", "s1"), ("head.zone", "s0"), ("", "hole"),
                                   *[("text", "cold")] * 3, ("weight", "s6")])
        self.assertEqual(self.samples("layout"),
                         {name[7:]: n for name, n in counts(self.depot.where(), "members").items()
                          if name.startswith("parcel.")})
        self.click("functions", "route")
        self.assertEqual([name for name, shade in boxes() if shade == "s6"], ["head.zone"])
        self.find("#clear").click()
        self.choose("#layout-type", "head (16 B)")
        self.reveal(self.find(".struct .line div")).click()
        self.assertTables(members="parcel.head.id")
        self.click("members", "counters.out")
        self.assertEqual([name for name, _ in boxes()], ["in", "out"])

    def test_one_type(self):
        self.start("--type=head")
        self.assertEqual(self.samples("layout"),
                         {name: len(self.depot.where(members=f"parcel.head.{name}"))
                          for name in ("id", "zone")})

    def test_dragging_over_the_heat_map(self):
        self.start()
        self.drag((0.4, 0.7), (0.1, 0.3))
        inside = self.in_range()
        self.assertAlmostEqual(len(inside), 2000 * 0.3 * 0.4, delta=60)
        self.assertGreater(min(sample.addr for sample in inside), HEAP)
        for key in TABLES:
            self.assertEqual(self.samples(key), counts(inside, key), key)
        self.assertNotIn("route", self.names("functions"))
        self.assertNotIn("Approximate", self.text("#status"))
        self.drag((0.9, 0.5), (0.9, 0.5))
        self.assertTables()

    def test_keyboard(self):
        def tab_to(wanted):
            for _ in range(40):
                self.press(Keys.TAB)
                if self.browser.switch_to.active_element.get_attribute("id").startswith(wanted):
                    return
            self.fail(f"{wanted} cannot be reached")

        self.start()
        tab_to("pick-threads")
        self.press(Keys.DOWN)
        self.assertEqual(len(self.names("processes")), 1)
        self.press(Keys.ESCAPE)
        tab_to("map")
        self.press(Keys.RIGHT * 2 + Keys.DOWN, [Keys.CONTROL])
        self.press(Keys.RIGHT * 3 + Keys.DOWN * 2, [Keys.CONTROL, Keys.SHIFT])
        self.assertGreater(len(self.in_range()), 50)
        self.assertEqual(self.samples("members"), counts(self.in_range(), "members"))
        self.press(Keys.ESCAPE)
        tab_to("members-row")
        self.press(Keys.ENTER)
        self.assertTables(members="parcel.weight")
        # The page has been drawn again, and the focus must still be on that row.
        self.press(Keys.TAB + Keys.SPACE)
        self.assertTables(members=self.names("members")[1])


class Large(Explored):
    def test_picks_stay_exact_and_a_range_says_that_it_is_not(self):
        self.start(count=130000)
        self.click("functions", "audit")
        self.assertTables(functions="audit")
        self.assertNotIn("Approximate", self.text("#status"))
        self.assertRegex(self.rows("cache_lines")[0]["Samples"], "^≈")
        self.find("#clear").click()

        self.drag((0.3, 0.2), (0.9, 0.8))
        status, inside = self.text("#status"), self.in_range()
        self.assertIn("Approximate", status)
        self.assertAlmostEqual(number(status.split()[1]), len(inside), delta=len(inside) / 50)
        self.assertRegex(self.rows("functions")[0]["Samples"], "^≈")
        report = self.report("-e", "loads", *self.text("#status code").split())
        self.assertEqual(report["events"][0]["samples"], len(inside))

        # The rare event was not thinned along with the busy one.
        self.choose("#pick-event", "stores")
        self.assertNotIn("Approximate", self.text("#status"))
