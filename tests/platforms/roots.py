"""Other systems, as directories to run commands in. They are kept in the build directory."""

import os
import shutil
import zlib

import pytest
from support import BUILD, need, run

KEPT = BUILD / "platforms"

# Runs in a mount namespace of its own, so the mounts end with it. $0 is the root.
ENTER = 'mount --rbind /proc "$0/proc" && mount --rbind /dev "$0/dev" && exec "$@"'


def need_root():
    if os.getuid() != 0:
        pytest.skip("making and entering another system needs root")


def debian(release, *options):
    need("mmdebstrap")
    need_root()
    root = KEPT / "-".join(["debian", release, str(zlib.crc32(" ".join(options).encode()))])
    if not root.exists():
        partial = root.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        KEPT.mkdir(exist_ok=True)
        run("unshare", "--mount", "mmdebstrap", "--quiet", *options, release, partial)
        partial.rename(root)
    return root


def enter(root, *chroot_words):
    """The words that run a command in a root; they go after those of unshare."""
    for name in "proc", "dev", "tmp":
        (root / name).mkdir(exist_ok=True)
    (root / "tmp").chmod(0o1777)
    return ["sh", "-c", ENTER, root, shutil.which("chroot"), *chroot_words, root]


def fresh(directory):
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir(parents=True)
    return directory
