# SPDX-License-Identifier: GPL-2.0
"""The view of a function's source, which --with-source adds."""

import os

from depot import SOURCE, Depot
from page import PageCase

READ_LISTING = """
    const table = document.querySelector(`${arguments[0]} table`);
    const headings = [...table.tHead.rows[0].cells].map(cell => cell.textContent);
    return [...table.tBodies[0].rows].map(row =>
        Object.fromEntries([...row.cells].map((cell, i) => [headings[i], cell.innerText])));
"""


class Source(PageCase):
    def listing(self, where="#live-source"):
        return self.browser.execute_script(READ_LISTING, where)

    def numbers(self):
        return [int(row["Line"]) for row in self.listing()]

    def test_it_opens_on_the_costliest_function(self):
        depot = Depot(self, 300)
        self.open("report", depot.write(), "--with-source")
        self.assertEqual([row["Source"] for row in self.listing()], SOURCE.splitlines()[3:8])
        own = depot.where(lines="depot.so.c:6")
        share = sum(s.latency for s in own) / sum(s.latency for s in depot.where())
        self.assertHas(self.listing()[2], Line="6", Cycles=f"{share:.2%}", Samples=str(len(own)),
                       Members="parcel.weight")
        self.execute("tidy", "-quiet", "-errors", "page.html")

    def test_it_follows_the_selection(self):
        self.open("report", Depot(self, 300).write(), "--with-source")
        self.click("functions", "audit")
        self.assertEqual(self.numbers(), [9])
        self.assertIn("does not narrow", self.text("#live-source"))
        self.find("#clear").click()
        self.click("members", "parcel.head.zone")
        self.assertEqual(self.numbers(), [10])
        self.find("#clear").click()
        self.click("lines", "depot.so.c:7")
        self.assertIn("p->head.id", self.text("#live-source .picked"))
        self.find("#clear").click()
        self.assertEqual(self.find_all("#live-source .picked"), [])
        self.choose("#pick-event", "stores")
        self.assertIn(self.numbers(), ([11], [12]))

    def test_its_menus(self):
        self.open("report", Depot(self, 300).write(), "--with-source", "-n2")
        self.choose("#source-kind", "Instructions")
        self.choose("#source-function", "audit")
        self.assertEqual([(row["Instruction"].strip(), row["Members"]) for row in self.listing()],
                         [("depot.so.c:9  " + SOURCE.splitlines()[8], ""),
                          ("mov 0xf8(%rdi), %rax", "parcel.weight"), ("ret", "")])
        self.click("members", "parcel.weight")
        self.assertIn("Address", self.listing()[0])
        self.find("#clear").click()
        self.click("latency", "L1")
        self.click("functions", "route")
        self.assertIn("no listing of route", self.text("#live-source"))

    def test_source_stays_text(self):
        text = '</td><script>alert(1)</script> &amp; <img src="x">'
        depot = Depot(self, 100)
        path = self.write(SOURCE.replace("{\n    long n", text + "\n    long n"), "depot.so.c")
        os.utime(path, (2e9, 2e9))
        self.open("report", depot.write(), "--with-source")
        self.assertEqual(self.listing()[1]["Source"], text)
        self.assertIn("depot.so.c is newer than the program", self.text("#live-source"))

    def test_without_scripts(self):
        self.disable_scripts()
        self.open("report", Depot(self, 100).write(), "--with-source")
        self.assertIn("long n = p->weight;", self.text("#source"))

    def test_without_the_option_there_is_no_view(self):
        self.open("report", Depot(self, 100).write())
        self.assertEqual(self.find_all("#source, #live-source"), [])
        self.assertEqual(self.names("functions")[0], "weigh")
