# shellcheck shell=bash
# An OLM CatalogSource's pod has an owner but no controller. kubectl drain refuses it, and --force
# takes every bare pod along.

title "safedrain: the node that would not drain"
scene olm
export GROUP=operators.coreos.com
make_node worker-1
make_crd CatalogSource
make_resource CatalogSource community
owner=$(field "$(resource_path CatalogSource community)" \
    '{apiVersion, kind, name: .metadata.name, uid: .metadata.uid, controller: false}')

catalog_pod() { make_pod "$1" ".metadata.ownerReferences = [$owner]"; }

# As OLM would: a new pod, with a new name, once the old one is gone.
play_operator() { eventually is_gone "pods/$1" && catalog_pod "$2"; }

set_scene() {
    catalog_pod community-x7k2p
    make_pod migration
    eventually has_condition pods/community-x7k2p Ready
    eventually has_condition pods/migration Ready
}

set_scene
say "worker-1 runs a CatalogSource's pod, which OLM recreates, and a bare pod in the middle of a" \
    "database migration, which nothing recreates."

act "With kubectl"
show 1 kubectl drain worker-1
saw "declare no controller" community-x7k2p
say "It cannot tell the two apart, and it has left the node cordoned. The only way on is --force."
show 0 kubectl drain worker-1 --force
is_gone pods/migration
say "The migration is gone for good."

act "With safedrain"
api PATCH nodes/worker-1 '{"spec": {"unschedulable": false}}' >/dev/null
set_scene
make_node worker-2
show 1 kubectl safedrain worker-1
saw "pod/migration" "Nothing was changed"
say "Only the pod that would be lost stands in the way, and nothing was touched. It finishes."
steer pods/migration state Succeeded
eventually holds pods/migration '.status.phase == "Succeeded"'
play_operator community-x7k2p community-m9q4z &
operator=$!
show 0 kubectl safedrain worker-1
wait "$operator"
saw "node/worker-1 drained" "moved to worker-2"

title "safedrain: patch a pool"
scene general
make_node pool-1
make_deployment cart 1
make_deployment web 2
eventually is_available deployments/cart
eventually is_available deployments/web
make_node pool-2
cat >patch-and-reboot <<'END'
#!/bin/sh
echo "installing updates, and rebooting"
kubectl patch node "$1" --subresource status -p '{"status": {"nodeInfo": {"bootID": "new"}}}' >/dev/null
END
chmod +x patch-and-reboot
say "Two nodes need a new kernel. cart has only one replica. The script stands in for ssh."
# shellcheck disable=SC2016 # The command expands it.
show 0 kubectl safedrain -l pool=general --rolling --surge --exec './patch-and-reboot "$NODE"' --wait-reboot
saw "pool-2| installing updates" "Rolled 2 of 2 nodes"
