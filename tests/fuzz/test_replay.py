"""Each fuzz target holds its invariants on its seeds and on all that fuzzing has found."""

import pytest
from support import BUILD, FIXTURES, ROOT, run

TARGETS = sorted(source.stem for source in ROOT.glob("tests/fuzz/targets/*.c"))


@pytest.mark.parametrize("target", TARGETS)
def test_replay(seeds, target):
    inputs = sorted({*seeds(target), *FIXTURES.glob(f"fuzz/{target}/*")})
    assert inputs
    assert run(BUILD / "replay" / target, *inputs).stdout == f"replayed {len(inputs)}\n"


def test_each_kept_input_has_a_target():
    assert {path.parent.name for path in FIXTURES.glob("fuzz/*/*")} <= set(TARGETS)
