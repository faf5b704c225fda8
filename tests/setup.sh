#!/bin/sh
# setup.sh check CC... say which libraries the build lacks, with this compiler command
# setup.sh GROUP...    install what is missing from these groups: build, deb, test, lint, bench
set -eu

# Each library as PACKAGE:HEADER.
libraries="libglib2.0-dev:glib.h libdw-dev:elfutils/libdw.h libelf-dev:gelf.h
    libxml2-dev:libxml/xmlreader.h libpcre2-dev:pcre2.h libyaml-dev:yaml.h
    libyajl-dev:yajl/yajl_parse.h zlib1g-dev:zlib.h libzstd-dev:zstd.h
    libzydis-dev:Zydis/Zydis.h libiberty-dev:libiberty/demangle.h libisl-dev:isl/set.h"

packages_of() {
    case $1 in
    build)
        echo gcc libc6-dev binutils pkg-config
        for library in $libraries; do echo "${library%:*}"; done
        ;;
    deb) echo dpkg-dev ;;
    test)
        echo g++ gfortran git clang-19 lld-19 llvm-19 libstb-dev libeigen3-dev
        echo cmark-gfm python3-yaml patch
        echo valgrind zstd elfutils dwz libdebuginfod1 gcc-mingw-w64-x86-64
        echo libclang-rt-19-dev libomp-19-dev mpich libmpich-dev flang-19
        echo autoconf automake libtool cmake ninja-build meson ccache googletest
        echo python3-pytest python3-pytest-xdist python3-jsonschema
        echo dpkg-dev mandoc bash-completion zsh strace
        echo chromium chromium-driver python3-selenium
        [ "$(uname -m)" != x86_64 ] || echo gcc-aarch64-linux-gnu libc6-dev-arm64-cross
        ;;
    bench) echo python3 g++ clang-19 llvm-19 libstb-dev libeigen3-dev linux-perf time ;;
    lint)
        echo clang-format clang-tidy shellcheck flake8 git mandoc node-typescript
        echo eslint node-js-yaml node-chalk node-strip-ansi node-text-table
        ;;
    esac
}

check() {
    if ! echo | "$@" -E -x c - >/dev/null; then
        echo "The compiler does not work. Check CC and the flags, or run 'make setup'." >&2
        exit 1
    fi
    missing=
    pkg_config=${PKG_CONFIG:-pkg-config}
    command -v "$pkg_config" >/dev/null || missing=" pkg-config"
    flags="$("$pkg_config" --cflags glib-2.0 2>/dev/null || :)"
    flags="$flags $("$pkg_config" --cflags libxml-2.0 2>/dev/null || :)"
    for library in $libraries; do
        # shellcheck disable=SC2086 # a list of words
        echo "#include <${library#*:}>" |
            "$@" $flags -DPCRE2_CODE_UNIT_WIDTH=8 -E -x c - >/dev/null 2>&1 ||
            missing="$missing ${library%:*}"
    done
    [ -z "$missing" ] && return
    echo "hotloop needs these packages:$missing" >&2
    echo "Run 'make setup', or: sudo apt-get install$missing" >&2
    exit 1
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

if [ "$1" = check ]; then
    shift
    check "$@"
else
    # shellcheck disable=SC2046 # a list of words
    install $(for group; do packages_of "$group"; done)
    case " $* " in *" test "*) install_other_compilers ;; esac
fi
