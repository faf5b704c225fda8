"""Seeded programs of loop nests with random affine subscripts, bounds and aliasing."""

import random
import re
from dataclasses import dataclass

WIDTH = 330  # of each matrix; no subscript leaves it
MIDDLE = 160
SIZES = [(0, 5, 3), (6, 0, 9), (19, 21, 5), (37, 10, 70), (11, 70, 35)]  # n, m and l
SUFFIXES = {"c": ".c", "c++": ".cpp", "fortran": ".f90"}


@dataclass
class Kernel:
    name: str
    text: str
    overlaps: bool  # its caller passes one array twice
    short_rows: bool  # its subscripts may run from one row into the next


class Writer:
    """One kernel. Matrices are two-dimensional, or flattened with a row length."""

    def __init__(self, rng, language):
        self.rng, self.language, self.fortran = rng, language, language == "fortran"
        self.lines = []
        self.storage = rng.choice(["matrix", "matrix", "flat", "bounded"])
        self.aliasing = rng.choice(["apart", "apart", "unknown", "overlaps", "derived"])
        self.declares = not self.fortran and rng.random() < 0.5
        self.type = rng.choice(["int", "int", "long", "unsigned", "size_t"])
        self.unsigned = not self.fortran and self.type in ("unsigned", "size_t")
        self.braces = rng.choice(["always", "needed", "own line"])
        self.noise = rng.choice([0, 0, 0.1, 0.3])
        self.columns = rng.choice(  # of a single loop's stores, and of its loads
            [
                (["i", "i + 1", "i - 1"], ["i", "i + 1", "i - 1"]),
                (["i"], ["i", "i + 1", "i + 2"]),
                (["i"], ["i", "i + 1", "i + 1"]),
                (["i", "i + 1"], ["i", "i - 1"]),
                (["i", "i + 1"], ["i + 1", rng.choice(["3", "l", "m + 1", "n - i", "m - 1 - i"])]),
            ]
        )
        self.scalars = ["s", "t"]
        self.shifted = {}  # variables that stand for a counter plus 1
        self.names = self.statements = 0

    def chance(self, probability):
        return self.rng.random() < probability

    def put(self, depth, text):
        line = "    " * (depth + 1) + text
        while len(line) > 100:
            cut = line.rindex(" ", 0, 90)
            self.lines.append(line[:cut] + " &" * self.fortran)
            line = "    " * (depth + 2) + line[cut:].lstrip()
        self.lines.append(line)

    def statement(self, depth, text):
        remark = ("  ! note" if self.fortran else " /* note */") if self.chance(0.1) else ""
        self.put(depth, text + ("" if self.fortran else ";") + remark)

    def subscript(self, counter, counters):
        if self.chance(self.noise):
            other = self.rng.choice(counters)
            forms = [f"{counter} + 1", f"{counter} - 1", f"{counter} + 2", f"{counter} - 1"]
            forms += [f"2 * {counter}", f"n - {counter}", f"{counter} + {other}", "3", "m", other]
            return self.rng.choice(forms + [f"{counter} / 2"])
        return self.shifted.get(counter, counter)

    def element(self, array, row, column, counters):
        row, column = self.subscript(row, counters), self.subscript(column, counters)
        if self.storage == "matrix":
            if self.fortran:
                return f"{array}({column}, {row})"
            return f"{array}[{row} + {MIDDLE}][{column} + {MIDDLE}]"
        length = "w" if self.storage == "flat" else "m"
        index = f"({row}) * {length} + {column} + {MIDDLE * WIDTH}"
        return f"{array}({index})" if self.fortran else f"{array}[{index}]"

    def reference(self, counters, arrays, is_loaded=True):
        row, column = self.rng.sample(counters, 2) if len(counters) > 1 else ["1", counters[0]]
        if len(counters) > 1 and self.chance(0.5):
            row, column = counters[-1], counters[-2]
        if len(counters) > 1 and self.chance(0.25):
            row = "1"
        if len(counters) == 1:
            column = self.rng.choice(self.columns[is_loaded])
        return self.element(self.rng.choice(arrays), row, column, counters)

    def value(self, counters, scalars, arrays):
        terms = [self.reference(counters, arrays) for _ in range(self.rng.randint(1, 2))]
        if scalars and self.chance(0.5):
            terms.append(self.rng.choice(scalars))
        factor = "d0" if self.fortran else ""
        return " + ".join(f"0.{self.rng.randint(11, 29)}{factor} * {term}" for term in terms)

    def extreme(self, target, element):
        """The greatest or least magnitude so far, or now and then something like it."""
        magnitude = f"{'abs' if self.fortran else 'fabs'}({element})"
        kept = magnitude + " / 2" * self.chance(0.2)
        return f"if ({magnitude} {self.rng.choice('<>')} {target}) {target} = {kept}"

    def assignment(self, depth, counters, scalars):
        self.statements += 1
        own = "abc"[self.statements % 3]
        stored = own if len(counters) == 1 else self.rng.choice(["a", "a", "ab"])
        loaded = "abc" if len(counters) == 1 or self.chance(0.3) else "bc"
        value = self.value(counters, scalars, loaded)
        target = self.reference(counters, stored, is_loaded=False)
        if scalars and self.chance(0.4):
            target = self.rng.choice(scalars)
        if len(counters) > 1 and self.chance(0.15) and counters[-1] in target:
            value += " - " + re.sub(rf"\b{counters[-1]}\b", r"(\g<0> - 1)", target) + " / 4"
        if self.chance(0.4):
            plain = self.fortran or self.chance(0.3)
            text = f"{target} = {target} + {value}" if plain else f"{target} += {value}"
        else:
            text = f"{target} = {value}"
        if len(counters) > 1 and self.chance(0.15):
            text = self.extreme(target, self.reference(counters, loaded))
        elif self.chance(0.08):
            text = f"if ({self.reference(counters, 'c')} > 0.5) {text}"
        self.statement(depth, text)

    def header(self, counter, counters):
        low, high = self.rng.choice(["0", "0", "1", "2"]), self.rng.choice("nmml")
        if len(counters) == 2 and self.chance(0.3):
            high = "3"  # so that it is unrolled
        elif counters and self.chance(0.4):
            outer = self.rng.choice(counters)
            if self.chance(0.5):
                low = self.rng.choice(
                    [outer, f"{outer} + 1", f"{outer} + 2", f"l - {outer}"][: 4 - self.unsigned]
                )
            else:
                high = self.rng.choice(
                    [outer, f"{outer} + 1", f"{outer} - 1", f"n - {outer}"][: 4 - 2 * self.unsigned]
                )
        elif not self.unsigned and self.chance(0.2):
            high += " - 1"
        step = self.rng.choice([1] * 10 + [2, 1 if self.unsigned else -1])
        first, last = (high, low) if step < 0 else (low, high)
        if self.fortran:
            return f"do {counter} = {first}, {last}" + ("" if step == 1 else f", {step}")
        relation = ">=" if step < 0 else self.rng.choice(["<", "<", "<="])
        change = {1: f"{counter}++", 2: f"{counter} += 2", -1: f"--{counter}"}[step]
        declared = f"{self.type} " if self.declares else ""
        return f"for ({declared}{counter} = {first}; {counter} {relation} {last}; {change})"

    def body(self, depth, counters, levels, scalars):
        """Returns how many statements it wrote."""
        count = 0
        if levels and self.chance(0.15):
            name = f"{counters[-1]}1"
            self.statement(depth, f"{'const int ' * self.declares}{name} = {counters[-1]} + 1")
            self.shifted[counters[-1]], count = name, 1
        if self.chance(0.4 if levels == 1 else 0.15):
            self.names += 1
            name = f"v{self.names}" if self.declares else self.rng.choice(self.scalars)
            value = self.rng.choice(["0", self.value(counters, [], "bc")])
            self.statement(depth, f"{'double ' * self.declares}{name} = {value}")
            scalars, count = [*scalars, name], count + 1
        if levels:
            kinds = ["before"] * self.chance(0.25) + ["loop"] * (1 + self.chance(0.15))
            kinds += ["after"] * self.chance(0.9 if count else 0.25)
        else:
            kinds = ["inner"] * self.rng.choice([2, 2, 3, 4] if depth == 1 else [1, 1, 1, 2])
        for kind in kinds:
            if self.chance(0.05):
                self.put(depth, "! about this" if self.fortran else "// about this")
            if kind == "inner" and self.chance(0.04):
                jump = "cycle" if self.fortran else "continue"
                self.statement(depth, f"if ({self.reference(counters, 'c')} > 0.7) {jump}")
                count += 1
            if kind == "inner" and self.language == "c++" and self.chance(0.08):
                pair = [self.reference(counters, "ab") for _ in range(2)]
                self.statement(depth, f"std::swap({pair[0]}, {pair[1]})")
            elif kind == "loop":
                self.loop(depth, counters, levels - 1, scalars)
            else:
                self.assignment(depth, counters, scalars)
        self.shifted.pop(counters[-1], None)
        return count + len(kinds)

    def loop(self, depth, counters, levels, scalars):
        counter = "ijk"[len(counters)]
        self.put(depth, self.header(counter, counters))
        at = len(self.lines)
        count = self.body(depth + 1, [*counters, counter], levels, scalars)
        if self.fortran:
            self.put(depth, "end do")
        elif count > 1 or self.braces == "always":
            if self.braces == "own line":
                self.lines.insert(at, "    " * (depth + 1) + "{")
            else:
                self.lines[at - 1] += " {"
            self.put(depth, "}")

    def nest(self):
        self.loop(0, [], self.rng.choice([0, 0, 1, 1, 2, 2]), ["s"] * self.chance(0.1))
        if self.chance(0.15):
            used = self.rng.choice(self.scalars + ["j"] * (not self.declares))
            self.statement(0, f"r(1) = {used}" if self.fortran else f"r[0] = {used}")
        return "\n".join(self.lines)

    def in_c(self, name):
        restrict = "__restrict " if self.aliasing == "apart" else ""
        shape = f"(*{restrict}%s)[{WIDTH}]" if self.storage == "matrix" else f"*{restrict}%s"
        derived = self.aliasing == "derived"
        arrays = ", ".join(f"double {shape % each}" for each in ["a", "u" if derived else "b", "c"])
        linkage = 'extern "C" ' if self.language == "c++" else ""
        sizes = ", ".join(f"{self.type} {size}" for size in "nmlw")
        return (
            f"{linkage}void {name}({arrays}, double *r, {sizes})\n{{\n"
            + "    double s = 1, t = 2;\n"
            + f"    double {shape % 'b'} = a + 1;\n" * derived
            + f"    {self.type} i, j = 0, k, i1, j1;\n" * (not self.declares)
            + f"{self.nest()}\n}}\n"
        )

    def in_fortran(self, name):
        edge = f"{-MIDDLE}:{WIDTH - MIDDLE - 1}"
        shape = f"({edge}, {edge})" if self.storage == "matrix" else f"(0:{WIDTH * WIDTH - 1})"
        points = self.aliasing == "overlaps"
        return (
            f"subroutine {name}(a, {'u' if points else 'b'}, c, r, n, m, l, w) bind(c)\n"
            + "    implicit none\n    integer, value :: n, m, l, w\n"
            + "    integer :: i, j, k, i1, j1\n"
            + f"    real(8){', target' * points} :: a{shape}, {'u' if points else 'b'}{shape}\n"
            + f"    real(8) :: c{shape}, r(1), s, t\n"
            + f"    real(8), pointer :: b({':, :' if self.storage == 'matrix' else ':'})\n"
            "    b => a\n" * points
            + f"    s = 1\n    t = 2\n    j = 0\n{self.nest()}\nend subroutine\n"
        )


def kernels(language, seed, count):
    found = []
    for number in range(count):
        writer = Writer(random.Random(f"{language} {seed} {number}"), language)
        name = f"k{number}"
        text = writer.in_fortran(name) if writer.fortran else writer.in_c(name)
        found.append(Kernel(name, text, writer.aliasing == "overlaps", writer.storage == "bounded"))
    return found


def source(language, all_kernels):
    """The kernels are far enough apart that no two patches share a line."""
    start = "" if language == "fortran" else "#include <math.h>\n#include <stddef.h>\n"
    start += "#include <utility>\n" * (language == "c++")
    return start + "".join("\n" * 6 + kernel.text for kernel in all_kernels)


def caller(all_kernels):
    """C that runs each kernel at each size, and prints a hash of all that it could change."""
    declarations = "".join(f"kernel {each.name};\n" for each in all_kernels)
    calls = "".join(
        f'    run("{each.name}", {each.name}, {int(each.overlaps)});\n' for each in all_kernels
    )
    sizes = ", ".join("{%d, %d, %d}" % size for size in SIZES)
    return f"""#include <stdio.h>
#include <string.h>
enum {{ COUNT = {WIDTH} * ({WIDTH} + 2) }};
typedef void kernel(double *, double *, double *, double *, long, long, long, long);
{declarations}
static double start[3 * COUNT + 1];
static union {{ double values[3 * COUNT + 1]; unsigned long bits[3 * COUNT + 1]; }} data;
static void run(const char *name, kernel *function, int overlaps)
{{
    static const long sizes[][3] = {{{sizes}}};
    double *a = data.values;
    unsigned long hash = 0;
    for (int size = 0; size < {len(SIZES)}; size++) {{
        const long *n = sizes[size];
        memcpy(a, start, sizeof start);
        function(a, overlaps ? a + 1 : a + COUNT, a + 2 * COUNT, a + 3 * COUNT, n[0], n[1], n[2],
                 {WIDTH});
        for (unsigned long i = 0; i <= 3 * COUNT; i++)
            hash += (data.bits[i] ^ data.bits[i] >> 29) * (2 * i + 1);
    }}
    printf("%s %lx\\n", name, hash);
}}
int main(void)
{{
    for (int i = 0; i < 3 * COUNT; i++)
        start[i] = i * 7919L % 1009 / 1009.0;
{calls}}}
"""
