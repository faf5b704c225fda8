"""Instructions, blocks and loops, against objdump, Clang's own loops and the definitions."""

import random
import re

import pytest
from disassembly import check_switches, disassemble
from support import FIXTURES, need, run

SOURCES = FIXTURES / "code"


def labels_of(binary):
    rows = (line.split() for line in run("nm", binary).stdout.splitlines())
    return {row[2]: int(row[0], 16) for row in rows if len(row) == 3}


def assemble(source, directory):
    need("gcc")
    library = directory / "code.so"
    run("gcc", "-shared", "-nostdlib", source, "-o", library)
    return library


@pytest.fixture(scope="module")
def flow(tmp_path_factory):
    library = assemble(SOURCES / "flow.s", tmp_path_factory.mktemp("flow"))
    return disassemble(library), labels_of(library)


def test_only_calls_that_return_close_a_loop(flow):
    counts = {name: len(f.loops) for name, f in flow[0].items() if re.match("returns|stops", name)}
    assert len(counts) == 8
    assert counts == {name: int(name.startswith("returns")) for name in counts}


def test_a_cycle_with_two_entries_is_one_loop(flow):
    functions, at = flow
    [loop] = functions["two_entries"].loops
    assert set(loop.blocks) == {at["first"], at["second"]}


def test_a_cold_part_is_in_its_loop(flow):
    functions, at = flow
    [loop] = functions["with_cold"].loops
    assert loop.blocks == [at["hot"], at["with_cold.cold"], at["rejoin"]]
    assert loop.latches == loop.exits == [at["rejoin"]]


def test_landing_pads_and_padding_leave_other_code_alone(flow):
    functions, at = flow
    blocks = functions["with_pad"].blocks
    loops = [loop.blocks for loop in functions["with_pad"].loops]
    assert loops == [[at["padded"], at["resume"]], [at["cleanup"]]]
    assert blocks[at["resume"]].dominator == at["padded"]
    assert blocks[at["pad"]].dominator is None
    assert blocks[at["padded"] - 5].successors == []
    assert [address for address, block in blocks.items() if block.dead_end] == [at["unwind"]]


def test_bytes_that_are_no_instruction_cost_only_themselves(flow):
    functions, at = flow
    assert [loop.header for loop in functions["with_junk"].loops] == [at["after_junk"]]
    assert [text for _, _, text in functions["with_junk"].instructions].count("(bad)") == 2


def test_a_table_ends_at_its_bound(flow):
    functions, at = flow
    assert functions["bounded"].blocks[at["dispatch"]].successors == [at["case0"], at["case1"]]


@pytest.mark.parametrize("name", ["forward", "through_pointer"])
def test_tail_calls(flow, name):
    jumps = [kind for _, kind, text in flow[0][name].instructions if text.startswith("jmp")]
    assert jumps == ["tail"]


@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -c", "-O2 -fno-pie -no-pie", "-Os"])
def test_every_case_of_a_switch_is_in_the_loop(tmp_path, compiler, flags):
    need(compiler)
    run(compiler, *flags.split(), SOURCES / "switches.c", "-o", tmp_path / "app")
    has_table = check_switches(tmp_path / "app")
    assert all(has_table.values()), has_table


@pytest.fixture(scope="module")
def stb(tmp_path_factory):
    """Clang's assembly for the stb driver, and the program with all its labels kept."""
    need("clang-19", "objdump")
    directory = tmp_path_factory.mktemp("stb")
    source = FIXTURES / "drivers/stb.c"
    run("clang-19", "-O1", "-S", "-DSTBI_ONLY_JPEG", "-DSTBI_ONLY_PNG", source, cwd=directory)
    text = (directory / "stb.s").read_text().replace(".LBB", "BB")
    text = re.sub(r"^# %bb\.(\d+):", lambda m: f"bb{m.start()}:", text, flags=re.M)
    (directory / "stb.s").write_text(text)
    run("clang-19", "stb.s", "-lm", "-o", "app", cwd=directory)
    return text, directory / "app", disassemble(directory / "app")


def test_instructions_are_those_of_objdump(stb):
    _, app, functions = stb
    listing = run("objdump", "-d", "--no-show-raw-insn", app).stdout
    rows = re.findall(r"^ +(\w+):\t([^#<\n]*)", listing, re.M)
    theirs = {int(address, 16): text.strip() for address, text in rows}
    order = {address: index for index, address in enumerate(theirs)}
    same = total = 0
    for function in functions.values():
        places = [order[address] for address, _, _ in function.instructions]
        assert places == list(range(places[0], places[-1] + 1))
        total += len(places)
        same += sum(theirs[at] == text.split(" <")[0] for at, _, text in function.instructions)
    assert same > 0.95 * total > 5000


def has_one_entry(function, loop):
    """Clang counts no other cycle as a loop."""
    body = set(loop.blocks[1:])
    return all(function.blocks[address].dominator in loop.blocks for address in body)


def test_loops_are_those_of_clang(stb):
    text, app, functions = stb
    at = labels_of(app)
    headers = re.findall(r"^(\w+):.*(?:\n\s+#.*)*?Loop Header: Depth=(\d+)", text, re.M)
    ours = {}
    for function in functions.values():
        natural = [loop for loop in function.loops if has_one_entry(function, loop)]
        for loop in natural:
            ours[loop.header] = sum(loop.header in around.blocks for around in natural)
    assert len(headers) > 100
    assert ours == {at[label]: int(depth) for label, depth in headers}


def reachable(edges, start, without=None):
    seen, pending = set(), [start]
    while pending:
        node = pending.pop()
        if node not in seen and node != without:
            seen.add(node)
            pending += edges[node]
    return seen


def test_random_graphs_meet_the_definitions(tmp_path):
    chance = random.Random(1)
    lines = []
    for number in range(300):
        name, size = f"f{number}", chance.randint(2, 16)
        lines += [f".type {name}, @function", f"{name}:"]
        for node in range(size):
            jump = chance.choice(["jz", "jz", "jz", "jmp"])
            lines.append(f".L{name}_{node}: {jump} .L{name}_{chance.randint(0, size)}")
        lines += [f".L{name}_{size}: ret", f".size {name}, . - {name}"]
    (tmp_path / "graphs.s").write_text("\n".join(lines) + "\n")
    functions = disassemble(assemble(tmp_path / "graphs.s", tmp_path))
    assert len(functions) == 300
    for function in functions.values():
        edges = {address: block.successors for address, block in function.blocks.items()}
        live = reachable(edges, min(edges))
        spared = {node: reachable(edges, min(edges), node) for node in live}
        for node in live:
            block = function.blocks[node]
            assert set(block.dominators) == {above for above in live if node not in spared[above]}
            in_cycle = any(node in reachable(edges, after) for after in edges[node])
            assert (block.header is not None) == in_cycle
        for loop in function.loops:
            inside = {node: [to for to in edges[node] if to in loop.blocks] for node in loop.blocks}
            assert loop.blocks[0] == loop.header
            assert all(reachable(inside, node) == set(inside) for node in inside)
            assert loop.latches == [node for node in inside if loop.header in edges[node]]
            assert loop.exits == [node for node in inside if inside[node] != edges[node]]


def test_a_very_deep_graph(tmp_path):
    body = ".rept 50000\njz 1f\n1:\n.endr\njnz deep\nret"
    source = tmp_path / "deep.s"
    source.write_text(f".type deep, @function\ndeep:\n{body}\n.size deep, . - deep\n")
    [loop] = disassemble(assemble(source, tmp_path))["deep"].loops
    assert len(loop.blocks) == 50001
