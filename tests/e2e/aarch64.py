#!/usr/bin/python3
"""Holds the AArch64 decoder against LLVM's: on random words, and on the loops of stb and Eigen."""

import argparse
import collections
import random
import re
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from disassembly import disassemble
from emulation import TARGETS, cross_compiler
from support import BUILD, FIXTURES, run

EXTENSIONS = "+v8.6a,+sve2,+sve2-bitperm,+fullfp16,+fp16fml,+f32mm,+f64mm,+sha3,+aes,+crc"
# A register with an arrangement and no index, alone or as the last of a list without one.
WHOLE_VECTOR = re.compile(r"\b(?:v\d+\.\d+[bhsdq]|z\d+(?:\.[bhsdq])?)(?![\w.]| ?}?\[)")
REDUNDANT = re.compile(r", lsl #0\b|(?<=xt[wx]) #0\b|(?<=#0x0), lsl #12")
LIBRARIES = {
    "stb": ("gcc", "clang-19", FIXTURES / "drivers/stb.c", []),
    "eigen": ("g++", "clang++-19", FIXTURES / "drivers/eigen.cpp", ["-I/usr/include/eigen3"]),
}


def ours(words):
    """For each word, its text and whether it works on vectors."""
    text = run(BUILD / "tools/decode_words", stdin="".join(f"{word:x}\n" for word in words)).stdout
    return [(row[0], bool(row[1])) for row in (line.split("\t") for line in text.splitlines())]


def listing(binary, *options):
    """By address, the word and llvm-objdump's text."""
    text = run("llvm-objdump-19", "-d", "-z", *options, binary).stdout
    rows = re.findall(r"^ *(\w+): (\w{8}) +\t([^<\n]*?)\s*(?://.*|<.*)?$", text, re.M)
    return {int(at, 16): (int(word, 16), said.replace("\t", " ")) for at, word, said in rows}


def assembled(lines, directory):
    """What LLVM says of each line after assembling it; empty where it cannot."""
    source, command = directory / "words.s", ["llvm-mc-19", "-triple=aarch64", "-filetype=obj"]
    command += [f"-mattr={EXTENSIONS}", source, "-o", directory / "words.o"]
    # A movprfx must suit the instruction after it, unless that is a brk.
    source.write_text("".join(f"{line}; brk 0\n" for line in lines))
    errors = run(*command, status=None).stderr
    refused = {int(number) - 1 for number in re.findall(r":(\d+):\d+: error", errors)}
    kept = (".inst 0xffffffff" if at in refused else line for at, line in enumerate(lines))
    source.write_text("".join(f"{line}; brk 0\n" for line in kept))
    run(*command)
    found = listing(directory / "words.o", f"--mattr=-all,{EXTENSIONS}")
    return [found[8 * at][1] for at in range(len(lines))]


class Comparison(NamedTuple):
    total: int
    undecoded: list
    different: list  # in what its text assembles to
    misjudged: list  # vector or scalar

    def __str__(self):
        counts = ", ".join(f"{len(getattr(self, name))} {name}" for name in self._fields[1:])
        return f"{self.total} instructions: {counts}"

    def examples(self):
        for name in self._fields[1:]:
            by_mnemonic = collections.defaultdict(list)
            for each in getattr(self, name):
                by_mnemonic[each.split()[0]].append(each)
            for found in sorted(by_mnemonic.values(), key=len, reverse=True):
                yield f"  {name} {len(found)}: {found[0]}"


def with_distance(text, origin):
    """An instruction with the distance to its label, which is the same anywhere."""
    if not re.match(r"(bl?|bc?\.\w+|[ct]bn?z|adrp?|ldr(sw)?|prfm) [^[]*$", text):
        return text
    head, target = text.rsplit(" ", 1)
    origin &= -4096 if text.startswith("adrp") else -1
    return f"{head} #{(int(target, 16) - origin + 2**63) % 2**64 - 2**63}"


def compare(words, directory):
    """Of the words that LLVM decodes. Two texts are the same if they assemble alike."""
    theirs = assembled([f".inst {word:#x}" for word in words], directory)
    known = [
        (word, with_distance(text, 8 * at))
        for at, (word, text) in enumerate(zip(words, theirs))
        if text
    ]
    mine = ours(word for word, _ in known)
    again = assembled([with_distance(text, 0) for text, _ in mine], directory)
    # The assembler refuses what is unpredictable, and some instructions have two encodings.
    expected = assembled([REDUNDANT.sub("", text) for _, text in known], directory)
    result = Comparison(len(known), [], [], [])
    for at, ((word, text), (own, is_vector)) in enumerate(zip(known, mine)):
        example = f"{text} ({word:08x}; ours: {own})"
        if own == "(bad)":
            result.undecoded.append(example)
        elif again[at] != expected[at] and (text[:3], own[:3]) != ("orr", "mov"):
            result.different.append(example)
        elif is_vector != bool(WHOLE_VECTOR.search(text)) and not text.startswith("prf"):
            result.misjudged.append(example)
    return result


def random_words(count):
    """Half have no high register numbers in the places where other encodings have fixed bits."""
    chance = random.Random(1)
    return [chance.getrandbits(32) & (0xFFE0FFFF if at % 2 else -1) for at in range(count)]


def measure_library(name, family, target, directory, *flags):
    """The instructions in its loops, and the loops whose form llvm-objdump contradicts."""
    gcc, clang, source, includes = LIBRARIES[name]
    compiler = cross_compiler(gcc if family == "gcc" else clang)
    app = directory / f"{name}-{family}-{target}"
    if not app.exists():
        flags = ["-O3", TARGETS[target], *includes, "-idirafter", "/usr/include", *flags]
        run(*compiler, *flags, source, "-lm", "-o", app)
    theirs = listing(app)
    words, forms, contradicted = [], collections.Counter(), []
    for function in disassemble(app).values():
        by_loop = collections.defaultdict(list)
        for block in function.blocks.values():
            by_loop[block.header] += [theirs[at] for at, _, _ in block.instructions]
        for loop in function.loops:
            words += [word for word, _ in by_loop[loop.header]]
            vectors = [
                text
                for _, text in by_loop[loop.header]
                if WHOLE_VECTOR.search(text) or re.search(r"\bq\d", text)
            ]
            kind = loop.form[0]
            forms[kind] += 1
            # Scalar code copies registers and structs as vectors, but does no arithmetic on them.
            packed = [text for text in vectors if re.match(r"f?(add|sub|mul|ml[as]|div) ", text)]
            if len(packed) * 10 > len(by_loop[loop.header]) if kind == "scalar" else not vectors:
                contradicted.append(f"{kind} loop at {loop.header:x}")
    return compare(words, directory), forms, contradicted


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["words", *LIBRARIES])
    parser.add_argument("-n", "--count", type=int, default=400000, help="of random words")
    parser.add_argument("-k", "--keep", type=Path, metavar="DIR", help="keep and reuse builds here")
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        directory = chosen.keep or Path(scratch)
        if chosen.what == "words":
            result = compare(random_words(chosen.count), directory)
            print(result, *result.examples(), sep="\n")
            return 0
        passes = True
        for family, target in ((f, t) for f in ("gcc", "clang") for t in TARGETS):
            result, forms, contradicted = measure_library(chosen.what, family, target, directory)
            print(f"{family} {target}: {result}", *result.examples(), sep="\n")
            print(f"  loops: {dict(forms)}; {len(contradicted)} contradicted", *contradicted[:9])
            passes &= len(result.undecoded) <= result.total / 1000 and not result.misjudged
        return 0 if passes else 1


if __name__ == "__main__":
    sys.exit(main())
