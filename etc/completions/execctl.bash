# shellcheck shell=bash
# execctl works out the candidates. Where it has none, file names are offered.

_execctl() {
    local line=${COMP_LINE:0:COMP_POINT} words
    # Not COMP_WORDS, which is also split at "=" and ":".
    read -ra words <<<"$line"
    [[ $line == *[[:space:]] ]] && words+=("")
    words=("${words[@]/#\~\//$HOME/}")
    mapfile -t COMPREPLY < <("${words[0]}" __complete "${words[@]:1}" 2>/dev/null)
    # Readline replaces only $2, the end of the last word.
    COMPREPLY=("${COMPREPLY[@]#"${words[-1]%"$2"}"}")
}

complete -o default -F _execctl execctl
