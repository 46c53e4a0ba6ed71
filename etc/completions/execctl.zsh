#compdef execctl
# execctl works out the candidates. Where it has none, file names are offered.

local -a typed candidates
typed=("${(@Q)words[1,CURRENT-1]}" "$PREFIX")
typed=("${(@)typed/#\~\//$HOME/}")
candidates=(${(f)"$("$typed[1]" __complete "${(@)typed[2,-1]}" 2>/dev/null)"})
compadd -a candidates || _files
