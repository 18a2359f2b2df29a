# Completion in fish for the plugins called directly, as in "kubectl-crdwait".
# Each binary knows its own flags and names; this only carries the words there and back.

function __kubectl_plugin_complete
    set -l earlier (commandline -opc | string replace -r '^~/' "$HOME/")
    set -l token (commandline -ct)
    set -l typed (string unescape -- "$token")
    set -l flag (string match -r -- '^-[^=]*=' "$typed")
    set -l value (string replace -r -- '^-[^=]*=' '' "$token")
    set -l lines ($earlier[1] __complete $earlier[2..] "$typed" 2>/dev/null)
    switch "$lines[-1]"
        case :0
            set lines (__fish_complete_path "$value")
        case :16
            set lines (__fish_complete_directories "$value" '')
        case :4
            set -e lines[-1]
    end
    string join \n -- "$flag"$lines
end

for plugin in kubectl-{crdwait,safedrain,crdorphans,nsaudit}
    complete --command $plugin --erase
    complete --command $plugin --no-files --arguments '(__kubectl_plugin_complete)'
end
