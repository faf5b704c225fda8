"""Everyday loops over a grid, each in the ways that C, C++ and Fortran programs hold their arrays.

`app NAME SECONDS` runs one kernel, or all for "all", and prints its result and its time per call.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

SIZE = 130  # three such grids fit any second-level cache

# The body of the inner loop. `if` and `else` take one statement.
KERNELS = {
    "dot": "s = s + A(i,j) * B(i,j)",
    "norm": "s = s + abs(A(i,j) - B(i,j))",
    "distance": "s = max(s, abs(A(i,j) - B(i,j)))",
    "largest": "if A(i,j) > s: s = A(i,j)",
    "axpy": "C(i,j) = C(i,j) + t * A(i,j)",
    "stencil": "C(i,j) = (A(i-1,j) + A(i+1,j) + A(i,j-1) + A(i,j+1)) * t",
    "jacobi": "C(i,j) = (A(i-1,j) + A(i+1,j) + A(i,j-1) + A(i,j+1)) * t;"
              "s = s + (C(i,j) - A(i,j)) * (C(i,j) - A(i,j))",
    "guarded_sum": "if A(i,j) > t: s = s + B(i,j)",
    "count": "if A(i,j) > t: k = k + 1",
    "clamp": "if A(i,j) > t: C(i,j) = t else: C(i,j) = A(i,j) * B(i,j)",
    "guarded_store": "if A(i,j) > t: C(i,j) = B(i,j) * t",
    "root": "C(i,j) = sqrt(A(i,j) * A(i,j) + B(i,j) * B(i,j))",
    "quotient": "C(i,j) = (A(i,j) - B(i,j)) / t",
    "decay": "C(i,j) = exp(-A(i,j) * t) * B(i,j)",
    "product": "C(1,j) = C(1,j) + A(i,j) * B(i,1)",
    "crosswise": "C(j,i) = A(j,i) * t + B(j,i)",
    "crosswise_sum": "s = s + A(j,i) * B(j,i)",
    "potential": "s = s + B(i,j) / sqrt(A(i,j) * A(i,j) + t)",
    "upwind": "if B(i,j) > t: C(i,j) = B(i,j) * (A(i,j) - A(i-1,j))"
              " else: C(i,j) = B(i,j) * (A(i+1,j) - A(i,j))",
    "sweep": "C(i,j) = (C(i-1,j) + C(i+1,j) + C(i,j-1) + C(i,j+1) + A(i,j)) * t / 2",
}  # fmt: skip


@dataclass(frozen=True)
class Style:
    suffix: str
    element: str  # a format of the array's name `v`, and of `i` and `j`
    size: str
    parameters: str
    arguments: str
    shared: str = ""  # declarations of the file or module
    local: str = ""  # Fortran's declarations of the parameters
    setup: str = ""  # with the grids x, y and z; the rows X, Y and Z too in C
    result: str = "z"


PLAIN = "{v}({i}, {j})"
COPIES = "a = x; b = y; c = z; n = size(x, 1)"
STYLES = {
    "flat": Style("c", "{v}[({j}) * n + {i}]", "n", "double *a, double *b, double *c, int n,",
                  "x, y, z, N,"),
    "rows": Style("c", "{v}[{j}][{i}]", "n", "double **a, double **b, double **c, int n,",
                  "X, Y, Z, N,"),
    "struct": Style("c", "g->{v}[({j}) * g->n + {i}]", "g->n", "Grid *g,", "&g,",
                    "typedef struct { double *a, *b, *c; int n; } Grid;",
                    setup="Grid g = {x, y, z, N};"),
    "vectors": Style("cpp", "{v}[{j}][{i}]", "(int)a.size()", "const M &a, const M &b, M &c,",
                     "a, b, c,", "typedef std::vector<std::vector<double>> M;",
                     setup="M a, b, c; for (int j = 0; j < N; j++) a.emplace_back(X[j], X[j] + N), "
                           "b.emplace_back(Y[j], Y[j] + N), c.emplace_back(Z[j], Z[j] + N);",
                     result="c[i / N][i % N]"),
    "class": Style("cpp", PLAIN, "a.n", "const M &a, const M &b, M &c,", "a, b, c,",
                   "struct M { int n; std::vector<double> d;\n"
                   "double &operator()(int i, int j) { return d[j * n + i]; }\n"
                   "const double &operator()(int i, int j) const { return d[j * n + i]; } };",
                   setup="M a{N, {x, x + N * N}}, b{N, {y, y + N * N}}, c{N, {z, z + N * N}};",
                   result="c.d[i]"),
    "explicit": Style("f90", PLAIN, "n", "a, b, c, n,", "x, y, z, size(x, 1),",
                      local="integer :: n\nreal(8) :: a(n, n), b(n, n), c(n, n)"),
    "assumed": Style("f90", PLAIN, "size(a, 1)", "a, b, c,", "x, y, z,",
                     local="real(8) :: a(:, :), b(:, :), c(:, :)"),
    "module": Style("f90", PLAIN, "n", "", "", setup=COPIES, result="c",
                    shared="real(8), allocatable :: a(:, :), b(:, :), c(:, :)\ninteger :: n"),
    "pointers": Style("f90", PLAIN, "n", "", "", setup=COPIES.replace(" = ", " => ", 3),
                      shared="real(8), pointer :: a(:, :), b(:, :), c(:, :)\ninteger :: n"),
    "type": Style("f90", "g%{v}({i}, {j})", "g%n", "g,", "one,",
                  "type grid\nreal(8), allocatable :: a(:, :), b(:, :), c(:, :)\ninteger :: n\n"
                  "end type\ntype(grid) :: one", "class(grid) :: g",
                  re.sub(r"\b([abcn]) =", r"one%\1 =", COPIES), "one%c"),
}  # fmt: skip


def statements(name: str, style: Style) -> str:
    text = re.sub(r"\b([ABC])\(([^(),]+),([^(),]+)\)",
                  lambda found: style.element.format(v=found[1].lower(), i=found[2], j=found[3]),
                  KERNELS[name])  # fmt: skip
    is_fortran = style.suffix == "f90"
    if not is_fortran:
        text = re.sub(r"\b(abs|max)\(", r"f\1(" if style.suffix == "c" else r"std::\1(", text)
    branch = re.fullmatch(r"if (.*?): (.*?)(?: else: (.*))?", text)
    if not branch:
        return text.replace(";", "\n") if is_fortran else text.replace(";", ";\n") + ";"
    test, yes, no = branch.groups()
    if is_fortran:
        return f"if ({test}) then\n{yes}\n" + (f"else\n{no}\n" if no else "") + "end if"
    return f"if ({test}) {{\n{yes};\n}}" + (f" else {{\n{no};\n}}" if no else "")


def fortran(style: Style, names: Sequence[str]) -> tuple[str, str]:
    kernels = "".join(f"""subroutine k_{name}({style.parameters} t, total)
{style.local}
real(8) :: t, total, s
integer :: i, j, k
s = 0
k = 0
do j = 2, {style.size} - 1
do i = 2, {style.size} - 1
{statements(name, style)}
end do
end do
total = s + k
end subroutine
""" for name in names)  # fmt: skip
    calls = "".join(f"""if (chosen == "all" .or. chosen == "{name}") then
call k_{name}({style.arguments} 0.4d0, total)
first = total + sum({style.result} * x)
call cpu_time(start)
do calls = 20, huge(calls) - 20, 20
do i = 1, 20
call k_{name}({style.arguments} 0.4d0, total)
end do
call cpu_time(now)
if (now - start >= seconds) exit
end do
print *, first, (now - start) / calls
end if
""" for name in names)  # fmt: skip
    return f"module kernels\nimplicit none\n{style.shared}\ncontains\n{kernels}end module\n", f"""\
use kernels
real(8), allocatable, target :: x(:, :), y(:, :), z(:, :)
real(8) :: total, first, start, now, seconds
integer :: calls
character(20) :: chosen
call get_command_argument(2, chosen)
read (chosen, *) seconds
call get_command_argument(1, chosen)
x = reshape([((0.5 + 0.5 * sin(i * 0.1 + j * 0.3), i = 1, {SIZE}), j = 1, {SIZE})], &
            [{SIZE}, {SIZE}])
y = 0.5 + 0.5 * cos(3 * transpose(x))
z = 0 * x
{style.setup}
{calls}end
"""


def c(style: Style, names: Sequence[str]) -> tuple[str, str]:
    headers = ["math.h"] if style.suffix == "c" else ["algorithm", "cmath", "vector"]
    start = "".join(f"#include <{header}>\n" for header in headers) + style.shared + "\n"
    kernels = "".join(f"""double k_{name}({style.parameters} double t)
{{
double s = 0;
int k = 0;
for (int j = 1; j < {style.size} - 1; j++) {{
for (int i = 1; i < {style.size} - 1; i++) {{
{statements(name, style)}
}}
}}
return s + k;
}}
""" for name in names)  # fmt: skip
    declared = "".join(f"double k_{name}({style.parameters} double t);\n" for name in names)
    calls = "".join(f"""if (!strcmp(words[1], "all") || !strcmp(words[1], "{name}")) {{
double first = k_{name}({style.arguments} 0.4), taken;
for (int i = 0; i < N * N; i++)
first += {"z[i]" if style.result == "z" else style.result} * x[i];
const clock_t start = clock();
int calls = 0;
do {{
for (int i = 0; i < 20; i++, calls++)
k_{name}({style.arguments} 0.4);
}} while ((taken = (double)(clock() - start) / CLOCKS_PER_SEC) < atof(words[2]));
printf("%.17g %g\\n", first, taken / calls);
}}
""" for name in names)  # fmt: skip
    return start + kernels, f"""{start}#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#define N {SIZE}
double x[N * N], y[N * N], z[N * N], *X[N], *Y[N], *Z[N];
{declared}int main(int count, char **words)
{{
for (int j = 0; j < N; j++) {{
X[j] = x + j * N, Y[j] = y + j * N, Z[j] = z + j * N;
for (int i = 0; i < N; i++)
X[j][i] = 0.5 + 0.5 * sin(i * 0.1 + j * 0.3), Y[j][i] = 0.5 + 0.5 * cos(i * 0.07 + j * 0.2);
}}
{style.setup}
{calls}return count != 3;
}}
"""


def sources(style: str, names: Sequence[str]) -> dict[str, str]:
    """The kernels' file, and then the main program's."""
    chosen = STYLES[style]
    kernels, main = (fortran if chosen.suffix == "f90" else c)(chosen, names)
    return {f"kernels.{chosen.suffix}": kernels, f"main.{chosen.suffix}": main}
