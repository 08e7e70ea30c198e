# SPDX-License-Identifier: GPL-2.0
"""Judge the output of a suite.

It is one TAP stream, or a series of steps as tests/guest prints them. Each step
starts with "# step NAME", and has a TAP stream of its own. "# exit status N"
follows if its status is not 0.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import NamedTuple

PLAN = re.compile(r"1\.\.(\d+)\b")
RESULT = re.compile(r"(not )?ok\b(?: (\d+)\b)?(?: -)? *(.*?) *((?<!\\)# *(?i:skip)\b.*)?$")
STEP = re.compile(r"# step (.*)")
STATUS = re.compile(r"# exit status (\d+)$")
ALL_SKIPPED = 4  # kselftest's exit status


class Result(NamedTuple):
    name: str
    number: int | None
    failed: bool
    skipped: bool


@dataclass
class Step:
    prefix: str = ""
    plans: list[int] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    status: int = 0
    bailed_out: bool = False


class Verdict(NamedTuple):
    passed: int
    skipped: int
    failures: list[str]


def parse(output: str) -> list[Step]:
    """The name of a result begins with that of its step, as in "events: a_test"."""
    steps = [Step()]
    for line in output.splitlines():
        step = steps[-1]
        if found := STEP.match(line):
            steps.append(Step(found[1] + ": "))
        elif found := PLAN.match(line):
            step.plans.append(int(found[1]))
        elif found := RESULT.match(line):
            step.results.append(Result(step.prefix + found[3], int(found[2]) if found[2] else None,
                                       failed=bool(found[1]), skipped=bool(found[4])))
        elif found := STATUS.match(line):
            step.status = int(found[1])
        elif line.startswith("Bail out!"):
            step.bailed_out = True
    return steps[1:] if steps[1:] and steps[0] == Step() else steps


def flaw(step: Step) -> str | None:
    """Why the results of a step may not be all of them."""
    if step.bailed_out:
        return "bailed out"
    if len(step.plans) != 1:
        return f"printed {len(step.plans)} plans, not one"
    if step.plans[0] != len(step.results):
        return f"planned {step.plans[0]} tests, but reported {len(step.results)}"
    if not step.results:
        return "ran no test"
    for number, result in enumerate(step.results, 1):
        if result.number not in (None, number):
            return f"result {number} has the number {result.number}"
    if step.status == ALL_SKIPPED and all(result.skipped for result in step.results):
        return None
    if step.status and not any(result.failed for result in step.results):
        return f"exit status {step.status}"
    return None


def judge(output: str, status: int, skips: Collection[str] = ()) -> Verdict:
    """Exactly the tests whose names match the shell patterns in skips must skip."""
    steps = parse(output)
    results = [result for step in steps for result in step.results]
    failures = [step.prefix + why for step in steps if (why := flaw(step))]
    passed = skipped = 0

    for result in results:
        should_skip = any(fnmatchcase(result.name, pattern) for pattern in skips)
        if result.failed:
            failures.append(f"{result.name}: failed")
        elif result.skipped and not should_skip:
            failures.append(f"{result.name}: skipped, but the plan expects it to run")
        elif should_skip and not result.skipped:
            failures.append(f"{result.name}: ran, but the plan expects it to skip")
        elif result.skipped:
            skipped += 1
        else:
            passed += 1

    failures += [f"{pattern}: no such test, but the plan expects it to skip" for pattern in skips
                 if not any(fnmatchcase(result.name, pattern) for result in results)]
    if not failures and not passed:
        failures.append("every test skipped")
    if status and not any(result.failed for result in results):
        failures.append(f"exit status {status}")
    return Verdict(passed, skipped, failures)
