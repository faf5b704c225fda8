"""A report on the compilers' records of stb, against tools that only count or unpack them."""

import gzip

from compare import Bench
from inputs import STB, call, megabytes, relocated, report


def run_llvm(bench: Bench) -> None:
    here = bench.scratch
    call(["clang-19", "-O3", "-g", "-fsave-optimization-record", "-c", STB], here)
    record = here / "stb.opt.yaml"
    count = ["llvm-remarkutil-19", "count", "--parser=yaml", str(record)]
    title = f"{megabytes(record):.0f} MB of LLVM YAML, against llvm-remarkutil count"
    bench.race(title, report(record), count, time_limit=1, memory_limit=1)
    with open(here / "large.yaml", "wb") as large:
        for number in range(10):
            large.write(relocated(record.read_bytes(), here, number))
    bench.scale("the YAML and its loops", report("large.yaml"), report(record))


def run_gcc(bench: Bench) -> None:
    here = bench.scratch
    call(["gcc", "-O3", "-g", "-fsave-optimization-record", "-c", STB], here)
    record = next(here.glob("*.json.gz"))
    text = gzip.decompress(record.read_bytes())
    title = f"{len(text) / 1e6:.0f} MB of GCC JSON, gzipped, against zcat"
    cost = bench.race(title, report(record), ["zcat", record], time_limit=2.5)
    memory = cost.mebibytes * 2**20 / 1e6
    bench.figure("peak memory", memory, "MB", "under 100", memory < 100)
    (here / "many").mkdir()
    for number in range(10):
        packed = gzip.compress(relocated(text, here, number), 6)
        (here / f"many/{number}.json.gz").write_bytes(packed)
    call(["sh", "-c", "cat many/* > large.json.gz"], here)
    bench.scale("the JSON and its loops, in one file", report("large.json.gz"), report(record))
    bench.scale("the JSON and its loops, in ten files", report("many"), report(record))


def run(bench: Bench) -> None:
    run_llvm(bench)
    run_gcc(bench)
