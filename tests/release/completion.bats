#!/usr/bin/env bats
# Completion through a krew installation's whole life, as the caveats and the manual set it up.

load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export HOME="$PWD/my home"
    use_krew_root "$HOME/.krew"
}

use_krew_root() { export KREW_ROOT=$1 PATH=$1/bin:$HOME/.local/bin:$PATH; }

krew_uninstall_all() { "$CHECKOUT/tests/release/krew.py" uninstall "${PLUGIN_LIST[@]}"; }

# install_with_caveats SHELL: types the caveats' commands, which are their indented lines.
install_with_caveats() {
    local command
    krew_install_all amd64 >caveats
    while read -r command; do "$1" -c "$command"; done < <(grep '^  ' caveats)
}

# follow_manual COMMENT: runs the block that starts with it.
follow_manual() { sed -n "/^# $1/,/^\`\`\`/p" "$CHECKOUT/docs/completion.md" | sed '$d' | sh -e; }

install_as_0_1_0_said() {
    local plugin
    krew_install_all amd64
    for plugin in "${PLUGIN_LIST[@]}"; do
        ln -s "kubectl-$plugin" "$KREW_ROOT/bin/kubectl_complete-$plugin"
    done
}

@test "the caveats turn on completion in each shell, and it outlasts an uninstall" {
    for shell in bash zsh fish; do
        rm -rf "$HOME/.local/bin"
        install_with_caveats "$shell"
        check_completion "$KREW_ROOT/bin"
        krew_uninstall_all
        [ -z "$(ls -A "$KREW_ROOT/bin")" ]
        krew_install_all amd64
        check_completion "$KREW_ROOT/bin"
        krew_uninstall_all
    done
}

@test "the caveats can be followed again at a second install" {
    install_with_caveats sh
    krew_uninstall_all
    install_with_caveats sh
    check_completion "$KREW_ROOT/bin"
}

@test "the caveats remove the link of 0.1.0" {
    install_as_0_1_0_said >old-install
    grep '^  ' old-install | sh -e
    krew_uninstall_all
    krew_install_all amd64
    check_completion "$KREW_ROOT/bin"
}

@test "the manual mends a krew that the link of 0.1.0 has locked" {
    use_krew_root "$PWD/other root"
    install_as_0_1_0_said
    krew_uninstall_all
    run -1 krew_install_all amd64
    [[ $output == *'krew home outdated'* ]]
    follow_manual 'Remove the old links'
    krew_install_all amd64
    follow_manual 'Turn on completion'
    check_completion "$KREW_ROOT/bin"
}
