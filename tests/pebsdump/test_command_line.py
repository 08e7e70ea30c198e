# SPDX-License-Identifier: GPL-2.0
"""Misuse, doctor, installing, and the man page and completion against --help."""

import json
import re

from harness import TOP, Case, column

TOOL = TOP / "tools" / "pebsdump"
COMMANDS = ["record", "top", "dump", "check", "report", "annotate", "diff", "convert", "archive",
            "doctor"]


class CommandLine(Case):
    def options(self, *command):
        return re.findall(r"^  (?:(-\w), |    )(--[\w-]+)", self.pebsdump(*command, "--help"), re.M)

    def fields(self):
        return self.pebsdump("dump", "--help").split('"all"):')[1].split()

    def complete(self, *words):
        script = ('. "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _pebsdump; '
                  'echo "${COMPREPLY[@]}"')
        return self.execute("bash", "-c", script, TOOL / "pebsdump.bash", self.program,
                            *words).split()

    def test_version(self):
        self.assertEqual(self.pebsdump("--version"), "pebsdump " + (TOP / "VERSION").read_text())

    def test_misuse_names_its_cause(self):
        for arguments, cause in [
            ("", "command is needed"), ("du", "unknown command"), ("dump --nope", "--nope"),
            ("dump -Z", "-Z"), ("dump --fields", "needs a value"), ("dump -F nope", "no field"),
            ("dump --json --csv", "together"), ("check --csv", "no option --csv"),
            ("dump a b", "unexpected"), ("dump --raw=7 --enabled=1", "1 to 6"),
            ("dump --raw=2", "--enabled"), ("dump --enabled=1", "needs --raw"),
            ("dump --raw=2 --enabled=100000001", "with 0x"),
            ("dump --raw=2 --enabled=-1", "number"),
            ("dump --cpu=3-1", "FIRST-LAST"), ("dump --time=5", "START,END"),
            ("dump --verdict=good", "repaired"), ("dump --sysroot=absent", "No such"),
            ("report --top=x", "number"), ("doctor x", "reads no file"),
        ]:
            self.refused(cause, *arguments.split())

    def test_man_page_has_what_help_has(self):
        page = (TOP / "Documentation" / "pebsdump.rst").read_text()
        self.assertEqual(re.findall(r"^  ([a-z]+) ", self.pebsdump("--help"), re.M), COMMANDS)
        self.assertEqual(re.findall(r"^([a-z]+)\n   ", page, re.M), COMMANDS)
        in_help = {o for command in [[]] + [[c] for c in COMMANDS] for o in self.options(*command)}
        self.assertEqual(set(re.findall(r"^(?:(-\w)(?: \w+)?, )?(--\w[\w-]*)", page, re.M)),
                         in_help)
        terms = re.findall(r"^``.*", page.split("\nFIELDS\n")[1].split("\nTHE BOOKS\n")[0], re.M)
        self.assertCountEqual(re.findall(r"``(\w+)``", " ".join(terms)), self.fields())

    def test_completion_has_what_help_has(self):
        self.assertEqual(self.complete(""), COMMANDS + ["--help", "--version"])
        for command in COMMANDS:
            self.assertEqual([word.rstrip("=") for word in self.complete(command, "-")],
                             [long for _, long in self.options(command)])
        self.assertEqual(self.complete("dump", "--fields", "="), ["all"] + self.fields())

    def test_completion_of_values(self):
        self.write("", "some.data")
        self.assertEqual(self.complete("dump", "-F", "+ip,lat"), ["+ip,latency"])
        self.assertEqual(self.complete("dump", "--raw", "=", "a"), ["arch"])
        self.assertEqual(self.complete("convert", "--format", "=", "pp"), ["pprof"])
        self.assertEqual(self.complete("dump", "--color", "so"), ["some.data"])
        self.assertEqual(self.complete("dump", "--pid", "so"), [])
        self.assertEqual(self.complete("doctor", "so"), [])
        self.assertEqual(self.complete("record", "sh"), ["sharing"])
        self.assertEqual(self.complete("record", "--", "cat", "so"), ["some.data"])
        self.assertEqual(self.complete("top", "pa"), ["pages"])
        self.assertEqual(self.complete("top", "--table", "=", "th"), ["threads"])
        self.assertEqual(self.complete("top", "-a", "--", "cat", "so"), ["some.data"])
        self.assertEqual(self.complete("archive", "so"), ["some.data"])
        self.assertEqual(self.complete("diff", "so"), ["some.data"])

    def test_install_and_uninstall(self):
        make = "make", "-C", TOOL, f"DESTDIR={self.dir}/stage", "PREFIX=/opt"
        self.execute(*make, "install")
        self.assertEqual(self.execute("find", "stage", "-type", "f").count("stage/opt/"), 4)
        self.assertIn((TOP / "VERSION").read_text().strip(),
                      (self.dir / "stage/opt/share/man/man1/pebsdump.1").read_text())
        self.assertIn("Usage", self.execute("stage/opt/bin/pebsdump", "--help"))
        self.assertIn(f"={self.dir}/stage/opt/lib/pebs/libpebs-heap.so ",
                      self.execute("stage/opt/bin/pebsdump", "record", "--heap", "--dry-run", "--",
                                   "true"))
        self.execute(*make, "uninstall")
        self.assertEqual(self.execute("find", "stage", "-type", "f"), "")


class Doctor(Case):
    def test_status_follows_the_findings(self):
        result = json.loads(self.pebsdump("doctor", "--json", status=(0, 1)))
        self.assertEqual(column(result["checks"], "check"),
                         ["cpu", "pebs", "hypervisor", "module", "watchdog", "paranoid", "lockdown",
                          "secure boot", "perf"])
        self.pebsdump("doctor", status=int("problem" in column(result["checks"], "status")))

    def test_each_obstacle_gets_its_command(self):
        """The settings are mocked in a private mount namespace."""
        unshare = "unshare", "--map-root-user", "--mount"
        if "yes" not in self.execute(*unshare, "echo", "yes", status=(0, 1)):
            self.skipTest("no user namespaces")
        self.write("1\n", "kernel/nmi_watchdog")
        self.write("3\n", "kernel/perf_event_paranoid")
        self.write("none integrity [confidentiality]\n", "sys/kernel/security/lockdown")
        self.write(b"\6\0\0\0\1",
                   "sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c")
        script = ("mount --bind kernel /proc/sys/kernel && mount --bind sys /sys && exec setpriv "
                  '--bounding-set=-all --inh-caps=-all env PATH=/nowhere "$0" doctor --json')

        def fixes():
            output = self.execute(*unshare, "sh", "-c", script, self.program, status=1)
            return dict(column(json.loads(output)["fixes"], "check", "command"))

        unloaded = fixes()
        for check, command in [("lockdown", "=integrity"), ("paranoid", "perf_event_paranoid=2"),
                               ("perf", "linux-perf"), ("secure boot", "mokutil --import")]:
            self.assertIn(command, unloaded[check])
        self.write("4000\n", "sys/bus/event_source/devices/pebs/type")
        self.write("exclusive\n", "sys/bus/event_source/devices/pebs/caps/mode")
        self.assertIn("kernel.nmi_watchdog=0", fixes()["watchdog"])
