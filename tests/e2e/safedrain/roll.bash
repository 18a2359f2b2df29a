# For the cases of --rolling. The command ./work notes each node in ./worked, and runs ./hook if there is one.

source "${BASH_SOURCE[0]%/*}/helpers.bash"

prepare_roll() {
    # shellcheck disable=SC2016 # The command expands these.
    printf '%s\n' '#!/bin/sh' 'echo "$NODE" >>worked' '[ ! -f hook ] || . ./hook' >work
    chmod +x work
    touch worked
    ROLL=(kubectl-safedrain -l "pool=$ID" --rolling --exec ./work --timeout=150s --endpoint-wait=0)
}

roll() { prepare_roll && capture "${ROLL[@]}" "$@"; }
start_roll() { prepare_roll && spawn "${ROLL[@]}" "$@"; }

# has_worked_on SUFFIX...: in that order.
has_worked_on() { assert_equal "$(sed "s/^$ID-//" worked | xargs)" "$*"; }

set_boot_id() { api PATCH "nodes/$1/status" '{"status": {"nodeInfo": {"bootID": "'"$2"'"}}}' >/dev/null; }

pool_holds() { holds "nodes?labelSelector=pool=$ID" "all(.items[]; $1)"; }

# No node of the pool is cordoned, or has an annotation of ours.
pool_is_clean() {
    pool_holds '(.spec.unschedulable | not)
        and all(.metadata.annotations // {} | keys[]; startswith("safedrain.") | not)'
}

# As if a minute had passed since the roll was killed.
# shellcheck disable=SC2016 # It is jq's to expand.
age_heartbeat() {
    local name patch
    while read -r name patch; do
        api PATCH "nodes/$name" "$patch" >/dev/null
    done < <(field "nodes?labelSelector=pool=$ID" '.items[].metadata
        | (.annotations["safedrain.roll-heartbeat"] // empty | fromjson | .at = (now - 61 | todate)) as $old
        | "\(.name) \({metadata: {annotations: {"safedrain.roll-heartbeat": ($old | tojson)}}})"')
}
