# Completes the program that this file is named for. Commands and flags are read from its --help.

function __errand_choices
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    contains -- -- $words; and return
    if string match -q -- '-*' (commandline --current-token)
        set -l subcommand
        string match -q '*worker' $words[1]; and set subcommand (string match -r -- '^[a-z]+$' "$words[2]")
        $words[1] $subcommand --help | sed -nE 's/^  (-., )?(--[a-z-]+)[^ ]* +/\2\t/p'
    else if test (count $words) = 1
        $words[1] --help | sed -nE '/^Commands/,/^$/s/^  ([a-z]+) +/\1\t/p'
    end
end

set -l program (basename (status filename) .fish)
complete -c $program -a '(__errand_choices)'
complete -c $program -l mode -x -a 'memory sqlite kafka'
complete -c $program -l log-level -x -a 'debug info warning error'
complete -c $program -l log-format -x -a 'text json'
if test $program = errand-worker
    complete -c $program -n '__fish_seen_subcommand_from list retry cancel delete' -l state -x \
        -a 'ready delayed running done dead cancelled'
else
    complete -c $program -l format -x -a 'lines jsonl json csv tsv'
end
