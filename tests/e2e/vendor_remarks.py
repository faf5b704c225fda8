"""Reading a vendor compiler's log, and picking remarks from the result."""

from support import published, report


def remarks_of(path):
    return report(path, cwd=path.parent)["remarks"]


def remarks_in(directory, text, encoding="utf-8"):
    path = directory / "build.log"
    path.write_bytes(text.encode(encoding))
    return remarks_of(path)


def sample(name):
    return remarks_of(published(name))


def pick(remarks, words="", **fields):
    return [r for r in remarks if words in r["message"] and fields.items() <= r.items()]


def count(remarks, words="", **fields):
    return sum(remark["count"] for remark in pick(remarks, words, **fields))


def verdicts(remarks, line):
    return [r for r in pick(remarks, line=line) if r["role"].endswith("vectorized")]
