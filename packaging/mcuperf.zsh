#compdef mcuperf
# Commands and options come from mcuperf's own help, and all else is a file.
local -a choices

if (( CURRENT == 2 )) || [[ $words[2] == help ]]; then
    choices=(${(f)"$(${~words[1]} --help | sed -n 's/^  \([a-z0-9]*\)  */\1:/p')"})
    _describe command choices
elif [[ $PREFIX == -* && $PREFIX != *=* ]] && (( ${words[(i)--]} >= CURRENT )); then
    choices=(${(f)"$(${~words[1]} help $words[2] 2>/dev/null |
        sed -n 's/^  \(-., \)\{0,1\}\(--[a-z-]*\)[^ ]*  */\2:/p')"})
    _describe option choices
else
    compset -P '--*='
    compset -P '(serial|file|gdb):'
    _files
fi
