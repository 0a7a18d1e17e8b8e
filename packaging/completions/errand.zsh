#compdef errand-producer errand-worker
# Commands and flags are read from the programs' --help.

local -a command choices
(( ${words[(i)--]} < CURRENT )) && { _files; return }
[[ $service == errand-worker && $CURRENT -gt 2 && $words[2] == [a-z]* ]] && command=($words[2])

local flag=$words[CURRENT-1]
compset -P 1 '--*=' && flag=${IPREFIX%=}

case $flag in
--mode) compadd memory sqlite kafka ;;
--state) compadd ready delayed running done dead cancelled ;;
--format) compadd lines jsonl json csv tsv ;;
--log-level) compadd debug info warning error ;;
--log-format) compadd text json ;;
*)
    if [[ $PREFIX == -* ]]; then
        choices=(${(f)"$($words[1] $command --help | sed -nE 's/^  (-., )?(--[a-z-]+)[^ ]* +/\2:/p')"})
        _describe flag choices
    elif [[ $service == errand-worker && $CURRENT == 2 ]]; then
        choices=(${(f)"$($words[1] --help | sed -nE '/^Commands/,/^$/s/^  ([a-z]+) +/\1:/p')"})
        _describe command choices
    else
        _files
    fi
    ;;
esac
