#!/usr/bin/env bats
# --help, --version and the manual pages.

load ../helpers/all
load helpers

# check_help PLUGIN [COMMAND]
check_help() {
    capture "kubectl-$1" "${@:2}" --help
    assert_status 0
    assert_silent
    assert_stdout "  kubectl $*" 'Exit codes: 0 '
    refute_stdout "kubectl-$1"
    assert_equal "$(grep -m 1 -x '[A-Z][a-z]*:' <<<"$output")" 'Examples:'
    assert_equal "$(awk 'length > 80 || NR > 80' <<<"$output")" ''
}

# flags_of PLUGIN [COMMAND]: prints the long flags that completion offers.
flags_of() { "kubectl-$1" __complete "${@:2}" -- | grep '^--' | cut -f 1; }

@test "each help leads with examples, and fits 80 columns and 80 lines" {
    for plugin in "${PLUGINS[@]}"; do
        check_help "$plugin"
        for command in $(commands_of "$plugin"); do check_help "$plugin" "$command"; done
    done
}

@test "help and the version need no kubeconfig, and outrank a mistake" {
    echo '{' >broken
    for plugin in "${PLUGINS[@]}"; do
        KUBECONFIG=broken capture "kubectl-$plugin" --no-such-flag -h
        assert_status 0
        assert_stdout Examples:
        KUBECONFIG=broken capture "kubectl-$plugin" --version
        assert_status 0
        assert_stdout "kubectl $plugin $(<"$ROOT/VERSION")" libcurl/ OpenSSL/
    done
}

@test "help is a command too, where there are commands" {
    assert_equal "$(kubectl-crdorphans help rescue)" "$(kubectl-crdorphans rescue --help)"
}

@test "each manual page renders cleanly, with every flag and finding code" {
    for plugin in "${PLUGINS[@]}"; do
        mapfile -t terms < <(
            flags_of "$plugin"
            for command in $(commands_of "$plugin"); do flags_of "$plugin" "$command"; done
            "kubectl-$plugin" __codes | cut -f 2
        )
        "kubectl-$plugin" __manual >page.1
        capture groff -man -ww -Tascii -P-cbou -rLL=300n page.1
        assert_silent
        assert_stdout "kubectl $plugin" "${terms[@]}"
    done
}

@test "a letter stands for the same flag in every plugin" {
    for plugin in "${PLUGINS[@]}"; do "kubectl-$plugin" __manual; done |
        tr -d '\134' | grep -Eo '^\.B -., --[a-z-]+' | sort -u >pairs
    grep -x '.B -f, --filename' pairs
    assert_equal "$(cut -d , -f 1 pairs | uniq -d)" ''
    assert_equal "$(cut -d , -f 2 pairs | sort | uniq -d)" ''
}
