#!/bin/sh
# deb.sh BUILD VERSION: packs what `make install` installs as BUILD/hotloop_VERSION_ARCH.deb.
set -eu
umask 022
build=$1 version=$2
architecture=$(dpkg --print-architecture)
maintainer="${DEBFULLNAME:-Unmaintained local build} <${DEBEMAIL:-nobody@hotloop.invalid}>"

# dpkg-shlibdeps works only in the layout of a source package.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
tree=$work/debian/hotloop
DESTDIR=$tree PREFIX=/usr sh report/cli/package/install.sh install "$build" >/dev/null
mkdir "$tree/DEBIAN"
printf 'Source: hotloop\n\nPackage: hotloop\nArchitecture: any\n' >"$work/debian/control"

(
    cd "$tree"
    set -- usr/bin/hotloop usr/lib/hotloop/hotloop-sampler.so
    strip --strip-unneeded --remove-section=.comment "$@"
    mv usr/share/zsh/site-functions usr/share/zsh/vendor-completions
    cat >usr/share/doc/hotloop/copyright <<END
hotloop's source names no copyright holder and no licence, and this package
adds none.

/usr/bin/hotloop is linked statically with GNU libiberty, Copyright (C) Free
Software Foundation, Inc. The package libiberty-dev has its terms.
END
    cat >usr/share/doc/hotloop/changelog <<END
hotloop ($version) unstable; urgency=medium

  * Built from source by "make deb".

 -- $maintainer  $(date -Ru -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}")
END
    gzip -9n usr/share/man/man1/hotloop.1 usr/share/doc/hotloop/changelog
    depends=$(cd "$work" && dpkg-shlibdeps -O "debian/hotloop/$1" "debian/hotloop/$2")
    find usr -type f -print0 | LC_ALL=C sort -z | xargs -0 md5sum >DEBIAN/md5sums
    cat >DEBIAN/control <<END
Package: hotloop
Version: $version
Architecture: $architecture
Maintainer: $maintainer
Installed-Size: $(du -sk --apparent-size usr | cut -f1)
Depends: ${depends#shlibs:Depends=}
Suggests: gcc | c-compiler, linux-perf | linux-tools-generic, libdebuginfod1, bash-completion
Section: devel
Priority: optional
Description: find the hot loops that the compiler failed to optimize
 hotloop joins a compiler's remarks with a sampled run of a C, C++ or Fortran
 program. It says which hot loops were not vectorized, why, and what to change.
END
)

package=hotloop_${version}_$architecture.deb
dpkg-deb --root-owner-group --build "$tree" "$work/$package" >/dev/null
mv "$work/$package" "$build/$package"
echo "$build/$package"
