"""The line, `ran` and cause of loops whose causes are known by construction."""

import functools
import json
import math

import corpus
import pytest
from support import hotloop, run

PROGRAMS = [
    (source, configuration)
    for source in corpus.sources()
    for configuration in corpus.configurations_of(source)
]


def skip_if_impossible(source, configuration):
    if reason := corpus.obstacle(source, configuration):
        pytest.skip(reason)


def misses(results):
    lines = [str(result) for result in results if result.grade != "right"]
    return "\n".join([corpus.summary(results), *lines])


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("corpus")


@pytest.fixture(scope="module")
def scored(root):
    return functools.cache(lambda source, configuration: corpus.score(source, configuration, root))


@pytest.mark.parametrize("configuration", corpus.CONFIGURATIONS, ids=str)
def test_a_misleading_message_gets_its_true_cause(scored, configuration):
    source = corpus.CORPUS / "misleading.c"
    skip_if_impossible(source, configuration)
    results = [result for result in scored(source, configuration) if result.case.exactly]
    assert len(results) == 8
    assert all(result.grade == "right" for result in results), misses(results)


@pytest.mark.parametrize(
    "source, configuration", PROGRAMS, ids=lambda value: getattr(value, "name", str(value))
)
def test_no_answer_is_wrong(scored, source, configuration):
    skip_if_impossible(source, configuration)
    results = scored(source, configuration)
    assert results and all(result.grade != "wrong" for result in results), misses(results)


def test_nearly_every_answer_is_right(scored):
    possible = [program for program in PROGRAMS if not corpus.obstacle(*program)]
    if not possible:
        skip_if_impossible(*PROGRAMS[0])
    results = [result for program in possible for result in scored(*program)]
    assert corpus.passes(results), misses(results)


@pytest.mark.parametrize("suffix", corpus.COMPILERS)
def test_each_language_has_every_cause(suffix):
    lessons = json.loads(hotloop("explain", "--format", "json").stdout)["causes"]
    # Fortran's intrinsics never set errno.
    absent = {"unknown", "math-errno"} if suffix == ".f90" else {"unknown"}
    programs = [program for program in PROGRAMS if program[0].suffix == suffix]
    causes = (case.cause for program in programs for case in corpus.cases(*program))
    covered = {part for cause in causes for part in cause.split("+")}
    assert covered == {lesson["cause"] for lesson in lessons} - absent


@pytest.mark.parametrize("source", corpus.sources(), ids=lambda source: source.name)
def test_checksums_do_not_depend_on_the_build(root, source):
    possible = [c for c in corpus.configurations_of(source) if not corpus.obstacle(source, c)]
    if not possible:
        skip_if_impossible(source, corpus.CONFIGURATIONS[0])
    outputs = []
    for configuration in possible:
        directory = corpus.prepare(source, configuration, root, sampled=False)
        lines = run(directory / "app", "rounds", 3).stdout.splitlines()
        outputs.append({name: float(checksum) for name, checksum in map(str.split, lines)})
    assert outputs[0] and all(map(math.isfinite, outputs[0].values()))
    for output in outputs[1:]:
        # Fused multiply-adds round differently.
        assert output == pytest.approx(outputs[0], rel=1e-6)
