# execctl works out the candidates. Where it has none, file names are offered.

function __execctl_candidates
    set -l words (commandline -opc | string replace -r -- '^~/' $HOME/)
    set -l typed (commandline -ct)
    $words[1] __complete $words[2..] "$typed" 2>/dev/null | string match -r -- '.+'
end

complete -c execctl -n '__execctl_candidates >/dev/null' -f -a '(__execctl_candidates)'
