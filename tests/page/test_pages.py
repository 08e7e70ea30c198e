# SPDX-License-Identifier: GPL-2.0
"""Diffs, odd captures and names, and how a page looks with and without scripts."""

import re
from array import array

from depot import BASE, FIELDS, STORE, Depot
from page import PageCase, number
from perfdata import BASIC, USER, S, Capture, Event

HOSTILE = ["</script><script>alert(1)</script>", "<img src=x onerror=alert(1)>", "<!--<script>",
           "\"'><b>&amp;\\", "{{more}}${alert(1)}", "__proto__", "constructor"]
LONG = "shop::Index<" + ", ".join(["std::pair<const long, std::vector<int> >"] * 60) + ">::find"


class Pages(PageCase):
    def named(self, names, name="perf.data", count=1, weight=9):
        """Each is the name of a function, and the first of the event and the files too."""
        capture = Capture(Event(names[0], FIELDS))
        capture.comm(names[0][:15])
        capture.mmap("//anon", BASE, 1 << 20)
        self.write("".join(f"{BASE + 16 * n:x} 10 {text}\n" for n, text in enumerate(names)),
                   "tmp/perf-1.map")
        for n in list(range(len(names))) * count:
            capture.sample(ip=BASE + 16 * n, addr=BASE, weight=weight + (n == 0), time=1)
        self.write(capture, name)
        return f"--sysroot={self.dir}"

    def assertOnlyOurElements(self):
        self.assertEqual(self.find_all("img, script:not([type]) ~ script:not([type]), #still b,"
                                       "#lead b, body script:not([type]), [src], [onerror]"), [])

    def test_hostile_names_stay_text(self):
        sysroot = self.named(HOSTILE, "<img src=x>", 50)
        self.named(HOSTILE, "new", 50, 90)
        for arguments in ("report", "<img src=x>"), ("diff", "<img src=x>", "new"):
            self.open(*arguments, sysroot)
            self.assertCountEqual(self.names("functions"), HOSTILE)
            self.assertEqual(self.text("#pick-event").strip(), HOSTILE[0])
            self.assertIn("<img src=x>", self.browser.title)
            self.assertRegex(self.text("#lead"), "|".join(map(re.escape, HOSTILE)))
            for nth in 1, 2:
                self.reveal(self.find(f"#live-functions tbody tr:nth-child({nth}) button")).click()
            self.assertOnlyOurElements()
        self.disable_scripts()
        self.open("report", "<img src=x>", sysroot)
        self.assertLessEqual(set(HOSTILE), {cell.text for cell in self.find_all("#functions td")})
        self.assertOnlyOurElements()

    def test_hostile_types_and_members(self):
        depot = Depot(self, 100)
        library = self.dir / "depot.so"
        library.write_bytes(library.read_bytes().replace(b"parcel\0", b"<img >\0")
                            .replace(b"weight\0", b"<b>\"'&\0")
                            .replace(b"counters\0", b"</script\0"))
        self.open("report", depot.write(), "--sysroot=/")
        self.click("functions", "audit")
        for place in "#lead", "#live-members", "#live-layout":
            self.assertIn("<img >", self.text(place))
            self.assertIn("<b>\"'&", self.text(place))
        self.assertIn("</script.in", self.text("#live-shared_lines"))
        self.assertOnlyOurElements()

    def widths(self, selector):
        return [cell.size["width"] for cell in self.find_all(selector)]

    def assertFits(self):
        self.assertTrue(self.browser.execute_script(
            "return [document.documentElement, ...document.querySelectorAll('section')]"
            ".every(node => node.scrollWidth <= node.clientWidth)"))

    def test_long_names_leave_the_other_columns_their_room(self):
        self.open("report", self.named(["short", "other"]))
        usual = self.widths("#live-functions thead th")
        self.open("report", self.named(["x" * 3000, LONG]))
        self.assertEqual(self.widths("#live-functions thead th"), usual)
        self.assertLess(len(self.text("#lead .headline")), 120)
        self.click("functions", "shop::Index<…>::find")
        self.assertEqual(self.names("functions")[1], LONG)
        self.assertEqual(self.widths("#live-functions thead th"), usual)
        self.assertFits()
        self.disable_scripts()
        self.browser.refresh()
        self.assertFits()

    def test_a_page_says_what_it_folded_and_cut(self):
        self.open("report", self.named([f"f{n}_{'x' * 2000}" for n in range(2500)]))
        self.assertRegex(self.text("#live-functions .footer"),
                         r"10 of 2,000 rows.* 20.0% of the cycles are in colder rows")
        self.assertIn("names of over 512 bytes have lost their middles", self.text(".note"))

    def test_a_crowded_line_keeps_its_busiest_accesses(self):
        capture = Capture(Event(fields=FIELDS))
        for tid in range(1, 41):
            for time in range(tid):
                capture.sample(tid=tid, cpu=tid, ip=BASE, addr=4096, data_src=STORE, time=1 + time)
        self.open("report", self.write(capture))
        self.assertIn("40 threads use the same bytes", self.text("#lead"))
        self.assertEqual(re.findall(r"(\d+) 0 store", self.text(".below")),
                         [str(tid) for tid in range(9, 41)])
        self.assertIn("folded away: 8.", self.text(".below"))

    def test_too_many_combinations_make_a_pick_an_estimate(self):
        """A fifth of the samples are one thread's, and each of the rest has an IP of its own."""
        capture, count = Capture(Event(fields=S.IP | S.TID)), 120_000
        words = array("Q", [9 | USER << 32 | 24 << 48, 0, 1 | 1 << 32]) * count
        words[1::3] = array("Q", range(8192, 8192 + count))
        words[1::15] = array("Q", [4096]) * (count // 5)
        words[2::15] = array("Q", [1 | 2 << 32]) * (count // 5)
        capture.frames.append(words.tobytes())
        self.open("report", self.write(capture))
        self.assertHas(self.rows("functions")[0], name="0x1000", Samples="24,000")
        self.click("functions", "0x1000")
        self.assertRegex(self.text("#status"), r"^About 2[34],\d+ of 120,000 .* Approximate")
        thread, = self.rows("threads")
        self.assertRegex(thread["name"] + thread["Samples"], r" 2≈2[34]")

    def test_without_scripts(self):
        depot = Depot(self)
        self.disable_scripts()
        self.open("report", depot.write(), "-n", 2)
        self.assertEqual(self.find_all("#live"), [])
        self.assertIn("parcel takes", self.text("#lead"))
        self.assertTrue(self.find("#heat-map").is_displayed())
        tables = [node.text for node in self.find_all("section[data-key=members] table")]
        self.assertEqual([len(table.splitlines()) for table in tables], [3, 3])
        self.assertRegex(tables[1], f" {len(depot.where(members='parcel.weight'))} .*parcel weight")
        self.assertIn("ship (depot.so.c:12)", self.text("#shared_lines"))

    def test_light_and_dark(self):
        def brightness(selector, what):
            colour = self.find(selector).value_of_css_property(what)
            return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3

        self.open("report", Depot(self, 100).write())
        for scheme, sign in ("light", 1), ("dark", -1):
            self.emulate("setEmulatedMedia",
                         {"features": [{"name": "prefers-color-scheme", "value": scheme}]},
                         {"features": []})
            for ground, text in ("body", "h1"), ("#live-members", ".label"), (".struct .s6",) * 2:
                contrast = brightness(ground, "background-color") - brightness(text, "color")
                self.assertGreater(contrast * (-sign if ground == text else sign), 120, ground)

    def test_diff(self):
        old, new = Depot(self), Depot(self, slow=20)
        self.open("diff", old.write("old"), new.write("new"))
        before, after = (1000 * sum(s.latency for s in depot.where(members="parcel.weight"))
                         for depot in (old, new))
        self.assertIn(f"parcel.weight fell by {1 - after / before:.0%}", self.text("#lead"))
        self.assertNotIn("WORSENED", self.text("#lead"))
        changed, same, *_ = self.rows("members")
        self.assertHas(changed, name="parcel.weight", Before=f"{before:,}", After=f"{after:,}",
                       Verdict="better")
        self.assertEqual(number(changed["Change"]), after - before)
        self.assertHas(same, Change="0", Verdict="noise")
        bars = self.widths("#live-members tbody tr:first-child .pair i")
        self.assertAlmostEqual(bars[1] / bars[0], after / before, delta=0.01)
        self.click("functions", "Function")
        self.assertEqual(self.names("functions")[0], "audit")
        self.choose("#pick-event", "stores")
        self.assertEqual(self.names("functions"), ["scan", "ship"])

    def test_captures_that_lack_things(self):
        for fields in S.IP, S.IP | S.ADDR, BASIC, S.TIME:
            events = [Event("cycles", fields | S.ID), Event("cycles", fields | S.ID)]
            capture = Capture(*events)
            for n in range(300):
                capture.sample(events[n % 3 == 0], ip=4096 + n // 150, addr=4096 * (n % 2), time=n)
            self.open("report", self.write(capture))
            self.choose("#pick-event", "cycles (2)")
            self.drag((0.01, 0.1), (0.45, 0.9))
            self.assertRegex(self.text("#status"), r"^4\d of 100 samples")
            if fields & S.IP:
                self.assertEqual(self.names("functions"), ["0x1000"])
        self.open("report", "-e", "absent")
        self.assertIn("nothing to report", self.text("#lead"))

    def test_the_markup_is_valid(self):
        Depot(self, 100).write()
        for arguments in ["report"], ["report", "--type=parcel"], ["diff", *["perf.data"] * 2]:
            self.pebsdump(*arguments, "--html=page.html")
            self.execute("tidy", "-quiet", "-errors", "page.html")
