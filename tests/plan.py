# SPDX-License-Identifier: GPL-2.0
"""Which tests run on which kernel and CPU. Long suites come first in a plan."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

import skips
from skips import PROFILES


class Suite(NamedTuple):
    name: str
    command: list[str]
    kernel: str = ""
    skips: Sequence[str] = ()


KERNELS = ["6.1", "6.12", "7.2", "7.3"]
# The debug kernel, behaving as some from 6.8 to 6.19 do; see lab/debug.patch.
OLD_WAYS = "lab_slot_set_late=1 lab_switch_skips_pmus=1"

FUNCTION = ["sampling", "events", "counting", "fields", "attribution", "faults", "privilege",
            "rings", "programs"]
SURVIVAL = ["budget", "lifetime", "neighbours"]
SHARING = ["sharing", "crowd", "leases", "rate", "branches"]
# Only a reboot undoes lockdown, so this is the last step of any boot.
LOCKDOWN = ["PEBS_LOCKDOWN=1", "privilege lockdown_keeps_records_but_not_samples_back"]
BASIC_PARITY = "parity.sh counts_functions_and_addresses"
NAMES = "tools.sh perf_parses_every_name"
SUSPEND = ["PEBS_SUSPEND=1", "neighbours sampling_resumes_after_suspend"]

REFUSALS = {
    "amd": "not an Intel CPU",
    "no-pebs": "hypervisor does not give PEBS",
    "format-7": "format is unknown",
    "pantherlake": "pantherlake.*does not know it[^=]*$",
    "arrowlake-h": "arrowlake.*does not know it",
    "unknown-model": "does not know it.*mode=exclusive",
    "pebs-unavailable": "marked unavailable",
    "no-pmu": "no PMU",
    "format-0": "older than Haswell",
    "format-1": "older than Haswell",
    **{f"format-{number}": "format is unknown" for number in range(8, 15)},
}
LIBRARY = "tests/pebsdump/library/guest"
RECORD = "tests/pebsdump/guest-record"


def host(name: str, *command: str) -> Suite:
    return Suite(name, list(command))


def boot(kernel: str, cpu: str, topic: str, steps: Sequence[str], *, mode: str = "", smp: int = 2,
         load: bool = True, timeout: int = 1500, append: str = "") -> Suite:
    if load:
        smp = max(smp, PROFILES[cpu].kinds)
    command = ["lab/run", "--kernel", kernel, "--cpu", cpu, "--smp", str(smp),
               "--timeout", str(timeout)]
    parameters = f"mode={mode}" if mode else ""
    expected = []
    if append:
        command += ["--append", append]
    if kernel.startswith("7."):
        command += ["--perf", "7.3"]
    if load:
        command += ["--insmod", f"build/{kernel}/pebs.ko {parameters}".strip()]
        expected = skips.in_guest(skips.Machine(PROFILES[cpu], kernel, mode), steps)
    command += ["--", "tests/guest", kernel, f"PEBS_PARAMS={parameters}", *steps]
    return Suite(" ".join(filter(None, [kernel, cpu, mode, topic])), command, kernel, expected)


def refusal(cpu: str) -> Suite:
    return boot("6.12", cpu, "refusal", [f"refusal {REFUSALS[cpu]}"], smp=1, load=False)


def exclusive_refusal(cpu: str) -> Suite:
    return boot("7.3", cpu, "refusal", ["refusal cannot be reserved against"], mode="exclusive",
                smp=1, load=False)


def suspend(kernel: str, cpu: str, mode: str = "") -> Suite:
    suite = boot(kernel, cpu, "suspend", SUSPEND, mode=mode, timeout=300)
    if kernel == "7.3":
        suite.command.insert(0, "tests/via-console")
    return suite


def stress(kernel: str, cpu: str, seconds: int, append: str = "") -> Suite:
    steps = [f"PEBS_STRESS_SECONDS={seconds}", "stress"]
    if kernel == "debug":
        steps.append("lifetime leak_detector_finds_nothing")
    return boot(kernel, cpu, "stress, old ways" if append else "stress", steps,
                timeout=3 * seconds + 600, append=append)


def host_suites(depth: str) -> list[Suite]:
    suites = [
        host("package", "tests/package/run", depth),
        host("lab", "tests/lab/run", depth),
        host("lint", "tests/lint"),
        host("pebsdump", "tests/pebsdump/run", depth),
        host("page", "tests/page/run"),
        host("fuzz corpus", "tests/fuzz/run"),
        host("unit", "tests/unit/run"),
        host("runner", "tests/runner/run"),
        Suite("manual", ["tests/manual"], "6.12"),
        Suite("top and archive", ["tests/pebsdump/lab-live"], "6.12"),
    ]
    return [suite._replace(skips=skips.on_host(suite.name, depth)) for suite in suites]


def quick() -> list[Suite]:
    """Every kernel and every record format at least once, and both back ends."""
    return [
        boot("6.12", "haswell", "selftests",
             [*FUNCTION, *SURVIVAL, *SHARING, "stress", "example", "kvm", "parity.sh", *LOCKDOWN]),
        boot("7.3", "pantherlake", "selftests",
             [*FUNCTION, *SURVIVAL, *SHARING, BASIC_PARITY, NAMES, RECORD]),
        boot("6.1", "skylake", "selftests",
             [*FUNCTION, *SURVIVAL, "sharing", BASIC_PARITY, NAMES, RECORD]),
        boot("6.12", "skylake", "tools",
             ["tools.sh", LIBRARY, f"{RECORD} perf_reads_what_ordinary_samples_have "
              "the_heap_log_leaves_the_totals_alone"]),
        *host_suites("quick"),
        # 6.1 does not know this CPU.
        boot("6.1", "graniterapids", "selftests", [*FUNCTION, *SURVIVAL], mode="exclusive"),
        boot("6.12", "lunarlake", "selftests", FUNCTION),
        boot("6.12", "kvm-guest", "selftests", FUNCTION),
        *[refusal(cpu) for cpu in list(REFUSALS)[:4]],
    ]


# Each CPU under one kernel, and each kernel with each kind of buffer that it knows.
SHARED = [
    ("6.1", "haswell"), ("7.2", "broadwell"), ("6.12", "skylake"), ("6.1", "icelake"),
    ("7.3", "sapphirerapids"), ("6.12", "graniterapids"), ("6.1", "alderlake"),
    ("6.12", "meteorlake"), ("6.12", "lunarlake"), ("7.3", "arrowlake-h"), ("7.3", "pantherlake"),
]
# One CPU of each record format, and a guest.
EXCLUSIVE = [
    ("6.12", "haswell"), ("6.1", "skylake"), ("7.3", "alderlake"), ("6.1", "graniterapids"),
    ("7.3", "kvm-guest"),
]


def whole_matrix() -> list[Suite]:
    shared = [boot(kernel, cpu, "selftests",
                   [*FUNCTION, *SURVIVAL, *SHARING, "stress", "parity.sh", *LOCKDOWN])
              for kernel, cpu in SHARED]
    # Where the kernel's driver does not know the CPU, it is no reference.
    exclusive = [boot(kernel, cpu, "selftests",
                      [*FUNCTION, *SURVIVAL, "stress",
                       *["parity.sh"] * skips.knows(kernel, PROFILES[cpu]), *LOCKDOWN],
                      mode="exclusive")
                 for kernel, cpu in EXCLUSIVE]
    return [*shared, *exclusive,
            boot("6.12", "unknown-model", "selftests", ["unknown_model", *FUNCTION],
                 mode="exclusive")]


def extras() -> list[Suite]:
    """Branch stacks, programs and traps rest on the kernel's driver, so no pair is left out."""
    return [boot(kernel, cpu, "extras",
                 ["branches", "programs", "parity.sh branch_stacks call_stack_chains"])
            for cpu in ("haswell", "skylake", "icelake", "sapphirerapids", "pantherlake")
            for kernel in KERNELS
            if skips.knows(kernel, PROFILES[cpu]) and (kernel, cpu) not in SHARED]


def everything() -> list[Suite]:
    return [
        *host_suites("all"),
        boot("debug", "icelake", "selftests", [*FUNCTION, *SURVIVAL, *SHARING, "stress"],
             timeout=3600),
        boot("debug", "skylake", "neighbours, old ways",
             ["attribution", "sharing both_drivers_get_their_own_records groups_span_both_drivers",
              "crowd group_gets_in_as_a_whole period_changes_in_a_crowd "
              "childs_mixed_group_that_does_not_fit_does_no_harm",
              "budget throttled_counts_stay_true_and_sampling_resumes"],
             # Not for the stress test, which would trip over this one with no event of ours.
             timeout=3600, append=f"{OLD_WAYS} lab_child_by_own_pmu=1"),
        boot("6.12", "skylake", "long loops", ["PEBS_LONG=1", "sampling", "events", *SURVIVAL],
             timeout=3600),
        *whole_matrix(),
        *extras(),
        boot("6.12", "skylake", "tools", ["tools.sh", "example", "kvm"]),
        boot("7.3", "sapphirerapids", "tools", ["tools.sh", "example", "kvm"]),
        *[boot(kernel, cpu, "record", [f"{RECORD} all"])
          for kernel, cpu in (("6.1", "icelake"), ("6.12", "skylake"), ("7.3", "sapphirerapids"))],
        boot("6.1", "haswell", "tools", [NAMES, "kvm"], mode="exclusive"),
        *[boot(kernel, cpu, "libpebs", [LIBRARY])
          for kernel, cpu in (("6.12", "haswell"), ("6.12", "icelake"), ("6.12", "graniterapids"),
                              ("6.12", "lunarlake"), ("7.3", "pantherlake"))],
        *[boot("7.3", cpu, "libpebs on the kernel's PMU", [LIBRARY], load=False)
          for cpu in ("sapphirerapids", "lunarlake", "pantherlake")],
        boot("6.12", "skylake", "run_kselftest.sh", ["kselftest"]),
        *[boot("6.12", "skylake", "kexec", ["kexec"], mode=mode) for mode in ("", "exclusive")],
        suspend("6.1", "skylake"),
        suspend("6.12", "lunarlake"),
        suspend("7.3", "pantherlake"),
        suspend("debug", "skylake"),
        suspend("6.12", "skylake", "exclusive"),
        *[refusal(cpu) for cpu in REFUSALS],
        *[exclusive_refusal(cpu) for cpu, facts in PROFILES.items() if not facts.reservable],
    ]


def soak() -> list[Suite]:
    return [
        stress("debug", "icelake", 1800),
        stress("debug", "skylake", 1800, OLD_WAYS),
        stress("6.1", "icelake", 600),
        stress("6.12", "haswell", 600),
        stress("7.2", "sapphirerapids", 600),
        stress("7.3", "pantherlake", 600),
    ]


PLANS: dict[str, Callable[[], list[Suite]]] = {"quick": quick, "all": everything, "soak": soak}


def builds(suites: list[Suite]) -> list[Suite]:
    """What has to be built before these suites can run side by side."""
    top = os.getcwd()
    make = ["make", "-s", f"-j{len(os.sched_getaffinity(0))}", "WERROR=1", "-C"]
    steps = [
        host("packages", "sh", "-c", "lab/need linux-perf binutils kmod kexec-tools clang "
             "$(grep -v '^#' tools/pebsdump/packages) && mkdir -p build/selftests build/bench"),
        host("pebsdump", *make, "tools/pebsdump"),
        host("selftests", *make, "tests/selftests", f"OUTPUT={top}/build/selftests"),
        host("benchmark", *make, "tests/bench", f"OUTPUT={top}/build/bench"),
        host("example", *make, "examples", f"OUTPUT={top}/build", "all", "bpf"),
        host("libpebs", *make, "tests/pebsdump/library", f"OUTPUT={top}/build"),
    ]
    if any("kselftest" in suite.command for suite in suites):
        steps += [
            host("installed selftests", *make, "tests/selftests", f"OUTPUT={top}/build/selftests",
                 f"INSTALL_PATH={top}/build/kselftest", "install"),
            host("kernel's test runner", "sh", "-c", 'd=$(lab/setup kselftest) && '
                 'cp -r "$d/run_kselftest.sh" "$d/kselftest" build/kselftest'),
        ]
    for kernel in sorted({suite.kernel for suite in suites} - {""}):
        steps += [
            host(f"module for {kernel}", "lab/kbuild", kernel, ".", f"build/{kernel}", "-s",
                 "W=1", "KCFLAGS=-Werror"),
            host(f"stand-in for {kernel}", "lab/kbuild", kernel, "tests/selftests/standin",
                 f"build/standin-{kernel}", "-s", f"LAB={top}/lab", f"PEBS={top}/build/{kernel}"),
        ]
    return steps
