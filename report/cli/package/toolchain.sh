#!/bin/sh
# toolchain.sh DIR: installs a compiler and libraries for glibc 2.28 in the absolute path DIR, for
# CC=DIR/bin/cc and PKG_CONFIG=DIR/bin/pkg-config.
set -eu
prefix=$1
machine=$(uname -m)
platform=linux-${machine#x86_}

if ! command -v micromamba >/dev/null; then
    echo "This needs micromamba, to get glibc 2.28 and libraries for it from conda-forge." >&2
    exit 1
fi
echo "Installing a toolchain from conda-forge in $prefix"
# The pin picks the libxml2 without ICU, which is larger than all the rest.
MAMBA_PINNED_PACKAGES='icu<0.0a0' micromamba create -y -p "$prefix" \
    --override-channels -c conda-forge "gcc_impl_$platform=14" "sysroot_$platform=2.28" patchelf \
    glib elfutils libxml2-devel=2.15 pcre2 yaml yajl zlib zstd liblzma-devel 'isl=*=imath32*'

# conda-forge has neither Zydis nor libiberty. Debian's use nothing that glibc 2.28 lacks.
for library in libZydis.so libiberty.a; do
    file=$(gcc -print-file-name=$library)
    if [ ! -f "$file" ]; then
        echo "This needs the system's $library. On Debian or Ubuntu, run 'make setup'." >&2
        exit 1
    fi
    cp -P "$file"* "$prefix/lib"
done
cp -R /usr/include/Zydis /usr/include/Zycore /usr/include/libiberty "$prefix/include"

cat >"$prefix/bin/pkg-config" <<END
#!/bin/sh
PKG_CONFIG_PATH= PKG_CONFIG_LIBDIR='$prefix/lib/pkgconfig:$prefix/share/pkgconfig' \\
    exec '$(command -v pkg-config)' "\$@"
END
# Environment modules set these variables to the system's own files.
cat >"$prefix/bin/cc" <<END
#!/bin/sh
unset CPATH C_INCLUDE_PATH LIBRARY_PATH
exec '$prefix/bin/$machine-conda-linux-gnu-gcc' -isystem '$prefix/include' -L'$prefix/lib' \\
    -Wl,-rpath,'$prefix/lib' "\$@"
END
chmod +x "$prefix/bin/pkg-config" "$prefix/bin/cc"
