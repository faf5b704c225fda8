"""The output of tests/tools/disassemble.c, parsed."""

from dataclasses import dataclass, field
from pathlib import Path

from support import BUILD, run


@dataclass
class Loop:
    header: int
    depth: int
    form: list
    blocks: list
    latches: list
    exits: list


@dataclass
class Block:
    header: int
    dominator: int
    dead_end: bool
    form: list
    successors: list
    dominators: list
    instructions: list = field(default_factory=list)  # address, flow, text


@dataclass
class Function:
    loops: list = field(default_factory=list)
    blocks: dict = field(default_factory=dict)

    @property
    def instructions(self):
        return [each for block in self.blocks.values() for each in block.instructions]


def addresses(text):
    return [int(word, 16) for word in text.split()]


def disassemble(binary: Path) -> dict:
    functions = {}
    for line in run(BUILD / "tools/disassemble", binary).stdout.splitlines():
        kind, name, *row = line.split("\t")
        if kind == "function":
            function = functions[name] = Function()
        elif kind == "loop":
            loop = Loop(int(name, 16), int(row[0]), row[1].split(), *map(addresses, row[3:]))
            function.loops.append(loop)
        elif kind == "block":
            header, dominator = (int(word, 16) if word else None for word in row[:2])
            block = Block(header, dominator, bool(row[2]), row[3].split(), *map(addresses, row[4:]))
            function.blocks[int(name, 16)] = block
        else:
            block.instructions.append((int(name, 16), *row))
    return functions
