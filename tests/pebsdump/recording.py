# SPDX-License-Identifier: GPL-2.0
"""Run record on a mock PMU whose events are all page faults."""

import os
import time

from harness import Case

SOFTWARE, PAGE_FAULTS = 1, 2
EVENTS = "loads", "stores", "load_latency", "l3_misses"
FORMATS = {"event": "config:0-7", "umask": "config:8-15", "bulk": "config2:16",
           "compact": "config2:17", "rate": "config2:32-63", "ldlat": "config1:0-15"}
TOUCH = """#include <stdlib.h>
__attribute__((noinline)) char *make_table(void) { return malloc(1 << 24); }
int main(void) {
    volatile char *table = make_table();
    for (int i = 4096; i < 1 << 24; i += 4096) table[i] = 1;
    return 9;
}
"""


class Mocked(Case):
    def mocked(self, *arguments, events=EVENTS, terms=FORMATS, version=3):
        self.need_perf()
        unshare = ["unshare", "--mount"] + ["--map-root-user"] * bool(os.geteuid())
        if "yes" not in self.execute(*unshare, "echo", "yes", status=(0, 1)):
            self.skipTest("no user namespaces")
        self.execute("rm", "-rf", "pmus")
        self.write(f"{SOFTWARE}\n", "pmus/pebs/type")
        self.write(f"{version}\n", "pmus/pebs/caps/pebs_format")
        for name in terms:
            self.write(FORMATS[name] + "\n", f"pmus/pebs/format/{name}")
        for name in events:
            ldlat = ",ldlat=3" * (name == "load_latency")
            self.write(f"event={PAGE_FAULTS}{ldlat}\n", f"pmus/pebs/events/precise_{name}")
        script = 'mount --bind pmus /sys/bus/event_source/devices && exec "$@"'
        return [*unshare, "sh", "-c", script, "sh", self.program, "record", *map(str, arguments)]

    def record(self, *arguments, **more):
        return self.execute(*self.mocked(*arguments), **more)

    def wait_for(self, name, process):
        while not (self.dir / name).exists() and process.poll() is None:
            time.sleep(0.01)
