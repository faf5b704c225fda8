"""Reports on one function with many loops, as generated code and old Fortran have."""

from pathlib import Path

from compare import HOTLOOP, Bench
from inputs import call, report

LOOPS = 100
# A sample takes 0.1 ms, so each loop gets a few.
ROUNDS = 200

C_LOOP = """    for ({0}i = 1; i < n; i++)
        a[i] = a[i - 1] * 0.5f + {1};
"""
C_PROGRAM = """float data[1000];
__attribute__((noipa)) void work(float *a, int n)
{{
    int i;
{0}}}
int main(void)
{{
    for (int round = 0; round < {1}; round++)
        work(data, 1000);
}}
"""
FORTRAN_LOOP = """  do i = 2, n
    a(i) = a(i - 1) * 0.5 + {1}
  end do
"""
FORTRAN_PROGRAM = """subroutine work(a, n)
  integer :: n, i
  real :: a(n)
{0}end subroutine
program main
  real :: data(1000) = 0
  do k = 1, {1}
    call work(data, 1000)
  end do
end program
"""

# The compiler, the file's suffix, the program, a loop, and what declares its counter.
KINDS = {
    "C": ("gcc", "c", C_PROGRAM, C_LOOP, ""),
    "C++": ("g++", "cpp", C_PROGRAM, C_LOOP, "int "),
    "Fortran": ("gfortran", "f90", FORTRAN_PROGRAM, FORTRAN_LOOP, ""),
}


def record(scratch: Path, kind: str, loops: int) -> Path:
    """Returns a directory with the program, `app`, and its recording."""
    compiler, suffix, program, loop, declaration = KINDS[kind]
    here = scratch / f"{suffix}{loops}"
    here.mkdir()
    source = here / f"work.{suffix}"
    body = "".join(loop.format(declaration, number) for number in range(loops))
    source.write_text(program.format(body, ROUNDS))
    call([HOTLOOP, "cc", compiler, "-O2", "-g", source, "-o", "app"], here)
    call(["perf", "record", "-e", "cpu-clock", "-F", "10000", "-o", "perf.data", "./app"], here)
    return here


def run(bench: Bench) -> None:
    for kind in KINDS:
        large, small = (record(bench.scratch, kind, loops) for loops in (10 * LOOPS, LOOPS))
        bench.scale(f"the loops of a {kind} function",
                    report(large / "perf.data"), report(small / "perf.data"))
        bench.scale("those loops, in JSON and with no profile",
                    *(report("--format", "json", here / "app") for here in (large, small)))
