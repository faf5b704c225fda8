#!/bin/sh
# portable.sh BUILD TOOLCHAIN TARBALL: packs what `make install` installs, with every library that
# it needs but glibc, and their licences. TOOLCHAIN is from toolchain.sh, and built BUILD.
set -eu
umask 022
build=$1 toolchain=$2 tarball=$3
oldest_glibc=2.28
patchelf=$toolchain/bin/patchelf

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
name=$(basename "$tarball" .tar.gz)
tree=$work/$name
own=$tree/lib/hotloop
licences=$tree/share/doc/hotloop/licences

fail() {
    echo "$1" >&2
    exit 1
}

# field RECORD KEY: of a conda package.
field() {
    sed -n "s/^    \"$2\": \"\(.*\)\",\{0,1\}\$/\1/p" "$1"
}

# credit FILE PACKAGE VERSION LICENCE ORIGIN
credit() {
    printf '| %s | %s | %s | %s | %s |\n' "$@" >>"$work/credits"
    mkdir -p "$licences/$2"
}

# credit_debian FILE PACKAGE LICENCE
credit_debian() {
    credit "$1" "$2" "$(dpkg-query -W -f '${Version}\n' "$2" | head -n 1)" "$3" Debian
    cp "/usr/share/doc/$2/copyright" "$licences/$2"
}

# From the package, since installing writes this machine's paths into a library.
carry_from_conda() {
    record=$(grep -l "\"lib/$1\"" "$toolchain"/conda-meta/*.json) ||
        fail "No package of the toolchain has $1, so its licence is not known."
    package=$(field "$record" name) unpacked=$(field "$record" extracted_package_dir)
    [ -d "$unpacked" ] || fail "micromamba's cache has lost $package. Run 'make clean' first."
    install -m 644 "$unpacked/lib/$1" "$own"
    credit "$1" "$package" "$(field "$record" version)" "$(field "$record" license)" conda-forge
    cp -R "$unpacked/info/licenses/." "$licences/$package"
    # What PCRE2's package gives as its licence only points to this file.
    [ "$package" != pcre2 ] || cp "$unpacked"/share/doc/pcre2/LICENCE* "$licences/$package"
}

carry_what_is_needed_by() {
    for library in $("$patchelf" --print-needed "$1"); do
        [ ! -f "$own/$library" ] || continue
        case $library in
        ld-linux* | lib[cm].so.* | libdl.so.* | librt.so.* | libpthread.so.*) continue ;;
        libZydis.so.*)
            install -m 644 "$toolchain/lib/$library" "$own"
            credit_debian "$library" libzydis-dev MIT
            ;;
        *) carry_from_conda "$library" ;;
        esac
        strip --strip-unneeded "$own/$library"
        carry_what_is_needed_by "$own/$library"
    done
}

DESTDIR='' PREFIX=$tree sh report/cli/package/install.sh install "$build" >/dev/null
strip --strip-unneeded "$tree/bin/hotloop" "$own/hotloop-sampler.so"
# Unlike a variable, a path in the file does not reach child processes. RPATH, unlike RUNPATH, wins
# over the user's LD_LIBRARY_PATH. The sampler runs inside users' programs, so it gets none.
# shellcheck disable=SC2016 # for the loader to expand
"$patchelf" --force-rpath --set-rpath '$ORIGIN/../lib/hotloop' "$tree/bin/hotloop"
"$patchelf" --set-rpath "" "$own/hotloop-sampler.so" # removing alone leaves its text behind
"$patchelf" --remove-rpath "$own/hotloop-sampler.so"
carry_what_is_needed_by "$tree/bin/hotloop"

for file in "$tree/bin/hotloop" "$own"/*; do
    newest=$({ echo $oldest_glibc && readelf -V "$file" | sed -n 's/.*Name: GLIBC_\([^ ]*\).*/\1/p'; } |
        sort -V | tail -n 1)
    [ "$newest" = $oldest_glibc ] || fail "${file##*/} needs glibc $newest, not $oldest_glibc."
done

credit_debian "part of bin/hotloop" libiberty-dev "LGPL and GPL, by file"
# Debian's file only names the licence, and lacks the demanglers' permission to link.
cp /usr/share/common-licenses/LGPL-2 "$licences/libiberty-dev/COPYING.LIB"
sed '/\*\//q' "$toolchain/include/libiberty/demangle.h" >"$licences/libiberty-dev/NOTICE"
mkdir "$licences/common"
(cd /usr/share/common-licenses && cp GPL-2 GPL-3 LGPL-2.1 LGPL-3 "$licences/common")
cat - "$work/credits" >"$licences/README.md" <<END
# What this package carries

The libraries are in lib/hotloop. They are stripped and otherwise unchanged, and can be replaced.
Each package's terms are in the folder of its name, and common/ has the GNU licences that they refer
to. The distribution in the last column has the source of that version, and its build recipe.

| File | Package | Version | Licence | From |
|---|---|---|---|---|
END

tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner --mode=u+w,go=u,go-w \
    --mtime="@${SOURCE_DATE_EPOCH:-$(date +%s)}" -czf "$work/tarball" "$name"
mv "$work/tarball" "$tarball"
echo "$tarball"
