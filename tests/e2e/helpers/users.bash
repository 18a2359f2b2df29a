# Identities with chosen rights, and what the audit log says that they did.
#
# A RULE is VERBS:RESOURCES with commas in each, such as get,list:pods,deployments.apps or
# create:pods/eviction; `*:*.*` is everything. It holds in the whole cluster, or in one namespace
# if it ends in @NAMESPACE.

# make_account NAME [RULE...]: a ServiceAccount in NS, with a token in ./NAME.kubeconfig.
make_account() {
    local token
    create serviceaccounts '{"metadata": {"name": "'"$1"'"}}' || return
    token=$(api POST "serviceaccounts/$1/token" '{"spec": {}}' | jq -r .status.token)
    write_kubeconfig "$1" "token: $token"
    grant "$@"
}

# make_user NAME [RULE...]: the user NAME.$ID, with a client certificate in ./NAME.kubeconfig.
make_user() {
    "$ROOT/tests/cluster/pki.py" "$1" --ca "$CLUSTER_DIR/pki/ca" --subject "/CN=$1.$ID" || return
    write_kubeconfig "$1" "client-certificate: $PWD/$1.crt"$'\n'"    client-key: $PWD/$1.key"
    user_names+=" $1 "
    grant "$@"
}

# use_account NAME [RULE...]: later commands run as a new account; with no RULE, an all-powerful one.
use_account() {
    if (($# == 1)); then set -- "$1" '*:*.*'; fi
    make_account "$@" && export KUBECONFIG=$PWD/$1.kubeconfig
}

# use_renewing_login NAME...: later commands log in through an exec plugin, whose every run gives the
# token of the next of these new, all-powerful accounts.
use_renewing_login() {
    local name
    for name; do
        make_account "$name" '*:*.*' && sed -n 's/.*token: //p' "$name.kubeconfig" >>tokens || return
    done
    cat >login <<'END'
#!/bin/sh
echo >>logins
printf '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential",
         "status": {"token": "%s"}}' "$(sed -n "$(wc -l <logins)p" tokens)"
END
    chmod +x login
    write_kubeconfig renewing \
        "exec: {apiVersion: client.authentication.k8s.io/v1, command: $PWD/login, interactiveMode: Never}"
    export KUBECONFIG=$PWD/renewing.kubeconfig
}

# user_name NAME: prints what the server calls an identity made here.
user_name() {
    if [[ ${user_names:-} == *" $1 "* ]]; then
        echo "$1.$ID"
    else
        echo "system:serviceaccount:$NS:$1"
    fi
}

# write_kubeconfig NAME CREDENTIALS
write_kubeconfig() {
    local template
    template=$(<"$CLUSTER_DIR/users/admin.kubeconfig")
    template=${template/namespace: default/namespace: $NS}
    (umask 077 && echo "${template%token: *}$2" >"$1.kubeconfig")
}

# grant NAME RULE...: adds rights, and waits until the server honours them.
grant() {
    local user rule scope
    local -A rules_in=()
    user=$(user_name "$1")
    for rule in "${@:2}"; do
        scope=cluster
        if [[ $rule == *@* ]]; then scope=namespaces/${rule#*@}/; fi
        rules_in[$scope]+=$(rule_json "${rule%@*}")
    done
    for scope in "${!rules_in[@]}"; do
        bind_rules "$user" "$scope" "[${rules_in[$scope]%,}]" || return
    done
}

rule_json() {
    local verbs=${1%%:*} resources resource group
    IFS=, read -ra resources <<<"${1#*:}"
    for resource in "${resources[@]}"; do
        group=''
        if [[ $resource =~ ^([^./]+)\.([^/]+)(/.*)?$ ]]; then
            group=${BASH_REMATCH[2]} resource=${BASH_REMATCH[1]}${BASH_REMATCH[3]}
        fi
        printf '{"verbs": ["%s"], "apiGroups": ["%s"], "resources": ["%s"]},' \
            "${verbs//,/\",\"}" "$group" "$resource"
    done
}

# bind_rules USER SCOPE RULES_JSON
bind_rules() {
    local name=$ID-$RANDOM kind=ClusterRole prefix=${2/#cluster/} namespace='' subject review
    subject='{"kind": "User", "name": "'"$1"'"}'
    if [[ $1 == system:serviceaccount:* ]]; then
        subject='{"kind": "ServiceAccount", "namespace": "'"$NS"'", "name": "'"${1##*:}"'"}'
    fi
    if [[ $prefix ]]; then
        kind=Role namespace=${prefix#*/}
    fi
    local path=/apis/rbac.authorization.k8s.io/v1/$prefix${kind,,}
    create "${path}s" '{"metadata": {"name": "'"$name"'"}, "rules": '"$3"'}' || return
    create "${path}bindings" '{"metadata": {"name": "'"$name"'"}, "subjects": ['"$subject"'],
        "roleRef": {"kind": "'"$kind"'", "name": "'"$name"'"}}' || return
    review=$(jq --arg user "$1" --arg namespace "${namespace%/}" '.[0] | {spec: {$user,
        resourceAttributes: {$namespace, verb: .verbs[0], group: .apiGroups[0],
                             resource: .resources[0]}}}' <<<"$3")
    eventually is_allowed "$review"
}

is_allowed() {
    api POST /apis/authorization.k8s.io/v1/subjectaccessreviews "$1" | grep '"allowed": *true'
}

# requests_of NAME [JQ_CONDITION]: prints `VERB URI` for each request of an identity made here.
# The server logs a request before it handles it, so none that was answered is missing.
requests_of() {
    [[ -f $1.kubeconfig ]] || fail "no identity named $1" || return
    # The log's last line may be half written.
    { grep -F "\"username\":\"$(user_name "$1")\"" "$CLUSTER_DIR/audit.log" || true; } |
        jq -rR 'fromjson? | select(.stage == "RequestReceived" and ('"${2:-true}"'))
            | "\(.verb) \(.requestURI)"'
}

# writes_of NAME: those that could store something, so neither dry runs nor access reviews.
writes_of() {
    requests_of "$1" '(.verb | IN("create", "update", "patch", "delete", "deletecollection"))
        and (.requestURI | test("[?&]dryRun=All|^/apis/auth[a-z]+\\.k8s\\.io/") | not)'
}

count_requests() { requests_of "$@" | wc -l; }
count_writes() { writes_of "$@" | wc -l; }

# assert_no_writes NAME: it made requests, and none of them was a write.
assert_no_writes() {
    local writes
    (($(count_requests "$1") > 0)) || fail "$1 made no request at all" || return
    writes=$(writes_of "$1") || return
    [[ ! $writes ]] || fail "$1 wrote:" "$writes"
}
