#!/usr/bin/env bats
# The flags, finding codes and exit codes that every plugin was released with.

load ../helpers/all
load helpers
load released

# bats test_tags=smoke
@test "every released command and flag is there, with its letter, value, choices and default" {
    released flags
}

# bats test_tags=smoke
@test "every released finding code is there, and --allow takes those that it took" {
    released codes
    for plugin in "${PLUGINS[@]}"; do
        job_of "$plugin"
        codes=$("kubectl-$plugin" __codes | awk -F '\t' '$5 == "-" { print $2 }' | paste -sd ,)
        capture "${job[@]}" --allow "$codes" --kubeconfig no-such-file -o json
        assert_json '[.findings[].code] == ["bad-input"]'
    done
}

@test "a run that has no kubeconfig, no login or no permission, or gets a signal, ends as released" {
    prepare_jobs
    for plugin in "${PLUGINS[@]}"; do
        job_of "$plugin"
        record "$plugin" missing-kubeconfig "${job[@]:1}" --kubeconfig no-such-file
        record "$plugin" wrong-token "${job[@]:1}" --token wrong \
            --kubeconfig "$CLUSTER_DIR/users/alice.kubeconfig"
        # crdwait would wait for the permissions, as an install may be about to grant them.
        if [[ $plugin == crdwait ]]; then job+=(--timeout 0); fi
        record "$plugin" no-permission "${job[@]:1}" --as nobody
        assert_json 'any(.findings[]; .severity == "error")'
    done

    start_proxy 'silence times=always'
    for plugin in "${PLUGINS[@]}"; do
        job_of "$plugin"
        spawn "${job[@]}" --kubeconfig proxy.kubeconfig -o json
        eventually proxy_got "any(.headers[]; startswith(\"kubectl-$plugin/\"))"
        kill -TERM "$SPAWNED"
        finish
        record_result "$plugin" sigterm
        assert_finding interrupted error
        released runs "runs/$plugin" 'every plugin' >/dev/null
    done
}
