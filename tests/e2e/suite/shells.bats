#!/usr/bin/env bats
# Completion in real shells on a terminal, with a real Tab key.

load ../helpers/all
load helpers

setup() {
    begin_test
    PATH=$ROOT/completions:$PATH
    mkdir manifests
    touch manual.yaml
    cat >"$HOME/my config" <<'END'
contexts:
- {name: "arn:aws:eks/prod", context: {}}
- {name: "admin@lab", context: {}}
- {name: "odd $(touch ran) name", context: {}}
END
}

# completes 'TYPED' 'RESULT': what the line becomes after a Tab.
completes() {
    tmux -S "$TERMINAL" send-keys -l "$1"$'\t'
    eventually screen_shows "ready> $2"
    tmux -S "$TERMINAL" send-keys C-u
}

# check_completions START [COMMA]: START precedes a plugin's name; COMMA is as the shell writes it.
check_completions() {
    local config='--kubeconfig ~/my\ config'
    eventually screen_shows 'ready>'
    completes "$1crdorphans hando" "$1crdorphans handover"
    completes "$1crdwait --search" "$1crdwait --search-contexts"
    completes "$1safedrain --dry-run=se" "$1safedrain --dry-run=server"
    completes "$1nsaudit --allow wrong-namespace,pin" \
        "$1nsaudit --allow wrong-namespace${2:-,}pinned-namespace"
    completes "$1crdwait -f manu" "$1crdwait -f manual.yaml"
    completes "$1crdwait --filename=manu" "$1crdwait --filename=manual.yaml"
    completes "$1nsaudit -k man" "$1nsaudit -k manifests/"
    completes "$1crdwait $config --context arn:a" "$1crdwait $config --context arn:aws:eks/prod"
    completes "$1safedrain --request-timeout 2m node-" "$1safedrain --request-timeout 2m node-1"
}

check_direct_completions() {
    local command='kubectl-crdwait --kubeconfig ~/my\ config'
    check_completions kubectl-
    completes "$command --context=admin@" "$command --context=admin@lab"
    completes "$command --context od" "$command --context odd\\ \\\$\\(touch\\ ran\\)\\ name"
    [ ! -e ran ]
}

@test "bash completes a plugin that is called directly" {
    echo "source '$ROOT/completions/plugins.bash'; PS1='ready> '" >bashrc
    open_terminal 200 bash --rcfile bashrc
    check_direct_completions
}

@test "bash completes a plugin through kubectl" {
    need_kubernetes 1.26 # for its kubectl
    echo "source /usr/share/bash-completion/bash_completion
          source <(kubectl completion bash); PS1='ready> '" >bashrc
    open_terminal 200 bash --rcfile bashrc
    # The script of an older kubectl does not escape a comma.
    check_completions 'kubectl ' "$(if is_kubernetes 1.31; then echo '\,'; fi)"
}

@test "zsh completes a plugin that is called directly" {
    install -D "$ROOT/completions/plugins.zsh" functions/_kubectl-crdwait
    echo "fpath+=('$PWD/functions'); autoload compinit; compinit -u; PS1='ready> '" >"$HOME/.zshrc"
    open_terminal 200 zsh --no-globalrcs --emacs
    check_direct_completions
}

@test "fish completes a plugin that is called directly" {
    # With this directory there, fish does not start to read every manual page.
    mkdir -p "$HOME/.local/share/fish/generated_completions"
    open_terminal 200 fish --init-command "source '$ROOT/completions/plugins.fish'
        set fish_autosuggestion_enabled 0; function fish_prompt; echo 'ready> '; end"
    check_direct_completions
}
