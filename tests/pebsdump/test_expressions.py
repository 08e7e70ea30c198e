# SPDX-License-Identifier: GPL-2.0
"""Random structs, and random ways to index them: no access may get a wrong member."""

import random
import re

from harness import cases
from stepping import KnownAnswers

SCALARS = {"char": "char", "short": "short int", "int": "int", "long": "long int",
           "double": "double"}
# The functions are called with i = 1 and j = 2, and every array has three elements or more.
INDEXES = "i", "i", "j", "i - 1", "i + 1", "1", "2 - i"
OBJECTS = "(*p)", "(*p)", "p[i]", "p[j + 1]"
BODIES = ("return {0};", "{0} += 1; return 0;", "return {0} + {1};",
          "long sum = 0; for (int end = i + 1, i = end - 1; i < end; i++) sum += {0}; return sum;")


class Program:
    def __init__(self, rng):
        self.rng, self.structs = rng, {}
        for n in range(6):
            kinds = [*SCALARS, *list(self.structs)[:2 if n > 3 else n]]
            self.structs[f"s{n}"] = [(rng.choice(kinds), f"m{i}", rng.choice([0, 0, 3, 4, 5]))
                                     for i in range(rng.randint(2, 5))]

    def member(self, struct):
        kind, name, length = self.rng.choice(self.structs[struct])
        path = f".{name}[{self.rng.choice(INDEXES)}]" if length else f".{name}"
        rest = "" if kind in SCALARS else self.member(kind)
        # As the manual says, a[i - 1].b[j] can compile to just what an earlier member does.
        return (path.replace("i - 1", "i") if re.search("[ij]", rest) else path) + rest

    def announce(self, struct, place, prefixes):
        """A member may be named from any struct that it is in, or by its own type."""
        text, index = "", f"i{len(prefixes)}"
        for kind, name, length in self.structs[struct]:
            paths, inner = [prefix + name for prefix in prefixes], f"{place}.{name}"
            if kind in SCALARS:
                text += "".join(f'IS({inner}, "{path}");' for path in [*paths, kind, SCALARS[kind]])
            elif length:
                prefixes_inside = [f"{path}[]." for path in paths] + [f"{kind} "]
                text += f"for (int {index} = 0; {index} < {length}; {index}++) {{"
                text += self.announce(kind, f"{inner}[{index}]", prefixes_inside) + "}"
            else:
                text += self.announce(kind, inner, [f"{path}." for path in paths] + [f"{kind} "])
        return text

    def source(self):
        text, set_up, calls = '#include <stdlib.h>\n#include "truth.h"\n', "", ""
        for struct, members in self.structs.items():
            text += f"typedef struct {struct} {{"
            text += "".join(f"{kind} {name}{f'[{length}]' if length else ''};"
                            for kind, name, length in members) + f"}} {struct};\n"
            set_up += f"{struct} *p{struct} = calloc(4, sizeof({struct}));"
            set_up += "for (int n = 0; n < 4; n++) {"
            set_up += self.announce(struct, f"p{struct}[n]", [f"{struct} "]) + "}\n"
        for n in range(40):
            struct, start = self.rng.choice(list(self.structs)), self.rng.choice(OBJECTS)
            body = self.rng.choice(BODIES).format(*(start + self.member(struct) for _ in "01"))
            text += f"OPAQUE long f{n}({struct} *p, {self.rng.choice(['int', 'long'])} i, int j)"
            text += f"{{ {body} }}\n"
            calls += f"f{n}(p{struct}, 1, 2);"
        return text + f'int main(void) {{ {set_up} breakpoint(); {calls} asm("int3"); }}'


class Expressions(KnownAnswers):
    def test_random_indexing(self):
        for seed in range(2, 2 + cases(2)):
            source = Program(random.Random(seed)).source()
            for build in "gcc -O0", "gcc -O2", "clang -O0", "clang -O2":
                trace = self.trace("a.c", source, *build.split())
                for regs in True, False:
                    with self.subTest(build, seed=seed, regs=regs):
                        self.judge(trace, set(), share=.4, regs=regs)
