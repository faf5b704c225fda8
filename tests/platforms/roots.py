"""Other systems, as directories to run commands in. They are kept in the build directory."""

import functools
import os
import shutil
import zlib

import pytest
from support import BUILD, ROOT, need, run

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


def make_links_relative(root):
    """The cross linker would follow absolute ones out of the root."""
    for link in root.glob("usr/lib/aarch64-linux-gnu/*.so"):
        if link.is_symlink() and link.readlink().is_absolute():
            target = os.path.relpath(f"{root}{link.readlink()}", link.parent)
            link.unlink()
            link.symlink_to(target)


@functools.cache
def aarch64():
    """Debian for AArch64, with a kernel, and hotloop cross-built and installed."""
    need("aarch64-linux-gnu-gcc")
    packages = run("sh", ROOT / "tests/setup.sh", "list", "build").stdout.split()
    packages += "dash", "coreutils", "busybox", "linux-image-cloud-arm64", "linux-perf"
    include = ",".join(packages)
    root = debian("bookworm", "--variant=extract", "--arch=arm64", f"--include={include}")
    make_links_relative(root)
    search = f"{root}/usr/lib/aarch64-linux-gnu/pkgconfig:{root}/usr/share/pkgconfig"
    found = {"PKG_CONFIG_SYSROOT_DIR": str(root), "PKG_CONFIG_LIBDIR": search}
    links = f"-Wl,-rpath-link,{root}/lib/aarch64-linux-gnu:{root}/usr/lib/aarch64-linux-gnu"
    settings = f"CC=aarch64-linux-gnu-gcc --sysroot={root}", f"LDFLAGS={links}", "CFLAGS=-O0"
    build = f"BUILD={KEPT}/aarch64", "WERROR=-Werror", f"DESTDIR={root}", "PREFIX=/usr/local"
    run("make", "install", *settings, *build, cwd=ROOT, env=found)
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
