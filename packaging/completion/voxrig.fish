# Completion for fish. `voxrig --complete` answers from the command's own option tables.
function __voxrig_offers
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l program (string replace -r '^~/' $HOME/ -- $words[1])
    $program --complete $words[2..] "$typed" 2>/dev/null
end
complete -c voxrig -f -a '(__voxrig_offers)'
complete -c voxrig -F -n 'not __voxrig_offers >/dev/null'
