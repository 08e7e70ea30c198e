# SPDX-License-Identifier: GPL-2.0
"""What a page says of itself, what it leaves out, and how it stays usable."""

import shlex

from selenium.webdriver import Keys

from depot import BASE, FIELDS, HEAP, HITM, LOAD, STORE, Depot
from page import PageCase, number
from perfdata import MMAP_DATA, USER, Capture, Event
from test_culprits import RAM, TLB_HIT, TLB_MISS

READ_SHARES = """
    return [...document.querySelectorAll(`#live-${arguments[0]} tr`)].slice(1).map(row =>
        [row.cells[0].innerText.split("\\n")[0], row.cells[3].innerText]);
"""


class Trust(PageCase):
    def all_samples(self, key):
        """The last rows too."""
        return {name: number(text) for name, text in self.browser.execute_script(READ_SHARES, key)}

    def test_code_without_names_is_no_function(self):
        depot = Depot(self, 300)
        depot.capture.mmap("/gone/libz.so", 2 * BASE, 1 << 20)
        for n in range(900):
            depot.capture.sample(depot.events["loads"], ip=2 * BASE + n // 9, weight=200, time=9)
        self.open("report", depot.write(), "--pid=1")
        self.assertRegex(self.text("#warnings"), r"(?s)only the samples that pass --pid=1.*libz")
        self.assertRegex(self.text("#lead"), r"(?s)no name takes \d\d%.* in /gone/libz.so")
        self.assertNotIn("COSTLIEST FUNCTION", self.text("#lead"))
        self.assertHas(self.rows("functions")[0], name="(no name, in libz.so)", Samples="900")

    def test_tlb_misses_are_shown_only_for_the_whole(self):
        capture = Capture(Event(fields=FIELDS))
        for n in range(40):
            capture.sample(ip=BASE, tid=1 + n % 2, addr=HEAP, weight=9, time=1 + n,
                           data_src=LOAD | RAM | (TLB_HIT if n % 4 else TLB_MISS))
        self.open("report", self.write(capture))
        self.assertIn("TLB miss 25%", self.text("#live-functions"))
        self.assertHas(self.rows("pages")[0], **{"TLB miss": "25.0%"})
        self.reveal(self.find("#live-threads tbody button")).click()
        self.assertNotIn("TLB", self.text("#live-functions") + self.text("#live-pages"))

    def test_each_table_adds_up(self):
        depot = Depot(self, 300)
        for n in range(50):
            depot.capture.sample(depot.events["loads"], ip=4096, weight=1, time=9)
        self.open("report", depot.write(), "-n", 2)
        for pick, total in ("all", 370), ("depot 1", len(depot.where(processes="depot 1")) + 50):
            self.choose("#pick-processes", pick)
            for key in "functions", "lines", "members", "allocations", "objects", "cache_lines":
                self.assertEqual(sum(self.all_samples(key).values()), total, key)
            self.assertEqual(self.all_samples("members")["(no known member)"], 50)

    def crowd(self):
        """One process has more rows than a page holds, each costlier than any of the others'."""
        capture = Capture(Event(fields=FIELDS))
        for n in range(2100 * 6):
            capture.sample(ip=BASE + n // 6, addr=HEAP + n // 6 * 4096, weight=900, time=1,
                           data_src=LOAD | 0x82 << 5)
        for pid in 2, 3, 4:
            for n in [0] * 5 + [pid] * 24 + list(range(10, 81)):
                capture.sample(pid=pid, ip=BASE + 5000 * n, addr=HEAP + 4096 * n, weight=5,
                               time=1, data_src=LOAD | 0xa << 5)
        self.open("report", self.write(capture))

    def test_each_process_has_the_top_row_of_its_own_report(self):
        self.crowd()
        for pid in 2, 3, 4:
            self.choose("#pick-processes", f"? {pid}")
            report = self.report("-p", pid)
            for key in "functions", "pages", "cache_lines":
                self.assertHas(self.rows(key)[0], name=report[key][0]["address"], Cycles="24.0%")
            self.assertNotIn("colder", self.text("#live-functions .footer"))

    def test_folded_rows_are_not_called_colder_than_a_selection(self):
        self.crowd()
        self.click("latency", "L1")
        self.assertIn("may be the costliest", self.text("#live-functions .footer"))

    def test_the_command_counts_what_is_selected(self):
        def check():
            options = shlex.split(self.text("#status code"))
            self.assertEqual(self.report("-e", "loads", *options)["events"][0]["samples"],
                             number(self.text("#status").split()[0]), options)

        self.open("report", Depot(self).write(), "--cpu=1,2")
        for key, name in [("functions", "weigh"), ("members", "parcel.weight"), ("latency", "RAM"),
                          ("lines", "depot.so.c:6"), ("allocations", "new_spare"),
                          ("threads", "worker 2"), ("pages", hex(HEAP))]:
            self.click(key, name)
            check()
        self.drag((0.1, 0.1), (0.7, 0.9))
        check()
        self.find("#clear").click()
        self.click("objects", "counters")
        check()

    def test_layout_draws_only_what_is_selected(self):
        depot = Depot(self, 300)
        for n in range(50):
            depot.capture.sample(depot.events["loads"], ip=4096, weight=1, time=9)
        self.open("report", depot.write())
        self.assertTrue(self.find(".struct").is_displayed())
        self.click("functions", "0x1000")
        self.assertFalse(self.find(".struct").is_displayed())
        self.assertIn("in no struct", self.text("#live-layout"))

    def test_a_band_is_named_after_most_of_its_samples(self):
        elf = self.library("many.so", "".join(f"long v{n}[8] = {{ 1 }};" for n in range(400)) +
                           "int f(void) { return 0; }")
        capture = Capture(Event(fields=FIELDS))
        elf.load(capture, BASE)
        capture.mmap("//anon", HEAP, 1 << 30, misc=USER | MMAP_DATA)
        names = sorted((name for name in elf.symbols if name[0] == "v"), key=elf.symbols.get)
        for n in range(80):
            capture.sample(addr=HEAP + (n << 20), time=1 + n)
        for hot, expected in (0, "many.so"), (900, names[200]):
            for name in names + [names[200]] * hot:
                capture.sample(addr=BASE + elf.symbols[name], time=5)
            self.open("report", self.write(capture))
            self.assertEqual(self.find_all(".objects span")[0].text, expected)

    def test_sharing_in_words(self):
        capture = Capture(Event(fields=FIELDS))
        for tid in 1, 2, 3, 4:
            for n in range(600 if tid > 1 else 90):
                capture.sample(tid=tid, cpu=tid, addr=4096 + 8 * tid, time=1 + n % 50,
                               ip=BASE + n % (30 if tid > 1 else 45), data_src=STORE if tid == 1
                               else LOAD | HITM * (tid == 2 and n == 0))
        self.open("report", self.write(capture))
        self.assertRegex(self.text("#lead"), r"(?s)4 threads use different.* 1,890 samples, 1 f")
        self.assertHas(self.rows("shared_lines")[0], Sharing="false sharing", **{"With HITM": "1"})
        self.assertEqual([row.text.split()[:3] for row in self.find_all(".below .named")],
                         [["1", "8", "store"], ["2", "16", "load"]])
        self.assertIn("load 20 1 ", self.find_all(".below .named")[1].text)


class Use(PageCase):
    def test_a_reload_keeps_the_selection_of_the_same_report(self):
        self.open("report", Depot(self).write())
        self.click("functions", "audit")
        self.browser.refresh()
        self.assertEqual(self.names("members"), ["parcel.weight"])
        self.pebsdump("report", "--html=page.html", Depot(self, 50).write())
        self.browser.refresh()
        self.assertEqual(self.find_all(".chip"), [])

    def test_a_menu_leaves_the_page_where_it_is(self):
        self.open("report", Depot(self).write())
        top = "return document.getElementById('live-layout').getBoundingClientRect().top"
        self.browser.execute_script("document.getElementById('live-layout').scrollIntoView()")
        self.browser.execute_script("scrollBy(0, 100)")
        before = self.browser.execute_script(top)
        self.browser.execute_script("document.getElementById('pick-processes').focus()")
        self.press(Keys.DOWN * 2)
        self.assertEqual(self.names("threads"), ["other 7"])
        self.assertAlmostEqual(self.browser.execute_script(top), before, delta=2)

    def test_escape_empties_a_filter_and_then_the_selection(self):
        self.open("report", Depot(self).write())
        self.click("functions", "weigh")
        self.reveal(self.find("#members-filter")).send_keys("head")
        for nr_rows, nr_chips in (2, 1), (5, 0):
            self.press(Keys.ESCAPE)
            self.assertEqual((len(self.rows("members")), len(self.find_all(".chip"))),
                             (nr_rows, nr_chips))

    def test_a_narrow_window_has_every_figure(self):
        old, new = Depot(self).write("old"), Depot(self, slow=20).write("new")
        self.addCleanup(self.browser.execute_cdp_cmd, "Emulation.clearDeviceMetricsOverride", {})
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": 640, "height": 900, "deviceScaleFactor": 1, "mobile": False})
        for arguments in ("report", old), ("diff", old, new):
            self.open(*arguments)
            self.assertEqual(self.browser.execute_script(
                "return [document.documentElement, ...document.querySelectorAll('#live section')]"
                ".filter(node => node.scrollWidth > node.clientWidth).map(node => node.id)"), [])
