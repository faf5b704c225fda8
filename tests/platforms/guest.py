"""An AArch64 root with its own kernel, under qemu-system. Scripts go in over the serial line."""

import base64
import contextlib
import select
import subprocess

from support import need, run

# The root becomes an initramfs, which needs no kernel module. Unpacking it is emulated too.
PACK = """find . '(' -path ./boot -o -path ./dev -o -path ./demo -o -path ./lib/modules \
    -o -path ./usr/share -o -name lto1 -o -name '*lto-dump*' -o -name '*san.*' ')' -prune \
    -o -print | cpio --quiet -o -H newc >"$0"
"""

# A line of base64 is a script for an ordinary user. The reply has its status and both outputs.
INIT = """#!/bin/sh -e
export PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin:/busybox HOME=/work
mkdir -p /proc /sys /busybox /work
busybox mount -t proc none /proc
busybox --install -s /busybox
mount -t sysfs none /sys
mount -t devtmpfs none /dev
ln -s /proc/self/fd /dev/fd
echo 2 >/proc/sys/kernel/perf_event_paranoid
chmod 1777 /tmp /work
stty raw -echo
echo reply:
while read -r line; do
    echo "$line" | base64 -d >/script
    status=0
    chroot --userspec=1000:1000 / sh -e /script </dev/null >/out 2>/err || status=$?
    echo "reply:$status,$(base64 -w0 /out),$(base64 -w0 /err)"
done
"""
MACHINE = "-M virt -cpu neoverse-n1 -m 2G -nodefaults -display none -serial stdio -no-reboot"


class Guest:
    def __init__(self, qemu):
        self.qemu = qemu
        self.reply()

    def reply(self):
        console = []
        while select.select([self.qemu.stdout], [], [], 600)[0]:
            line = self.qemu.stdout.readline().decode(errors="replace")
            if line.startswith("reply:"):
                return line.removeprefix("reply:").strip()
            if not line:
                break
            console.append(line)
        raise AssertionError("the guest does not reply:\n" + "".join(console))

    def run(self, script):
        """The standard output of a script that must succeed."""
        self.qemu.stdin.write(base64.b64encode(f"cd\n{script}".encode()) + b"\n")
        status, *streams = self.reply().split(",")
        output, errors = (base64.b64decode(stream).decode() for stream in streams)
        assert status == "0", (script, output, errors)
        return output

    def write(self, directory, files):
        for name, text in files.items():
            self.run(f"mkdir -p {directory}; cat >{directory}/{name} <<'END'\n{text}END")


@contextlib.contextmanager
def booted(root, scratch):
    need("qemu-system-aarch64", "cpio")
    (root / "init").write_text(INIT)
    (root / "init").chmod(0o755)
    image = scratch / "initramfs"
    run("sh", "-ec", PACK, image, cwd=root)
    [kernel] = root.glob("boot/vmlinuz-*")
    system = "-kernel", kernel, "-initrd", image, "-append", "console=ttyAMA0 quiet panic=-1"
    command = "qemu-system-aarch64", *MACHINE.split(), *system
    with subprocess.Popen(command, 0, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as qemu:
        try:
            yield Guest(qemu)
        finally:
            qemu.kill()
            image.unlink()
