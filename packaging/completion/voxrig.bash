# Completion for bash. `voxrig --complete` answers from the command's own option tables.
_voxrig() {
    local word words=() answer
    # bash splits --option=value at the =.
    for word in "${COMP_WORDS[@]:1:COMP_CWORD}"; do
        [[ $word == = ]] || words+=("$word")
    done
    [[ $word != = ]] || words+=("")

    COMPREPLY=()
    if ! answer=$("${1/#\~\//$HOME/}" --complete "${words[@]}" 2>/dev/null); then
        compopt -o default
    elif [[ $answer ]]; then
        mapfile -t COMPREPLY <<<"$answer"
        COMPREPLY=("${COMPREPLY[@]%%$'\t'*}")
    fi
}
complete -F _voxrig voxrig
