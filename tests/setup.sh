#!/bin/sh
# setup.sh check-packages PACKAGE...  say which of these pkg-config lacks, and why
# setup.sh check-headers CC...        the same for the other libraries, with this compiler command
# setup.sh list GROUP                 name the Debian packages of a group
# setup.sh GROUP...                   install what is missing from these groups of packages_of()
set -eu

packages_of() {
    case $1 in
    build)
        echo gcc libc6-dev binutils pkg-config
        echo libglib2.0-dev libdw-dev libelf-dev libxml2-dev libpcre2-dev libyaml-dev libyajl-dev
        echo zlib1g-dev libzstd-dev libzydis-dev libiberty-dev libisl-dev
        echo libgmp-dev # isl.pc links it, but libisl-dev does not bring it
        ;;
    deb) echo dpkg-dev ;;
    test)
        echo g++ gfortran git clang-19 lld-19 llvm-19 libstb-dev libeigen3-dev
        echo cmark-gfm python3-yaml patch
        echo valgrind zstd elfutils dwz libdebuginfod1 gcc-mingw-w64-x86-64
        echo libclang-rt-19-dev libomp-19-dev flang-19
        echo mpich libmpich-dev openmpi-bin libopenmpi-dev
        echo autoconf automake libtool cmake ninja-build meson ccache googletest
        echo python3-pytest python3-pytest-xdist python3-jsonschema
        echo dpkg-dev mandoc bash-completion zsh strace
        echo chromium chromium-driver firefox-esr python3-selenium
        [ "$(uname -m)" != x86_64 ] || echo gcc-aarch64-linux-gnu libc6-dev-arm64-cross
        [ "$(uname -m)" != x86_64 ] || echo g++-aarch64-linux-gnu gfortran-aarch64-linux-gnu qemu-user
        ;;
    test-platforms)
        echo python3-pytest python3-pytest-xdist python3-jsonschema python3-yaml g++ clang-19
        echo mmdebstrap slurmctld slurmd slurm-client iproute2 openmpi-bin libopenmpi-dev
        echo qemu-user-static qemu-system-arm cpio gcc-aarch64-linux-gnu libc6-dev-arm64-cross
        ;;
    bench) echo python3 g++ gfortran patch clang-19 llvm-19 libstb-dev libeigen3-dev linux-perf time ;;
    lint)
        echo clang-format clang-tidy shellcheck flake8 git mandoc node-typescript
        echo eslint node-js-yaml node-chalk node-strip-ansi node-text-table
        ;;
    esac
}

lacking() {
    echo "hotloop needs $1." >&2
    echo "On Debian or Ubuntu, run 'make setup'. docs/install.md has ways that need no root." >&2
    exit 1
}

# One at a time, since pkg-config may stop at its first error.
check_packages() {
    pkg_config=${PKG_CONFIG:-pkg-config}
    command -v "${pkg_config%% *}" >/dev/null || lacking "$pkg_config"
    missing=
    for package; do
        $pkg_config --print-errors --cflags --libs "$package" >/dev/null ||
            missing="$missing${missing:+, }$package"
    done
    [ -z "$missing" ] || lacking "$missing"
}

# Zydis and libiberty have no file for pkg-config.
check_headers() {
    echo | "$@" -E -x c - >/dev/null || lacking "a compiler that works; check CC and the flags"
    missing=
    printf '#include <Zydis/Zydis.h>\n_Static_assert(ZYDIS_VERSION >> 48 >= 4, "too old");\n' |
        "$@" -fsyntax-only -x c - || missing="Zydis >= 4"
    echo '#include <libiberty/demangle.h>' | "$@" -fsyntax-only -x c - ||
        missing="$missing${missing:+, }libiberty"
    [ -z "$missing" ] || lacking "$missing"
}

install() {
    if ! command -v apt-get >/dev/null; then
        echo "make setup needs Debian or Ubuntu. Install your system's equivalents of: $*" >&2
        exit 1
    fi
    missing=
    for package; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
            missing="$missing $package"
    done
    [ -z "$missing" ] && return
    echo "Installing$missing"
    as_root=
    [ "$(id -u)" = 0 ] || as_root=sudo
    $as_root apt-get update -qq
    # shellcheck disable=SC2086 # a list of words
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
}

# The table of compiler facts is tested against these too. A test skips what is not to be had.
install_other_compilers() {
    [ "$(uname -m)" = x86_64 ] || return 0
    offered=
    for package in gcc-11 gfortran-11 clang-14 clang-22 flang-22; do
        if apt-cache show "$package" >/dev/null 2>&1; then offered="$offered $package"; fi
    done
    # shellcheck disable=SC2086 # a list of words
    install $offered
    command -v micromamba >/dev/null || return 0
    for major in 10 14 16; do
        prefix=${XDG_CACHE_HOME:-$HOME/.cache}/hotloop-tests/gcc-$major
        [ -x "$prefix/bin/x86_64-conda-linux-gnu-gfortran" ] && continue
        echo "Installing GCC $major from conda-forge in $prefix"
        micromamba create -q -y -p "$prefix" -c conda-forge "gcc_impl_linux-64=$major" \
            "gxx_impl_linux-64=$major" "gfortran_impl_linux-64=$major" ||
            echo "GCC $major could not be installed, so its tests will be skipped." >&2
    done
}

# Debian has no driver for its Firefox.
install_geckodriver() {
    prefix=${XDG_CACHE_HOME:-$HOME/.cache}/hotloop-tests/geckodriver
    if command -v geckodriver >/dev/null || [ -x "$prefix/bin/geckodriver" ]; then return 0; fi
    micromamba create -q -y -p "$prefix" -c conda-forge geckodriver ||
        echo "geckodriver could not be installed, so the Firefox tests will be skipped." >&2
}

case $1 in
check-packages) shift && check_packages "$@" ;;
check-headers) shift && check_headers "$@" ;;
list) packages_of "$2" ;;
*)
    # shellcheck disable=SC2046 # a list of words
    install $(for group; do packages_of "$group"; done)
    case " $* " in *" test "*) install_other_compilers ;; esac
    case " $* " in *" test "*) install_geckodriver ;; esac
    ;;
esac
