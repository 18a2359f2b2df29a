# --apply on real operators' installs, each order in a cluster of its own.

# bats file_tags=slow

load ../helpers/all
load helpers
load bundles

setup_file() { run_serially; }

passed_through() {
    NS=$1 webhook_got "$2" ".dryRun == false and .operation == \"CREATE\" and .resource == \"$3\""
}

installs_in_order() {
    need_corpus
    need_kubernetes 1.31
    use_private_cluster
    real_operators | shuffled "$1" >bundle.json
    play_operators
    apply_bundle --timeout=10m
    assert_status 0
    passed_through cert-manager cert-manager-webhook issuers
    passed_through cnpg-system cnpg-webhook-service clusters
    passed_through keda keda-admission-webhooks scaledobjects
    passed_through kruise-system kruise-webhook-service clonesets
    NS=default eventually holds "pods?labelSelector=app=web" '.items[0].metadata.labels.mutated == "yes"'
}

@test "four real installs and a resource of each go in with one command: seed 1" { installs_in_order 1; }
@test "four real installs and a resource of each go in with one command: seed 2" { installs_in_order 2; }
@test "four real installs and a resource of each go in with one command: seed 3" { installs_in_order 3; }
