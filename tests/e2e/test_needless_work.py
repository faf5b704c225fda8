"""Work that a loop need not do, in the forms that applications have it."""

import pytest
from entries import ids, marked_loop, output_with, patches
from support import x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]


def first(loop):
    return loop["hints"][0]


RELAXATION = """module terrain
  real(8) :: area(5000), h(5000), old(5000), m
  integer :: order(5000)
contains
  subroutine relax(rounds)
    integer :: rounds
    do while (rounds > 0)
      rounds = rounds - 1
      do i = 1, 5000 ! this
        k = order(i)
        h(k) = (h(k) + area(k)**m) / 2
      end do
      do i = 1, 10
        k = order(i + 7)
        old(k) = h(k)
        CHANGE
      end do
      if (sum(h) < 0) exit
    end do
  end subroutine
end module
program p
  use terrain
  order = [(5001 - i, i = 1, 5000)]
  call random_number(area)
  m = 0.4d0 + command_argument_count()
  n = 3000
  call relax(n)
  print *, h(9), old(4990)
end
"""


@pytest.mark.parametrize("change, repeats", [("", True), ("area(k) = h(k)", False)])
def test_powers_that_an_iteration_to_convergence_repeats_go_into_a_table(tmp_path, change, repeats):
    loop = marked_loop(tmp_path, RELAXATION.replace("CHANGE", change), compiler="gfortran")
    assert (first(loop)["id"] == "value-table") == repeats


APPENDS = """#include <string.h>
typedef struct { char *bytes; unsigned count, size; } List;
char room[1 << 22], source[4096];
KERNEL void fill(List *list, int n)
{
    for (int i = 0; i < n; i++) { /* this */
        source[99] = (char)(i / 3);
        memcpy(list->bytes + list->count++ %% 4 * list->size, source, list->size);
    }
}
int main(void)
{
    List list = {room, 0, %d};
    fill(&list, %d);
}
"""


@pytest.mark.parametrize("size, count, is_short", [(4, 40000000, True), (4096, 5000000, False)])
def test_only_a_copy_of_a_few_bytes_is_given_a_constant_size(tmp_path, size, count, is_short):
    loop = marked_loop(tmp_path, APPENDS % (size, count))
    assert ("constant-size" in ids(loop)) == is_short


def test_a_small_saving_does_not_displace_the_hint_for_the_limit(tmp_path):
    program = APPENDS.replace("(char)(i / 3)", "(char)((source[99] * 5u + i) / (list->size + 3))")
    assert "avoid-division" in ids(marked_loop(tmp_path, program % (4, 40000000)))


BITS = """KERNEL int scan(unsigned word, int n, int *out)
{
    int i, found = 0;
    for (i = 0; i < n; i++) /* this */
        %s
    return i + found;
}
int main(void)
{
    static int out[32];
    for (unsigned turn = 0; turn < 4000000; turn++)
        scan(turn * 2654435761U & 0x7f101000, 31, out);
}
"""


@pytest.mark.parametrize(
    "body, words",
    [
        ("if (word & 1U << i) break;", "find the first"),
        ("if (word >> i & 1) found++;", "popcount"),
        ("if (word >> i & 1) out[found++] = i;", "m &= m - 1"),
    ],
)
def test_a_scan_of_bits_takes_the_processors_own(tmp_path, body, words):
    hint = first(marked_loop(tmp_path, BITS % body, "-O2"))
    assert hint["id"] == "bit-scan" and words in hint["text"]


WORK_STACK = """#include <stdlib.h>
typedef struct { int at, level; } Task;
int depth[1 << 16];
static void keep(int **found, int *count, int *room, int value)
{
    if (*count == *room) {
        *room += *room / 2 + 16;
        *found = realloc(*found, *room * sizeof **found);
    }
    (*found)[(*count)++] = value;
}
KERNEL int walk(int limit, int **found, int *room)
{
    Task stack[64] = {{1, 14}};
    int top = 1, count = 0;
    while (top) { /* this */
        const Task task = stack[--top];
        if (!task.level) {
            keep(found, &count, room, task.at);
        } else if (depth[task.at] < limit) {
            stack[top++] = (Task){2 * task.at, task.level - 1};
            stack[top++] = (Task){2 * task.at + 1, task.level - 1};
        }
    }
    return count;
}
int main(void)
{
    int *found = NULL, room = 0;
    for (int turn = 0; turn < 2000; turn++)
        walk(1, &found, &room);
}
"""


def test_a_stack_of_work_is_no_list_and_its_room_no_recurrence(tmp_path):
    loop = marked_loop(tmp_path, WORK_STACK)
    assert loop["cause"] != "pointer-chase"
    assert not any("room is" in blocker["text"] for blocker in loop["blockers"])


COLUMNS = """#include <stdio.h>
enum { N = 301 };
double a[N][N], x[N], y[N];
KERNEL void product(double *restrict to, double *const *restrict rows, const double *restrict by)
{
    for (int k = 0; k < N; k++)
        for (int j = 0; j < N; j++) /* this */
            to[j] += by[k] * rows[k][j];
}
int main(void)
{
    double *rows[N];
    for (int i = 0; i < N; i++)
        rows[i] = a[i], x[i] = 1.0 / (i + 1), a[i][i * 7 % N] = i;
    for (int turn = 0; turn < 10000; turn++)
        product(y, rows, x);
    for (int i = 0; i < N; i++)
        printf("%a\\n", y[i]);
}
"""


def test_vector_code_that_updates_one_row_takes_four_at_a_time(tmp_path):
    loop = marked_loop(tmp_path, COLUMNS, "-fno-loop-unroll-and-jam")
    # The samples decide whether it goes before or after -march.
    assert loop["cause"] == "none" and "unroll-and-jam" in ids(loop)[:2]
    (patch,) = patches(tmp_path, "unroll-and-jam", "")
    before, after = output_with(tmp_path, patch, "gcc", "-O3", "a.c")
    assert before == after


def test_a_copy_that_gcc_jammed_and_left_scalar_is_named(tmp_path):
    loop = marked_loop(tmp_path, COLUMNS)
    if loop["ran"] == "vector":
        pytest.skip("this GCC vectorizes the jammed copy")
    assert (loop["cause"], ids(loop)[0]) == ("not-enabled", "no-jam")


SWEEP = """subroutine relax(c, n, step)
  integer :: n, step
  real(8) :: c(0:n + 1)
  do i = 1, n, step ! this
    c(i) = (c(i + 1) + c(i - 1)) / 2
  end do
end
program p
  real(8) :: c(0:4001)
  c = 1
  do k = 1, 15000
    call relax(c, 4000, 1 + command_argument_count())
  end do
  print *, c(5)
end
"""


def test_a_step_that_is_set_at_run_time_hides_no_dependence(tmp_path):
    loop = marked_loop(tmp_path, SWEEP, "-fno-inline", compiler="gfortran")
    assert any("c(i - 1) may be what" in blocker["text"] for blocker in loop["blockers"])


HIDDEN = """namespace {
struct Solver {
    KERNEL static double step(double x) { return x / 3 + x / 7 + x / 11; }
};
}
int main()
{
    double x = 1;
    for (int i = 0; i < 20000000; i++) /* this */
        x = Solver::step(x) + 1;
    return x < 0;
}
"""


def test_an_anonymous_namespace_is_no_part_of_a_callees_name(tmp_path):
    assert marked_loop(tmp_path, HIDDEN, compiler="g++")["callees"][0]["name"] == "Solver::step"


PATCHES = """#include <stdio.h>
float a[9000], b[9000];
KERNEL float distance(const float *u, const float *v, int r, int width)
{
    float sum = 0;
    for (int y = -r; y <= r; y++) {
        const float *p = u + y * width - r, *q = v + y * width - r;
        for (int x = -r; x <= r; x++, p++, q++) /* this */
            sum += (*p - *q) * (*p - *q);
    }
    return sum;
}
KERNEL void scale(float *restrict y, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = y[i] * 0.5f + 1;
}
int main(void)
{
    float total = 0;
    for (int turn = 0; turn < 3000; turn++) {
        for (int i = 500; i < 8500; i++)
            total += distance(a + i, b + i, 1, 100);
        for (int k = 0; k < %d; k++)
            scale(a, 9000);
    }
    printf("%%g\\n", total);
}
"""


@pytest.mark.parametrize("scalings, advised", [(0, True), (30, False)])
def test_vector_code_that_never_runs_is_in_the_way(tmp_path, scalings, advised):
    loop = marked_loop(tmp_path, PATCHES % scalings)
    assert ("no-vectors" in ids(loop)) == advised


LOG_SUM = """#include <math.h>
#include <stdio.h>
double x[1000];
KERNEL double log_add(double a, double b)
{
    return a < b ? b + log(1 + exp(a - b)) : a + log(1 + exp(b - a));
}
KERNEL double total(int n)
{
    double s = x[0];
    for (int i = 1; i < n; i++) /* this */
        s = log_add(s, x[i]);
    return s;
}
int main(void)
{
    double all = 0;
    for (int turn = 0; turn < 8000; turn++) {
        x[turn % 1000] = turn % 7;
        all += total(1000);
    }
    printf("%g\\n", all);
}
"""


def test_a_sum_of_logarithms_takes_one_logarithm_and_no_inlining(tmp_path):
    loop = marked_loop(tmp_path, LOG_SUM)
    hint = first(loop)
    assert not {"inline", "lto"} & set(ids(loop))
    assert hint["id"] == "fewer-calls" and "one logarithm after the loop" in hint["text"]


HANDOVER = """#include <pthread.h>
pthread_barrier_t barrier;
long done[2][8];
KERNEL void *work(void *own)
{
    for (int step = 0; step < 60000; step++) { /* this */
        pthread_barrier_wait(&barrier);
        ++*(long *)own;
    }
    return 0;
}
int main(void)
{
    pthread_t other;
    pthread_barrier_init(&barrier, 0, 2);
    pthread_create(&other, 0, work, done[1]);
    work(done[0]);
    return pthread_join(other, 0);
}
"""


def test_a_wait_is_not_to_be_inlined_or_hoisted(tmp_path):
    loop = marked_loop(tmp_path, HANDOVER, "-pthread")
    assert "fewer-waits" in ids(loop) and not {"inline", "lto", "hoist-call"} & set(ids(loop))


COUNTED_BITS = """#include <stdio.h>
KERNEL int ones(TYPE word)
{
    int count = 0;
    LOOP
    return count + (int)word;
}
int main(void)
{
    long total = 0;
    for (unsigned long i = 0; i < 8000000; i++)
        total += ones((TYPE)(i * 0x9e3779b97f4a7c15));
    printf("%ld\\n", total);
}
"""


@pytest.mark.parametrize(
    "kind, loop, counts",
    [
        ("unsigned", "while (word) { /* this */\n ++count;\n word &= word - 1;\n }", True),
        ("unsigned long", "for (; word > 0; word >>= 1) /* this */\n count += word & 1;", True),
        ("unsigned", "while (word) { /* this */\n word >>= 1;\n count += word & 1;\n }", False),
    ],
)
def test_a_count_of_bits_becomes_a_built_in(tmp_path, kind, loop, counts):
    found = marked_loop(tmp_path, COUNTED_BITS.replace("TYPE", kind).replace("LOOP", loop))
    assert (first(found)["id"] == "count-bits") == counts
    for patch in patches(tmp_path, "count-bits", ""):
        before, after = output_with(tmp_path, patch, "gcc", "-O2", "a.c")
        assert before == after


NEAREST = """real(8) :: points(6, 4000), query(6), bound, sd
integer :: found = 0
call random_init(.true., .true.)
call random_number(points)
bound = 0.3d0 + command_argument_count()
n = 6 + command_argument_count()
do turn = 1, 4000
  query = points(:, turn)
  near: do i = 1, 4000
    sd = 0
    do k = 1, n ! this
      sd = sd + (points(k, i) - query(k))**2
      if (sd > bound) cycle near
    end do
    found = found + 1
  end do near
end do
print *, found
end
"""


def test_a_short_distance_is_tested_only_after_its_loop(tmp_path):
    assert first(marked_loop(tmp_path, NEAREST, "-O2", compiler="gfortran"))["id"] == "late-exit"
    (patch,) = patches(tmp_path, "late-exit", "")
    before, after = output_with(tmp_path, patch, "gfortran", "-O2", "a.f90")
    assert before == after


def test_a_quotient_that_bytes_may_change_is_a_blocker(tmp_path):
    text = """unsigned char in[999], out[999];
KERNEL void add(unsigned char *out, const unsigned char *in, const int *scale, int by, int n)
{
    for (int i = 0; i < n; i++) /* this */
        out[i] = (unsigned char)(in[i] + *scale / by);
}
int main(void)
{
    for (int turn = 0; turn < 100000; turn++)
        add(out, in, &turn, 3, 999);
}
"""
    loop = marked_loop(tmp_path, text, "-O2")
    assert loop["cause"] == "unsupported-operation" and first(loop)["id"] == "hoist-quotient"


def test_no_element_is_read_early_for_a_branch_that_never_ran(tmp_path):
    text = """double in[999], out[999];
KERNEL void scale(double *out, const double *in, const double *rare, int at, int n)
{
    for (int i = 0; i < n; i++) /* this */
        if (in[i] > 5)
            out[i] = in[i] * rare[at] + in[i] * in[i] * in[i] * rare[at + 1];
        else
            out[i] = in[i] + 1;
}
int main(void)
{
    for (int turn = 0; turn < 400000; turn++)
        scale(out, in, 0, turn, 999);
}
"""
    loop = marked_loop(tmp_path, text)
    assert any("rare[at]" in blocker["text"] for blocker in loop["blockers"])
    assert not patches(tmp_path, "hoist-read", "rare[at]")
