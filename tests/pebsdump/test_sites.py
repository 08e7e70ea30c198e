# SPDX-License-Identifier: GPL-2.0
"""A block gets the site that made it, or none and the reason."""

import shutil
import time
from pathlib import Path

from harness import HERE, column, memory_is_measurable
from perfdata import BASIC, S, Capture, Event
from stepping import PROGRAMS, Trace, add_map
from test_heap import HEADER, JEMALLOC, Logged

HEAD = """#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>
void probe(const void *), *mallocx(size_t, int), dallocx(void *, int);
void *__libc_malloc(size_t), __libc_free(void *);
void *one(void) { return malloc(4000); }
void *two(void) { return malloc(5000); }
"""
TCMALLOC = "/usr/lib/x86_64-linux-gnu/libtcmalloc_minimal.so.4"
STORED_PID = 28671
STORED_PROBES = [(1218737622089, 0x5567a46512a0),
                 (1218737671452, 0x5567a46512a0),
                 (1218737706805, 0x5567a46512a0)]


class Sites(Logged):
    def setUp(self):
        super().setUp()
        self.execute("gcc", "-shared", "-fPIC", "-w", "-o", "libprobe.so", PROGRAMS / "probe.c")

    def build(self, source, *flags):
        self.compile("app", HEAD + source, "-O0", "-w", self.dir / "libprobe.so", *flags)

    def record(self, *command):
        capture, maps = Capture(Event(fields=BASIC | S.ADDR, clock=1)), []
        for line in self.execute(*self.logged(*command or ["./app"])).splitlines():
            words = line.split()
            if words[0] != "probe":
                maps.append(words)
                continue
            while maps:
                add_map(capture, maps.pop(), pid=int(words[2]))
            capture.sample(time=int(words[1]), pid=int(words[2]), addr=int(words[3], 16))
        self.write(capture)

    def sites(self, *arguments):
        return column(self.dump("-F", "time,alloc_symbol", *arguments), "alloc_symbol")

    def test_a_wrapper_is_known_by_a_whole_word(self):
        wrappers = "xmalloc sqlite3Realloc g_malloc0 zcalloc HeapReAlloc xreallocarray".split()
        others = "prealloc_buffers getCallOccupancy smallocean vector_reallocate normalloc".split()
        self.build("".join(f"void *{name}(void) {{ return malloc(9); }}"
                           for name in wrappers + others) + "int main(void) {" +
                   "".join(f"probe({name}());" for name in wrappers + others) + "}")
        self.record()
        self.assertEqual(self.sites(), ["main"] * len(wrappers) + others)

    def test_the_user_names_more_wrappers(self):
        self.build("void *object(void) { return one(); } void *table(void) { return object(); }"
                   "int main(void) { probe(table()); probe(two()); }")
        self.record()
        self.assertEqual(self.sites(), ["one", "two"])
        self.assertEqual(self.sites("--wrapper=one"), ["object", "two"])
        self.assertEqual(self.sites("--wrapper=o*", "--wrapper=two"), ["table", "main"])
        self.assertEqual(self.errors, "")
        self.assertEqual(self.sites("--wrapper=on"), ["one", "two"])
        self.assertIn('no function "on"', self.errors)

    def test_a_site_is_split_by_type_and_shows_its_callers(self):
        self.write(HEADER, "perf.data.heap")
        self.env.update(LD_PRELOAD=str(Path(self.program).with_name("libpebs-heap.so")),
                        PEBS_HEAP_LOG=str(self.dir / "perf.data.heap"))
        trace = Trace(self, "factory.c", "gcc", "-O0")
        del self.env["LD_PRELOAD"]
        capture = Capture(Event(fields=BASIC | S.ADDR, clock=1))
        pid, now = int((self.dir / "pid").read_text()), time.monotonic_ns()
        for words in trace.maps:
            add_map(capture, words, pid=pid)
        for access in trace.accesses:
            capture.sample(ip=access.ip, addr=access.addr, pid=pid, time=now)
        rows = self.report(self.write(capture))["allocations"]
        self.assertEqual([(*column([row], "alloc_symbol", "type", "split", "samples")[0],
                           column(row["callers"], "symbol", "samples")) for row in rows], [
            ("new_object", "table", True, 9, [("new_table", 6), ("new_globals", 3)]),
            ("new_object", "string", True, 4, [("new_string", 4)]),
            ("new_point", "point", None, 2, [("main", 2)]),
            ("new_object", None, True, 1, [("main", 1)])])
        self.assertIn("new_table 67%, new_globals 33%", self.pebsdump("report"))
        self.assertEqual(self.report("--wrapper=new_object")["allocations"][0]["alloc_symbol"],
                         "new_table")

    def test_rusts_library_is_passed_over(self):
        self.write("""use std::collections::{BTreeMap, HashMap};
            extern "C" { fn probe(addr: *const u64); }
            #[inline(never)] fn map() -> HashMap<u64, u64> { [(1, 1)].iter().cloned().collect() }
            #[inline(never)] fn tree() -> BTreeMap<u64, u64> { [(1, 1)].iter().cloned().collect() }
            #[inline(never)] fn filled() -> Vec<u64> { vec![7; 99] }
            #[inline(never)] fn copy(v: &[u64]) -> Vec<u64> { v.to_vec() }
            fn main() { unsafe { probe(&map()[&1]); probe(&tree()[&1]); probe(&filled()[1]);
                                 probe(&copy(&[1, 2])[1]); } }""", "app.rs")
        for level in "0", "2":
            self.execute("/usr/bin/rustc", "-g", f"-Copt-level={level}", "app.rs",
                         f"-Clink-arg={self.dir}/libprobe.so")
            self.record()
            self.assertEqual(self.sites(), ["app::map", "app::tree", "app::filled", "app::copy"])

    def test_a_start_script_that_preloads_an_allocator(self):
        self.build("int main(void) { void *a = one(), *b = two(); probe(a); probe(b); }")
        for preload in f"{JEMALLOC}:$LD_PRELOAD", JEMALLOC, f'"{TCMALLOC} $LD_PRELOAD"':
            self.record("sh", "-c", f"LD_PRELOAD={preload} exec ./app")
            self.assertEqual(self.sites(), ["one", "two"], preload)

    def test_an_arena_is_not_the_block_of_whoever_made_it_grow(self):
        self.build("""void *malloc(size_t size) { static char *next;
            next = next ?: mmap(0, 1 << 20, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            return (next += size) - size; }
            int main(void) { void *a = one(), *b = two(); probe(a); probe(b); }""")
        self.record()
        self.assertEqual(self.sites(), ["malloc", "malloc"])

    def check_bypass(self, reason):
        self.record()
        self.assertEqual(self.sites()[-1], None)
        self.assertIn(reason, self.errors)

    def plugin(self, body, flags):
        self.library("plugin.so", HEAD + f"void *swap(void *old) {{ {body} }}", "-O0")
        self.build(f"""int main(void) {{ void *old = one(); probe(old);
            void *(*swap)(void *) = dlsym(dlopen("./plugin.so", {flags}), "swap");
            probe(swap(old)); }}""")

    def test_plugins(self):
        self.plugin("free(old); return malloc(3990);", "RTLD_LAZY")
        self.record()
        self.assertEqual(self.sites(), ["one", "swap"])
        self.plugin("free(old); return malloc(3990);", "RTLD_LAZY | RTLD_DEEPBIND")
        self.check_bypass("RTLD_DEEPBIND")
        self.assertEqual(self.sites()[0], "one")
        self.plugin("__libc_free(old); return __libc_malloc(3990);", "RTLD_LAZY")
        self.check_bypass("own entry points")

    def test_a_plugin_that_is_never_asked_for_a_symbol(self):
        self.library("plugin.so", HEAD + """extern void *block; __attribute((constructor))
            void swap(void) { __libc_free(block); block = __libc_malloc(3990); }""", "-O0")
        self.build("""void *block; int main(void) { block = one();
            dlopen("./plugin.so", RTLD_LAZY); probe(block); }""", "-rdynamic")
        self.check_bypass("own entry points")

    def test_an_allocators_own_entry_points(self):
        self.build("int main(void) { dallocx(one(), 0); probe(mallocx(3990, 0)); }", JEMALLOC)
        self.check_bypass("own entry points")
        self.build("""int main(void) { void *(*grow)(void *, size_t) = dlsym(
            dlopen("libc.so.6", RTLD_LAZY), "realloc"); probe(grow(one(), 3990)); }""")
        self.check_bypass("own entry points")

    def test_a_missed_free_alone_costs_nothing(self):
        self.build("int main(void) { dallocx(one(), 0); probe(malloc(3990)); }", JEMALLOC)
        self.record()
        self.assertEqual(self.sites(), ["main"])

    def test_entry_points_that_the_allocator_lacks_cost_nothing(self):
        self.build("#pragma weak mallocx\n#pragma weak dallocx\n"
                   "int main(void) { probe(one()); return mallocx || dallocx; }")
        self.record()
        self.assertEqual(self.sites(), ["one"])

    def test_only_blocks_with_samples_take_memory(self):
        self.build("int main(void) { char *a = one(); for (int i = 0; i < 2500000; i++) malloc(8);"
                   "probe(two() + 4999); probe(a); probe(malloc(1 << 20) + 99999); }")
        self.record()
        self.assertEqual(self.sites(), ["two", "one", "main"])
        if memory_is_measurable():
            self.assertLess(self.peak_mb("dump", "-F", "alloc_size"), 30)

    def test_a_stored_log_of_version_1(self):
        """Release 0.1 wrote it, for a malloc() of 4000 bytes, its realloc() to 5000, and a free."""
        shutil.copy(HERE / "captures" / "v1.heap", self.dir / "perf.data.heap")
        capture = Capture(Event(fields=BASIC | S.ADDR, clock=1))
        for when, addr in STORED_PROBES:
            capture.sample(pid=STORED_PID, time=when, addr=addr)
        self.assertEqual(column(self.dump("-F", "time,alloc_size", self.write(capture)),
                                "alloc_size"), [4000, 5000, None])
        self.assertEqual(self.errors, "")
