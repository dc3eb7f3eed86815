# shellcheck shell=bash
# Completion for rulec, rulec-opt and rulec-sim. Options, passes and chips come from the programs.

_rulec_offer()
{
    mapfile -t COMPREPLY < <(compgen "${@:2}" -- "$1")
}

_rulec()
{
    local program=${1/#\~/$HOME} word=$2 previous=$3 command=()
    case ${1##*/}:${COMP_WORDS[1]} in
    rulec:build | rulec:test | rulec:check | rulec:doc) command=("${COMP_WORDS[1]}") ;;
    esac

    # The form of the previous option's value, as --help shows it.
    local help form=
    help=$("$program" "${command[@]}" --help 2>/dev/null)
    [[ $previous =~ ^-[-a-z]+$ ]] &&
        form=$(sed -En "s/^ +(-., )?$previous(, --[-a-z]+)? ([^ ]+).*/\\3/p" <<<"$help")

    COMPREPLY=()
    case $form in
    PASS,...)
        _rulec_offer "${word##*,}" -P "${word%"${word##*,}"}" \
            -W "none $("$program" --list-passes 2>/dev/null | cut -d ' ' -f 1)"
        ;;
    CHIP) _rulec_offer "$word" -W "$(sed -n 's/^Chips://p' <<<"$help")" ;;
    *\|*) _rulec_offer "$word" -W "${form//|/ }" ;;
    *)
        if [[ $word == -* ]]; then
            _rulec_offer "$word" -W "$(grep -o -- '--[a-z][a-z-]*' <<<"$help" | sort -u)"
        elif [[ ${1##*/} == rulec && $COMP_CWORD == 1 ]]; then
            _rulec_offer "$word" -f -W 'build test check doc'
        fi
        ;;
    esac
}

complete -o default -F _rulec rulec rulec-opt rulec-sim
