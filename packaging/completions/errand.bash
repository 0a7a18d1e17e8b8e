# shellcheck shell=bash
# Completes errand-producer and errand-worker. Commands and flags are read from their --help.

_errand() {
    local program=$1 word=$2 flag=$3 command=() choices
    [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]] && return
    # bash splits --mode=kafka into three words.
    if [[ ${COMP_WORDS[COMP_CWORD]} == = ]]; then
        word='' flag=${COMP_WORDS[COMP_CWORD - 1]}
    elif [[ $flag == = ]]; then
        flag=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    [[ $program == *worker && $COMP_CWORD -gt 1 && ${COMP_WORDS[1]} == [a-z]* ]] &&
        command=("${COMP_WORDS[1]}")

    case $flag in
    --mode) choices='memory sqlite kafka' ;;
    --state) choices='ready delayed running done dead cancelled' ;;
    --format) choices='lines jsonl json csv tsv' ;;
    --log-level) choices='debug info warning error' ;;
    --log-format) choices='text json' ;;
    *)
        if [[ $word == -* ]]; then
            choices=$("$program" "${command[@]}" --help | sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p')
        elif ((COMP_CWORD == 1)); then
            choices=$("$program" --help | sed -nE '/^Commands/,/^$/s/^  ([a-z]+) .*/\1/p')
        fi
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _errand errand-producer errand-worker
