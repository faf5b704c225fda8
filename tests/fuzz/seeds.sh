#!/bin/sh
# seeds.sh TARGET DIRECTORY    put a fuzz target's seeds there: fixtures, and what real tools make
#                              of them. Its kept inputs are in fixtures/fuzz/TARGET.
set -eu
top=$(cd "$(dirname "$0")/../.." && pwd)
hotloop=$(cd "$top" && realpath "${HOTLOOP_BUILD:-build}/hotloop")
mkdir -p "$2"
out=$(realpath "$2")
work=$out.work # where the profiles' binaries stay
mkdir -p "$work"
cd "$top/fixtures"
remarks="-Rpass=.* -Rpass-missed=.* -Rpass-analysis=.*"

copy() {
    for file; do cp "$file" "$out/$(echo "$file" | tr / -)"; done
}

build_program() {
    gcc -O1 -g -fno-omit-frame-pointer fuzz/spin.c -o "$work/spin"
}

perf_record() {
    name=$1
    shift
    perf record -q -N -e cpu-clock -F 1000 "$@" -o "$name" "$work/spin" 5000 >"$out/perf-pipe"
}

perf_works() {
    perf record -q -N -e cpu-clock -o "$work/probe" true >/dev/null 2>&1
}

# Indexing the C library for each input would take most of the time.
without_libraries() {
    sed 's,/lib/,/absent/,'
}

# Most of a GCC record is its table of passes, and the vectorizer's notes.
shorten_record() {
    "${PYTHON:-/usr/bin/python3}" -c '
import json, sys
def short(rows, wanted):
    rows = [{**row, "children": short(row.get("children", []), wanted)} for row in rows]
    return [row for row in rows if row["children"] or wanted(row)][-10:]
about, passes, entries = json.load(sys.stdin)
json.dump([about, short(passes, lambda row: row["name"] in ("vect", "einline")),
           short(entries, lambda row: row["kind"] in ("success", "failure"))], sys.stdout)'
}

case $1 in
log)
    copy logs/*.log cray/*.log minfo/*.log intel/*.optrpt msvc/*.txt
    gcc -O3 -fopt-info-vec-inline-optimized-missed-internals -c gcc/loops.c -o "$work/a.o" 2>"$out/gcc"
    g++ -O3 -fopt-info-all -c gcc/copies.cpp -o "$work/a.o" 2>&1 | head -n 150 >"$out/g++"
    # shellcheck disable=SC2086 # several words
    clang-19 -O2 $remarks -c clang/loops.c -o "$work/a.o" 2>&1 | head -n 150 >"$out/clang"
    ;;
gcc_json)
    for source in fuzz/spin.c saved/sum.c launcher/kernel.c; do
        name=$(basename "$source" .c)
        gcc -O2 -fsave-optimization-record -c "$source" -o "$work/$name.o"
        zcat "$work/$name".*opt-record.json.gz | shorten_record >"$out/$name.json"
    done
    ;;
llvm_yaml)
    copy logs/*.yaml
    for source in clang/loops.c clang/fold.cpp; do
        clang-19 -w -O2 -g -foptimization-record-passes='vectorize|inline' -c "$source" \
            -foptimization-record-file="$out/$(basename "$source").yaml" -o "$work/a.o"
    done
    ;;
lines)
    copy msvc/*.txt ccff/short.xml logs/rustc.log
    gzip -n <logs/flang.log >"$out/log.gz"
    iconv -t UTF-16 msvc/report.txt >"$out/utf-16"
    clang-19 -O2 -fcolor-diagnostics -Rpass=. -c fuzz/spin.c -o "$work/a.o" 2>"$out/colored"
    ;;
ccff_xml)
    copy ccff/*.xml
    zstd -qdc <section/version-1.ccff >"$out/version-1.xml"
    ;;
blocks) copy section/*.ccff ;;
containers)
    "$hotloop" cc gcc -O2 -g0 -c section/scale.c -o "$out/embedded.o"
    for target in i386-linux powerpc64-linux x86_64-windows-gnu; do
        clang-19 --target=$target -O1 -c section/scale.c -o "$out/$target.o"
    done
    x86_64-w64-mingw32-gcc -Wa,-mbig-obj -O1 -c section/scale.c -o "$out/big.obj"
    x86_64-w64-mingw32-gcc -O1 -shared -nostdlib -Wl,-e0 section/scale.c -o "$out/pe.dll"
    gcc -O1 -shared -nostdlib -Wl,-N,--no-warn-rwx-segments section/scale.c -o "$out/elf.so"
    cd "$out"
    ar rcD gnu.a embedded.o x86_64-windows-gnu.o
    ar rcDT thin.a embedded.o
    llvm-ar-19 --format=bsd rcD bsd.a embedded.o
    ;;
binary)
    gcc -O2 -g -c fuzz/spin.c -o "$out/gcc.o"
    gcc -O2 -g -fPIC -shared -nostdlib -Wl,-z,noseparate-code,-z,norelro code/switches.c -o "$out/gcc.so"
    gcc -O2 -gdwarf-4 -gz -shared -nostdlib -Wl,-N,--no-warn-rwx-segments section/scale.c -o "$out/packed.so"
    clang-19 -O2 -g -c clang/fold.cpp -o "$out/clang.o"
    ;;
machine_code)
    gcc -O3 -ffunction-sections -c machine_facts/kernels.c -o "$work/gcc.o"
    clang-19 -O2 -march=haswell -ffunction-sections -c code/kernels.c -o "$work/clang.o"
    for object in gcc clang; do
        # shellcheck disable=SC2046 # several words
        objcopy $(objdump -h "$work/$object.o" | grep -o '\.text\.[a-z_0-9.]*' |
            sed "s,.*,--dump-section &=$out/$object&,") "$work/$object.o"
    done
    ;;
perf_data)
    build_program
    rm -rf "$work/hotloop.data"
    "$hotloop" record --sampler builtin -g -o "$work/hotloop.data" -- "$work/spin" 5000 2>/dev/null
    find "$work/hotloop.data" -type f -size +1 -exec cp {} "$out/builtin" \;
    if perf_works; then
        perf_record "$out/perf-plain" --no-bpf-event
        perf_record "$out/perf-stacks" --no-bpf-event -g -e page-faults --buildid-mmap
        perf_record "$out/perf-zstd" --no-bpf-event -z
        perf_record - --no-bpf-event
    fi
    ;;
perf_script)
    build_program
    if perf_works; then
        perf_record "$work/flat" && perf_record "$work/stacks" -g
        rm "$out/perf-pipe"
        for data in flat stacks; do
            perf script -i "$work/$data" | without_libraries >"$out/$data"
            perf script -i "$work/$data" -F +pid,+srcline | without_libraries >"$out/$data-lines"
        done
    fi
    ;;
callgrind)
    build_program
    for instructions in no yes; do
        valgrind -q --tool=callgrind --dump-instr=$instructions --collect-jumps=$instructions \
            --collect-atstart=no --toggle-collect=main --callgrind-out-file="$work/calls" \
            "$work/spin" 2
        without_libraries <"$work/calls" >"$out/instructions-$instructions"
    done
    ;;
vtune | patch | path) ;;
saved) copy saved/*.json ;;
c_source) copy [a-z]*/*.c [a-z]*/*.cpp [a-z]*/*.h headers/include/*.h* ;;
fortran_source) copy [a-z]*/*.f90 ;;
launcher)
    gcc -O3 -Wall -fopt-info-vec-all -c launcher/warns.c -o "$work/a.o" 2>&1 | head -n 40 >"$out/gcc"
    # shellcheck disable=SC2086 # several words
    clang-19 -O2 -Wall $remarks -c launcher/warns.c -o "$work/a.o" 2>&1 | head -n 40 >"$out/clang"
    ;;
*) echo "$0: there is no target '$1'" >&2 && exit 2 ;;
esac
