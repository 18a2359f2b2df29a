# shellcheck shell=bash
# An operator is moved to its own namespace, and takes a database's volume with it. Then an
# upgrade of a CRD erases a field.

source "$ROOT/tests/e2e/crdorphans/helpers.bash"
source "$ROOT/tests/e2e/crdorphans/versions.bash"

uninstall_in() {
    scene "$1"
    install_operator --set crd=true
    make_database
    if [[ $2 == looking ]]; then
        say "One command before the uninstall would have stopped it."
        show 1 kubectl crdorphans impact --release op
        saw "will be deleted" "at risk"
        say "Nobody ran it."
    fi
    show 0 helm uninstall op
    delete_druids
    eventually has_no_operator_pod
}

title "crdorphans: helm uninstall deletes a database, some time later"

act "With helm alone"
say "The Druid operator's chart has its CRD under templates/. The team wants to move the operator."
uninstall_in shop blindly
say "All looks well: a finalizer holds the Druid, and its pod runs."
show 0 kubectl get pods,pvc
say "The operator comes back in its new namespace, and finishes the deletion."
operator_returns
eventually is_gone "persistentvolumes/$ID-data-main-0"
show 1 kubectl get pv "$ID-data-main-0"

act "With kubectl crdorphans"
uninstall_in store looking
show 1 kubectl crdorphans scan "druids.$GROUP"
saw "Do not start the operator"
# The garbage collector has not yet heard of so new a CRD, so there is no use in waiting for it.
show 0 kubectl crdorphans rescue "druids.$GROUP" --yes --timeout 3s
saw "Rescued 1 CRD and 1 resource"
say "The operator comes back, and finds nothing to delete. The pod never stopped."
operator_returns
database_is_intact
show 0 kubectl get pods,pvc

act "Years later, the operator is gone for good"
show 0 kubectl crdorphans retire "druids.$GROUP" --strip-finalizers --allow status-recent \
    --backup druids.json --yes
saw "Retired 1 CRD and 1 resource"
say "Someone needed that database after all. Its volume was retained."
show 0 kubectl crdorphans restore druids.json --yes
is_alive "$(druid)"
show 0 kubectl get "druids.$GROUP,pvc"

# The operator's next release has renamed spec.backup, and ships no conversion.
upgrade_is_due_in() {
    scene "$1"
    make_crd Db "$(with_versions "$(version v1 true true size backup)")"
    make_resource Db orders '.spec = {size: "400Gi", backup: "s3://vault/orders"}'
    make_resource Db cache '.spec = {size: "1Gi"}'
    crd_json Db "$(with_versions "$(version v1 true true size backupTo)")" >new-crd.json
}

show_orders() { show 0 kubectl get "dbs.$GROUP" orders -o 'jsonpath={.spec}{"\n"}'; }
apply_new_crd() { show 0 kubectl apply --server-side --force-conflicts -f new-crd.json; }

title "crdorphans: an upgrade of a CRD erases a field"

act "With kubectl alone"
upgrade_is_due_in billing
show_orders
say "The new CRD has no spec.backup. The server takes it without a word."
apply_new_crd
eventually holds "$(resource_path Db orders)" '.spec.backup == null'
show_orders
say "The backups have stopped. The operator's next write erases the setting from etcd too."

act "With kubectl crdorphans"
upgrade_is_due_in ledger
show 1 kubectl crdorphans impact --upgrade-to new-crd.json
saw "db.$GROUP/orders" "would erase spec.backup from 1 resource"
say "The pipeline stops there. A CRD that keeps the old field beside the new one passes."
crd_json Db "$(with_versions "$(version v1 true true size backup backupTo)")" >new-crd.json
show 0 kubectl crdorphans impact --upgrade-to new-crd.json
apply_new_crd
show_orders
saw s3://vault/orders
