# SPDX-License-Identifier: GPL-2.0
"""Raw payloads, the reject tracepoint, the books, and convert."""

import struct

import records
from harness import HERE, Case, column
from perfdata import BASIC, S, Capture, Event
from records import BULK, COMPACT, TIME_APPROX, Driver, adaptive, fixed, raw_event


class Payload(Case):
    def setUp(self):
        super().setUp()
        self.capture = Capture(raw_event())

    def test_each_bulk_record_has_its_own_time_verdict_and_period(self):
        drain = [fixed(3, ip=n, addr=8 * n, tsc=900 + n) for n in range(1, 71)]
        Driver(self.capture, cpu=5).sample(drain, 1000, BULK, repaired=[1, 69], tid=7, ip=70)
        rows = self.dump(self.write(self.capture))
        self.assertEqual(column(rows, "ip", "time", "period", "cpu", "tid"),
                         [(hex(n), 900 + n, 1000, 5, 7) for n in range(1, 71)])
        self.assertEqual([n for n, r in enumerate(rows) if r["verdict"] == "repaired"], [1, 69])
        self.assertEqual(self.capture.file()[rows[3]["offset"]:][:200], drain[3])
        self.assertHas(self.check()["held"][0], samples=1, records=70, ok=68, repaired=2)

    def test_compact_records(self):
        Driver(self.capture).sample([fixed(3, addr=8)[144:]], 1, BULK | COMPACT)
        Driver(self.capture, version=4, model=records.SAPPHIRE_RAPIDS, cpu=1).sample(
            [adaptive(memory=(16, 0, 0, 0), regs=True)[:64]], 2, BULK | COMPACT)
        self.assertEqual(column(self.dump("-F", "all", self.write(self.capture)), "addr", "regs"),
                         [("0x8", None), ("0x10", None)])

    def test_times_without_a_tsc_are_marked(self):
        Driver(self.capture, version=2).sample([fixed(2)] * 2, 50, BULK | TIME_APPROX)
        self.assertEqual(column(self.dump(self.write(self.capture)), "time", "time_approximate"),
                         [(50, True)] * 2)
        self.assertIn("0.000000050~ ", self.pebsdump("dump"))

    def test_an_event_without_memory_has_no_address(self):
        Driver(self.capture, config=0xc0).sample([fixed(3, addr=8, latency=3)], 1)
        self.assertHas(self.dump(self.write(self.capture))[0], addr=None, latency=None, op=None)

    def test_a_longer_header_is_read(self):
        Driver(self.capture).sample([fixed(3, ip=9)], 1, grown=bytes(24))
        self.assertHas(self.dump(self.write(self.capture))[0], ip="0x9", verdict="ok")

    def test_bad_payloads_are_damage_and_their_samples_are_kept(self):
        for layout, at, value, rule in [("H", 4, 2, "version"), ("H", 6, 8, "header size"),
                                        ("B", 12, 9, "format"), ("I", 32, 1 << 20, "shorter")]:
            capture = Capture(raw_event())
            payload = bytearray(Driver(capture).payload([fixed(3)], 1))
            struct.pack_into("<" + layout, payload, at, value)
            capture.sample(ip=5, time=1, raw=bytes(payload))
            self.assertHas(self.dump(self.write(capture), status=1)[0], ip="0x5", verdict=None)
            self.assertIn(rule, self.errors)

    def test_a_bad_record_in_the_middle_of_a_drain_is_found(self):
        for version, status in (2, 0), (3, 0), (3, 2):
            capture, drain = Capture(raw_event()), [fixed(version)] * 20
            drain[11] = fixed(version, status)
            Driver(capture, version=version, enabled=1 | status).sample(drain, 1, BULK)
            problem = self.check(self.write(capture), status=1)["problems"][0]
            self.assertEqual(capture.file()[problem["offset"]:][:len(drain[11])], drain[11])

    def test_rejected_records_come_through_the_tracepoint(self):
        capture = Capture(Event("pebs:pebs_reject", BASIC | S.RAW, pmu=2, config=77))
        capture.tracepoint("pebs", records.REJECT_FORMAT)
        capture.sample(ip=1, time=1, raw=records.reject_payload(fixed(2, 3, addr=8), 1))
        capture.sample(ip=1, time=2, raw=records.reject_payload(adaptive(size=0), 5, version=4))
        for data in capture.file(), capture.pipe():
            rows = self.dump(self.write(data), status=1)
            self.assertHas(rows[0], verdict="rejected", reason="collision", status="0x3",
                           ip="0x401000", addr="0x8")
            self.assertHas(rows[1], verdict="rejected", reason="bad size", ip=None)
            self.assertHas(self.check(status=1)["held"][0], rejected=2, collision=1, bad_size=1)


class Books(Case):
    def setUp(self):
        super().setUp()
        self.capture = Capture(raw_event())
        self.driver = Driver(self.capture)

    def drain(self, count, driver=None):
        for _ in range(count):
            (driver or self.driver).sample([fixed(3)] * 2, len(self.capture.frames) + 1, BULK)

    def test_totals_add_up_over_cpus_and_root_events(self):
        others = Driver(self.capture, cpu=1), Driver(self.capture, root=555)
        others[0].count(4, "filtered")
        others[1].count(5, "dropped")
        for driver in (self.driver, *others) * 2:
            self.drain(2, driver)
        self.assertHas(self.check(self.write(self.capture))["books"][0], found=33, delivered=24,
                       filtered=4, dropped=5, rejected=0, missing=0)

    def test_a_rejection_known_only_to_the_driver_fails(self):
        self.driver.count(3, "rejected", "collision")
        self.drain(1)
        self.assertHas(self.check(self.write(self.capture), status=1)["books"][0], collision=3)
        self.assertEqual(len(self.dump(status=1)), 2)
        self.assertIn("rejected: 3", self.errors)

    def test_records_missing_from_the_middle_are_damage(self):
        self.drain(3)
        del self.capture.frames[1]
        self.assertHas(self.check(self.write(self.capture), status=1)["books"][0], missing=2)

    def test_a_later_file_of_a_series_is_sound(self):
        self.drain(3)
        del self.capture.frames[0]
        self.assertHas(self.check(self.write(self.capture))["books"][0], earlier=2, missing=0)

    def test_totals_that_do_not_add_up_are_damage(self):
        self.driver.count(1)
        self.drain(1)
        self.assertIn("do not add up", self.pebsdump("check", self.write(self.capture), status=1))

    def test_a4_loads_and_stores_with_different_periods(self):
        loads, stores = raw_event("loads", S.ID, period=100), raw_event("stores", S.ID, period=7000)
        capture = Capture(loads, stores)
        Driver(capture, loads, config=records.LOAD_LATENCY, enabled=3).sample(
            [fixed(3, 1, addr=8, source=1, latency=30)] * 5, 1, BULK)
        Driver(capture, stores, config=records.STORES, counter=1, enabled=3).sample(
            [fixed(3, 2, addr=8, source=1)] * 2, 2, BULK)
        self.assertEqual(column(self.dump(self.write(capture)), "op", "latency"),
                         [("load", 30)] * 5 + [("store", None)] * 2)
        report = self.report()
        self.assertEqual(column(report["events"], "event", "samples", "period"),
                         [("loads", 5, 500), ("stores", 2, 14000)])
        self.assertEqual(column(report["latency"], "event"), ["loads"])
        self.assertEqual(column(report["functions"], "mean_latency"), [30, None])


class Convert(Case):
    FIELDS = "--fields=event,time,cpu,tid,comm,ip,symbol,addr,period,data_src,latency,exact"

    def bulk(self, identify):
        library = self.library("a.so", "int hot(void) { return 1; } int cold(void) { return 2; }")
        capture = Capture(raw_event("loads", identify), Event("clock", BASIC | identify, 1, 0))
        capture.comm("app")
        library.load(capture, 1 << 32, time=5)
        capture.sample(capture.events[1], ip=1, time=6)
        Driver(capture, config=records.LOAD_LATENCY).sample(
            [fixed(3, ip=(1 << 32) + library.symbols[name], addr=64 * n, source=4, latency=n,
                   tsc=10 + n) for n, name in enumerate(["hot"] * 3 + ["cold"], 1)], 20, BULK)
        return capture

    def test_perf_reads_the_result(self):
        for identify, form in (S.ID, Capture.file), (S.IDENTIFIER, Capture.pipe):
            self.pebsdump("convert", "-o", "plain", self.write(form(self.bulk(identify))))
            self.assertEqual(self.dump(self.FIELDS, "plain"), self.dump(self.FIELDS))
            report = self.execute("perf", "report", "-i", "plain", "--stdio", "-s", "sym")
            self.assertRegex(report, r"75.00% +\[.\] hot *\n +25.00% +\[.\] cold")
            self.assertRegex(self.execute("perf", "mem", "report", "-i", "plain", "--stdio"),
                             r"40.00% +1 +4 +L3 .*hit +\[.\] cold")

    def test_needs_an_output_other_than_the_input(self):
        self.write(Capture())
        self.refused("needs -o", "convert")
        self.refused("is the input", "convert", "-o", "./perf.data")

    def test_unreadable_input_leaves_the_output_alone(self):
        self.write("precious", "out")
        self.refused("not a perf.data", "convert", "-o", "out", self.write("junk" * 9))
        self.assertEqual([p.read_text() for p in self.dir.glob("out*")], ["precious"])


class Shipped(Case):
    """Captures of raw format 1, from the module in the lab. They must read alike for ever."""

    FIELDS = ("--fields=time,cpu,comm,tid,event,offset,verdict,reason,ip,next_ip,period,addr,"
              "level,latency,status")

    def test_records_and_books(self):
        for name in "v1", "v1-bulk":
            path = HERE / "captures" / f"{name}.data"
            self.assertEqual(self.pebsdump("dump", "--csv", self.FIELDS, path),
                             path.with_suffix(".csv").read_text())
            result = self.check(path)
            self.assertGreater(result["held"][0]["repaired"], 0)
            self.assertEqual(column(result["held"][:1], "records", "repaired"),
                             column(result["books"], "delivered", "repaired"))

    def test_rejected_records(self):
        path = HERE / "captures" / "v1-reject.data"
        self.assertEqual(self.pebsdump("dump", "--csv", self.FIELDS, path, status=1),
                         path.with_suffix(".csv").read_text())
        result = self.check(path, status=1)
        self.assertGreater(result["held"][2]["no_owner"], 0)
        self.assertEqual(result["held"][2]["no_owner"], sum(column(result["books"], "rejected")))

    def test_perf_sees_the_same_instructions_and_addresses(self):
        self.pebsdump("convert", "-o", "plain", HERE / "captures" / "v1-bulk.data")
        for ours, perfs in ("v1", HERE / "captures" / "v1.data"), ("v1-bulk", "plain"):
            lines = self.execute("perf", "script", "-f", "-i", perfs, "-F", "addr,ip").splitlines()
            self.assertEqual([tuple("0x" + word for word in line.split()) for line in lines],
                             column(self.dump(HERE / "captures" / f"{ours}.data"), "addr", "ip"))
