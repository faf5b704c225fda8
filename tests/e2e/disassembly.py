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


def check_switches(binary):
    """Each case in switches.c must be in its loop. Says which functions have a jump table."""
    functions, has_table = disassemble(binary), {}
    for name in ("one_switch", "nested_switches", "unchecked_switch", "threaded"):
        function = functions[name]
        has_table[name] = "table" in {kind for _, kind, _ in function.instructions}
        [loop] = [loop for loop in function.loops if loop.depth == 1]
        calls = {
            address
            for address, block in function.blocks.items()
            if any(text.endswith("<step>") for _, _, text in block.instructions)
        }
        assert calls and calls <= set(loop.blocks), name
    return has_table
