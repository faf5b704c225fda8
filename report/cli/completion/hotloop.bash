# Completion of hotloop for bash-completion. Commands, options and causes come from the program's help.
# shellcheck shell=bash

_hotloop_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$cur")
}

# The first column of the table that these arguments print.
_hotloop_names() {
    "$program" "$@" 2>/dev/null | sed -n 's/^  \([a-z][a-z-]*\)   *[^ ].*/\1/p'
}

# Sets `takes` to each option's placeholder, or to nothing for a switch.
_hotloop_read_options() {
    local line row='^  (-.|  )[, ] (--[a-z-]+)( ([^ ]+))?'
    while IFS= read -r line; do
        [[ $line =~ $row ]] || continue
        takes[${BASH_REMATCH[2]}]=${BASH_REMATCH[4]}
        [[ ${BASH_REMATCH[1]} != -* ]] || takes[${BASH_REMATCH[1]}]=${BASH_REMATCH[4]}
    done < <("$program" "$command" --help 2>/dev/null)
}

_hotloop_value() {
    case $command$prev in
    extract--format) _hotloop_offer 'xml json' ;;
    report--format | try--format | tune--format | diff--format)
        _hotloop_offer 'text json html sarif github gitlab rdjson markdown gnu'
        ;;
    *--format) _hotloop_offer 'text json' ;;
    *--allow) _hotloop_offer 'promise rounding promise,rounding' ;;
    *--color) _hotloop_offer 'auto always never' ;;
    *--view) _hotloop_offer 'loops functions tree threads timeline' ;;
    *--topic) _hotloop_offer 'vectorize inline unroll parallelize memory other' ;;
    *--fail-on) _hotloop_offer 'regression missed change' ;;
    *--sampler) _hotloop_offer 'auto perf builtin' ;;
    *)
        case ${takes[$prev]} in
        DIR) _filedir -d ;;
        FILE* | PATCH | PROFILE) _filedir ;;
        esac
        ;;
    esac
}

# Hands over to the completion of the command at words[$1]. COMP_WORDS is also split at = and :.
_hotloop_wrapped() {
    local before offset=0 seen=
    printf -v before %s "${words[@]:0:$1}"
    while ((${#seen} < ${#before} && offset < COMP_CWORD)); do
        seen+=${COMP_WORDS[offset++]}
    done
    _command_offset "$offset"
}

_hotloop() {
    local cur prev words cword split
    _init_completion -s -n : || return
    local program=${1/#\~\//$HOME/} command=${words[1]} at options=true
    if ((cword == 1)) && [[ $cur == -* ]]; then
        _hotloop_offer '--help --version'
        return
    elif ((cword == 1)) || [[ $command == help && $cword == 2 ]]; then
        _hotloop_offer "$(_hotloop_names --help)"
        return
    fi

    local -A takes=()
    _hotloop_read_options
    for ((at = 2; at < cword; at++)); do
        if [[ ${words[at]} == -- ]]; then
            options=false at=$((at + 1))
            break
        elif [[ ${words[at]} != -* ]]; then
            [[ $command != @(cc|record|tune) ]] || { options=false && break; }
        elif [[ ${takes[${words[at]}]-} ]]; then
            at=$((at + 1))
        fi
    done

    if $options && { ((at > cword)) || [[ $split == true ]]; }; then
        _hotloop_value
    elif $options && [[ $cur == -* ]]; then
        _hotloop_offer "${!takes[*]}"
    elif [[ $command == @(cc|record|tune) ]]; then
        _hotloop_wrapped "$at"
    elif [[ $command == explain ]]; then
        _hotloop_offer "$(_hotloop_names explain)"
    else
        _filedir
    fi
}

complete -F _hotloop hotloop
