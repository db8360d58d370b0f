#compdef voxrig
# Completion for zsh. `voxrig --complete` answers from the command's own option tables.
local answer
local -a offers
if answer=$(${~${(Q)words[1]}} --complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null); then
    offers=(${(f)answer})
    offers=("${(@)offers/$'\t'/:}")
    _describe voxrig offers
else
    compset -P 1 '-[^=]#='
    _files
fi
