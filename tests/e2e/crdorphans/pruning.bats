#!/usr/bin/env bats
# The local judge of pruning, against the server. pruning.py explains the method.

load ../helpers/all

compare_with_server() {
    echo "PRUNING_SEED=${PRUNING_SEED:=1}"
    "$BATS_TEST_DIRNAME/pruning.py" "$PRUNING_SEED" "$@"
}

@test "under random schemas, the server drops exactly the fields that impact named" {
    compare_with_server
}

# bats test_tags=slow
@test "under the schemas of real CRDs, the server drops exactly the fields that impact named" {
    need_corpus
    need_kubernetes 1.31
    use_private_cluster --bare
    local file
    for file in "$CORPUS"/crds/*.yaml.gz; do
        zcat "$file" | kubectl label --local -f - read=yes -o json
    done | jq -s . >crds.json
    compare_with_server crds.json
}
