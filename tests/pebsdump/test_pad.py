# SPDX-License-Identifier: GPL-2.0
"""The advice against false sharing."""

from harness import Case, column
from perfdata import Capture, Event
from rearranging import COMPILERS, Rearranging, Run
from test_culprits import BASE, HITM, L2, LOAD, LOCKED, MEMORY

COUNTERS = """struct counters {
    long sent;
    long received;
    long sent_bytes;
    long limit;
    long dropped;
};
_Alignas(128) struct counters all;
"""
COUNTING = ["all.sent++; all.sent_bytes += 9", "all.received++", "all.dropped++", "sum = all.limit"]


def threads(data, *bodies):
    """The threads, from 2 on, take turns."""
    numbers = range(2, 2 + len(bodies))
    return (data + "".join(f"\nOPAQUE long work_t{n}(void) {{ long sum = 0; {body}; return sum; }}"
                           for n, body in zip(numbers, bodies)) +
            "\nstatic void prepare(void) {}\n"
            "static void run(void) { for (int i = 0; i < 40; i++) {" +
            "".join(f"work_t{n}();" for n in numbers) + "} }")


class Pad(Rearranging):
    def test_every_threads_members_part_with_or_without_samples_of_stores(self):
        for compiler, stores in zip(COMPILERS + COMPILERS[:1], (False,) * 4 + (True,)):
            with self.subTest(compiler=compiler, stores=stores):
                run = Run(self, threads(COUNTERS, *COUNTING), *compiler)
                piece = self.cure(run, "pad", stores=stores)
                self.assertEqual(column(piece["order"], "member", "align", "offset"), [
                    ("sent", None, 0), ("sent_bytes", None, 8), ("received", 128, 128),
                    ("limit", 128, 256), ("dropped", 128, 384)])
                self.assertHas(piece, type="counters", data_symbol="all", new_size=512)
                self.assertIn("4 threads", piece["text"])

    def test_a_class_with_atomics_behind_a_pointer(self):
        data = """#include <atomic>
            struct Stats { std::atomic<long> made; std::atomic<long> used; void reset() {} };
            alignas(128) char room[256];
            Stats *stats = (Stats *)room;"""
        run = Run(self, threads(data, "stats->made++", "stats->used++"), "g++", name="app.cc")
        self.assertEqual(self.offsets(self.cure(run, "pad")), {"made": 0, "used": 128})

    def test_a_contended_lock_leaves_the_line_of_its_readers(self):
        run = Run(self, threads(COUNTERS, *["all.sent++", "sum = all.limit"] * 2))
        piece = self.only(run.advice(), "pad")
        self.assertEqual(column(run.report["shared_lines"], "kind"), ["true"])
        self.assertEqual([entry["member"] for entry in piece["order"] if "align" in entry],
                         ["limit"])
        # The readers wait 90 cycles each time, and the writers 200.
        self.assertAlmostEqual(piece["percent"], 100 * 90 / 290, delta=3)
        self.cure(run, "pad")

    def test_few_samples_of_each_object_need_the_type_to_bear_them_out(self):
        def advice(*picks):
            """Each thread has two samples in each of twenty objects."""
            data = """struct pair { long in, out, rest[14]; };
                _Alignas(128) struct pair pairs[20];
                _Alignas(128) long turns[2][16];"""
            return Run(self, threads(data, *(
                f"long n = turns[{t}][0]++ / 2; if ({pick}) pairs[n].in++; else pairs[n].out++"
                for t, pick in enumerate(picks))), "gcc", "-O1").advice()

        self.only(advice("1", "0"), "pad")
        self.assertEqual(advice("n & 1", "~n & 1"), [])

    def test_elements_are_aligned(self):
        data = "struct slot { long hits; long misses; }; _Alignas(128) struct slot slots[3];"
        run = Run(self, threads(data, "slots[0].misses++", "slots[1].hits++", "slots[2].hits++"))
        self.assertEqual(column(self.cure(run, "pad")["order"], "member", "align"),
                         [("hits", 128), ("misses", None)])

    def test_what_is_in_no_struct_is_named(self):
        for data, bodies, words in (
            ("_Alignas(64) long hits[2];", ["hits[0]++", "hits[1]++"], "In hits, give each"),
            ("_Alignas(64) struct s { long n; long hits[4]; } s;", ["s.hits[0]++", "s.hits[3]++"],
             "In s.hits, give each"),
            ("_Alignas(64) long a = 1; long b = 1;", ["a++", "b++"], "variables (a and b|b and a)"),
            ("_Alignas(64) struct e { long n; } many[400]; _Alignas(64) long i[2][16];",
             [f"for (int j = 0; j < 3; j++) many[i[{t}][0] % 6 * 8 + {t}].n++, "
              f'({{ __asm__("" ::: "memory"); }}); i[{t}][0]++' for t in (0, 1)], "whole runs"),
        ):
            with self.subTest(words):
                run = Run(self, threads(data, *bodies), "gcc", "-O2", "-fno-toplevel-reorder")
                piece = self.only(run.advice(), "pad")
                self.assertRegex(piece["text"], words)
                self.assertNotIn("order", piece)

    def test_a_pair_of_lines_counts_only_if_it_is_seen_to_move(self):
        data = "struct s { long a; _Alignas(64) long b; }; _Alignas(128) struct s s;"
        run = Run(self, threads(data, "s.a++", "s.b++"))
        self.assertEqual(run.advice(), [])
        piece = self.cure(run, "pad", line_size=128)
        self.assertEqual(self.offsets(piece), {"a": 0, "b": 128})
        self.assertIn("pair of lines", piece["text"])

    def test_silence(self):
        self.assertEqual(Run(self, threads(COUNTERS, *COUNTING)).advice(warm=True), [])
        for why, bodies in {
            "true sharing": ["all.sent++", "all.sent++"],
            "only read": ["sum = all.sent", "sum = all.limit"],
            "data under a lock": ["all.sent++; sum = all.limit + all.dropped + all.received"] * 2,
            "one thread": ["all.sent++; all.received++"],
        }.items():
            with self.subTest(why):
                self.assertEqual(Run(self, threads(COUNTERS, *bodies)).advice(stores=True), [])
        installed = f'#line 1 "/usr/include/lock.h"\n{COUNTERS}#line 1 "app.c"\n'
        self.assertEqual(Run(self, threads(installed, *COUNTING)).advice(), [])

    def test_a_writer_that_never_loads_takes_another_mode(self):
        run = Run(self, threads(COUNTERS, "all.sent = 1", "sum = all.limit"))
        self.assertEqual(run.advice(), [])
        self.assertIn("record sharing", run.report["advice_note"])
        self.cure(run, "pad", stores=True)
        self.assertNotIn("advice_note", run.report)

    def test_threads_that_only_store(self):
        run = Run(self, threads(COUNTERS, "all.sent = 1", "all.limit = 1"))
        self.assertHas(self.cure(run, "pad", stores=True), event="stores")


class Processes(Case):
    def advice(self, nr_processes, *places, function="bump"):
        """Each process has the library at another address, and two threads that write."""
        elf = self.library("a.so", f"""_Alignas(128) long a = 1; long b[2] = {{ 1 }};
            void f(void) asm("{function}"); void f(void) {{ }}""", "-fno-toplevel-reorder")
        capture = Capture(Event(fields=MEMORY))
        for pid in range(10, 10 + 10 * nr_processes, 10):
            elf.load(capture, pid * BASE, pid=pid)
            for time in range(1, 41):
                variable, offset = places[time % 2]
                capture.sample(pid=pid, tid=pid + time % 2, cpu=time % 2, time=time, weight=90,
                               ip=pid * BASE + elf.symbols[function],
                               addr=pid * BASE + elf.symbols[variable] + offset,
                               data_src=LOAD | L2 | LOCKED | HITM)
        return self.report(self.write(capture))["advice"]

    def test_a_variable_is_one_cause_wherever_it_is_loaded(self):
        for places, words in [([("a", 0), ("b", 0)], "variables (a and b|b and a) "),
                              ([("b", 0), ("b", 8)], "^In b, give each")]:
            for nr_processes in 2, 25:
                with self.subTest(places=places, nr_processes=nr_processes):
                    advice = self.advice(nr_processes, *places)
                    self.assertEqual(column(advice, "kind", "percent"), [("pad", 100)])
                    self.assertRegex(advice[0]["text"], words)

    def test_a_method_of_a_rust_trait_keeps_its_type(self):
        name = "_ZN34_$LT$app..Hits$u20$as$u20$Bump$GT$4bump17h0123456789abcdefE"
        advice, = self.advice(1, ("b", 0), ("b", 8), function=name)
        self.assertIn(" in <app::Hits as Bump>::bump, while", advice["text"])
