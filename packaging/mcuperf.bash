# Completion for bash. Commands and options come from mcuperf's own help, and all else is a file.
_mcuperf() {
    local word=${COMP_WORDS[COMP_CWORD]} choices= program=${1/#\~\//$HOME/}
    if [[ $COMP_CWORD = 1 || ${COMP_WORDS[1]} = help ]]; then
        choices=$("$program" --help | sed -n 's/^  \([a-z0-9]*\) .*/\1/p')
    elif [[ $word = -* && " ${COMP_WORDS[*]:0:COMP_CWORD} " != *" -- "* ]]; then
        choices=$("$program" help "${COMP_WORDS[1]}" 2>/dev/null |
            sed -n 's/^  \(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _mcuperf mcuperf
