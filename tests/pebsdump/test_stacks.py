# SPDX-License-Identifier: GPL-2.0
"""Stacks for other tools: folded by latency, and pprof's format as protoc reads it."""

import collections
import gzip
import re

from harness import TOP, Case
from perfdata import BASIC, CONTEXT_USER, USER, S, Capture, Event

BASE = 1 << 32
L1, RAM = 2 | 0xa << 5, 2 | 0x82 << 5
FIELDS = BASIC | S.ID | S.ADDR | S.DATA_SRC | S.WEIGHT | S.CALLCHAIN
SOURCE = """struct order { long price; volatile int qty; } book;
static inline __attribute__((always_inline)) void fill(void) { book.qty = 0x1234; }
void inner(void) {
    fill(); }
int outer(void) { return 2; }
int top(void) { return 3; }
"""


def parse(lines):
    """protoc's text, as a dictionary of lists."""
    message = collections.defaultdict(list)
    for line in lines:
        key, _, value = line.strip().partition(" ")
        if key == "}":
            break
        message[key.rstrip(":")].append(parse(lines) if value == "{" else
                                        value[1:-1] if value[0] == '"' else
                                        value == "true" or int(value))
    return message


class Stacks(Case):
    def loaded(self, *events):
        self.elf, self.capture = self.library("a.so", SOURCE), Capture(*events)
        self.capture.comm("app")
        self.elf.load(self.capture, BASE, build_id=self.elf.build_id)
        self.at = {name: BASE + vaddr for name, vaddr in self.elf.symbols.items()}
        store = re.search(r"(\w+):.*\$0x1234", self.elf.tool("objdump", "-d"))[1]
        self.at["fill"] = BASE + int(store, 16)

    def sample(self, *functions, event=None, ip=None, **more):
        chain = [self.at[name] + (n > 0) for n, name in enumerate(functions)]
        self.capture.sample(event, ip=self.at[ip or functions[0]], time=1,
                            callchain=[len(chain) + 1, CONTEXT_USER, *chain], **more)

    def costly_and_cheap(self):
        self.loaded(Event(fields=FIELDS))
        self.sample("fill", "outer", addr=self.at["book"] + 8, weight=300, data_src=RAM)
        self.sample("fill", "outer", addr=self.at["book"], weight=4, data_src=L1)
        for _ in range(3):
            self.sample("outer", weight=5, data_src=L1)
        self.sample("top")
        return self.write(self.capture)

    def loads_and_stores(self):
        self.loaded(Event("stores", FIELDS), Event("idle", FIELDS), Event("loads", FIELDS))
        self.sample("outer")
        self.sample("top", event=self.capture.events[2], weight=7)
        return self.write(self.capture)


class Folded(Stacks):
    def test_it_counts_events_unless_latency_is_asked_for(self):
        self.costly_and_cheap()
        for sort in [], ["--sort=events"]:
            self.assertEqual(self.pebsdump("report", "--folded", *sort),
                             "app;outer 3000\napp;outer;inner 2000\napp;top 1000\n")
        self.assertEqual(self.pebsdump("report", "--sort=latency", "--folded"),
                         "app;outer 15000\napp;outer;inner 304000\n")
        self.assertEqual(self.errors, "")

    def test_an_event_without_latencies_is_pointed_out(self):
        self.assertEqual(self.pebsdump("report", "--folded", "--sort=latency",
                                       self.loads_and_stores()),
                         "stores;app;outer 1000\nloads;app;top 7000\n")
        self.assertRegex(self.errors, r"^pebsdump: .*stores has no latencies.*\n$")

    def test_cycles_go_to_the_sampled_function_though_the_chain_is_later(self):
        self.loaded(Event(fields=FIELDS))
        self.sample("inner", "outer", "top", ip="outer", weight=1)  # It has since called.
        self.sample("top", ip="outer", weight=2)  # It has since returned.
        self.sample("top", ip="outer", weight=4, misc=USER)  # Not exact, so no better.
        self.assertEqual(self.pebsdump("report", "--folded", "--sort=latency",
                                       self.write(self.capture)),
                         "app;top 4000\napp;top;outer 3000\n")


class Pprof(Stacks):
    def convert(self, *arguments):
        """Sets self.columns and self.default, and returns the samples."""
        self.pebsdump("convert", "--format=pprof", "-o", "profile", *arguments)
        proto = TOP / "tools" / "pebsdump" / "output"
        profile = parse(iter(self.execute(
            "protoc", f"-I{proto}", "--decode=pprof.Profile", "pprof.proto",
            input=gzip.decompress((self.dir / "profile").read_bytes())).splitlines()))

        def text(message, key):
            return profile["string_table"][sum(message[key])]

        def by_id(kind, number):
            found, = [item for item in profile[kind] if item["id"] == [number]]
            return found

        def frames(sample):
            return [(text(by_id("function", *line["function_id"]), "name"), sum(line["line"]))
                    for number in sample["location_id"]
                    for line in by_id("location", number)["line"]]

        self.columns = [(text(c, "type"), text(c, "unit")) for c in profile["sample_type"]]
        self.default = text(profile, "default_sample_type")
        self.mappings = [(text(m, "filename"), text(m, "build_id")) for m in profile["mapping"]]
        return [(s["value"], frames(s), {text(x, "key"): text(x, "str") for x in s["label"]})
                for s in profile["sample"]]

    def test_values_inlined_frames_and_labels(self):
        inlined = [("fill", 2), ("inner", 4), ("outer", 5)]
        self.assertCountEqual(self.convert(self.costly_and_cheap()), [
            ([1, 1000, 300000], inlined,
             {"comm": "app", "level": "RAM", "type": "order", "member": "order.qty"}),
            ([1, 1000, 4000], inlined,
             {"comm": "app", "level": "L1", "type": "order", "member": "order.price"}),
            ([3, 3000, 15000], [("outer", 5)], {"comm": "app", "level": "L1"}),
            ([1, 1000, 0], [("top", 6)], {"comm": "app"})])
        self.assertEqual(self.columns,
                         [("samples", "count"), ("events", "count"), ("latency", "cycles")])
        self.assertEqual(self.default, "latency")
        self.assertEqual(self.mappings, [(self.elf.path, self.elf.build_id.hex())])

    def test_events_are_never_added_up(self):
        self.assertEqual([values for values, _, _ in self.convert(self.loads_and_stores())],
                         [[1, 1000, 0, 0, 0], [0, 0, 1, 1000, 7000]])
        self.assertEqual([name for name, _ in self.columns],
                         ["samples:stores", "events:stores", "samples:loads", "events:loads",
                          "latency:loads"])
        self.assertEqual(self.default, "latency:loads")
        self.assertEqual(self.convert("-e", "stores"),
                         [([1, 1000], [("outer", 5)], {"comm": "app"})])
        self.assertEqual(self.default, "events")
        self.assertEqual(self.convert("--pid=9"), [])

    def test_the_program_is_the_first_mapping(self):
        capture = Capture()
        for n, (path, samples) in enumerate([("/ld.so.2", 3), ("/env", 1), ("/app", 2)], 1):
            capture.mmap(path, n << 12, 4096)
            for _ in range(samples):
                capture.sample(ip=n << 12, time=1)
        self.convert(self.write(capture))
        self.assertEqual([path for path, _ in self.mappings], ["/app", "/ld.so.2", "/env"])

    def test_names_that_are_not_text_are_escaped(self):
        capture = Capture()
        capture.comm(b"a\xff\x1b")
        capture.sample(ip=1, time=1)
        self.assertEqual(self.convert(self.write(capture)),
                         [([1, 1000], [("[unknown]", 0)], {"comm": r"a\\xff\\x1b"})])

    def test_it_is_as_private_as_the_capture_and_may_go_to_a_pipe(self):
        self.costly_and_cheap().chmod(0o600)
        self.convert()
        self.assertEqual((self.dir / "profile").stat().st_mode & 0o777, 0o600)
        self.execute("sh", "-c", '"$0" convert --format=pprof -o - | cmp - profile', self.program)

    def test_misuse(self):
        capture = Capture(*(Event(f"e{n}", BASIC | S.ID) for n in range(65)))
        for event in capture.events:
            capture.sample(event, ip=1, time=1)
        self.write(capture)
        self.refused("65 events .* -e", "convert", "--format=pprof", "-o", "out")
        self.refused("needs -o", "convert", "--format=pprof")
        self.refused("perf or pprof", "convert", "--format=svg", "-o", "out")
        self.refused("--pid needs --format=pprof", "convert", "--pid=1", "-o", "out")
        self.assertFalse((self.dir / "out").exists())
