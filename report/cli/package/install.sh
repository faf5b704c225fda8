#!/bin/sh
# install.sh install|uninstall BUILD: under $DESTDIR$PREFIX, which come from the environment so that
# no character in them needs quoting. $ALIASES are the links to make beside the program.
set -eu
action=$1 build=$2

# Not every shell expands the tilde in `make PREFIX=~/.local`.
expand() {
    case $1 in
    \~ | \~/*) printf %s "$HOME${1#\~}" ;;
    *) printf %s "$1" ;;
    esac
}
root=$(expand "${DESTDIR:-}")$(expand "$PREFIX")

# The mode, the file and its place. The program looks for its sampler in ../lib/hotloop.
files() {
    cat <<END
755 $build/hotloop bin/hotloop
644 $build/hotloop-sampler.so lib/hotloop/hotloop-sampler.so
644 correlate/record/hotloop.h include/hotloop.h
644 docs/hotloop.1 share/man/man1/hotloop.1
644 report/cli/completion/hotloop.bash share/bash-completion/completions/hotloop
644 report/cli/completion/_hotloop share/zsh/site-functions/_hotloop
END
    for page in README.md docs/*.md docs/*.png; do
        echo "644 $page share/doc/hotloop/$page"
    done
}

# Pages that 0.1.0 installed, and that are now part of others.
docs=$root/share/doc/hotloop/docs
for page in build-systems ccff ci doctor html loops output paths profiles robustness symbols threads \
    views compilers/cray compilers/intel compilers/msvc compilers/nvidia; do
    rm -f -- "$docs/$page.md"
done
[ ! -d "$docs/compilers" ] || rmdir --ignore-fail-on-non-empty -- "$docs/compilers"

files | while read -r mode file place; do
    if [ "$action" = install ]; then
        install -D -m "$mode" -- "$file" "$root/$place"
    else
        rm -f -- "$root/$place"
    fi
done

for name in $ALIASES; do
    rm -f -- "$root/bin/$name"
    [ "$action" != install ] || ln -s hotloop "$root/bin/$name"
done

if [ "$action" = uninstall ]; then
    for own in lib/hotloop share/doc/hotloop/docs share/doc/hotloop; do
        [ ! -d "$root/$own" ] || rmdir --ignore-fail-on-non-empty -- "$root/$own"
    done
fi
printf '%s\n' "hotloop is ${action}ed in ${root:-/}"
