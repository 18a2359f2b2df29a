# Webhooks behind Services in NS. The API server dials a Service's cluster IP whether or not a pod
# is ready, so the listener and the endpoints are set apart from each other.

# make_webhook SERVICE [CERTIFICATE]: a Service, a ready Deployment and a listener.
make_webhook() {
    make_service "$1" && make_deployment "$1" && start_webhook "$@" &&
        eventually has_ready_endpoint "$1"
}

# start_webhook SERVICE [good|other-name|expired [PORT]]: listens, or starts again.
start_webhook() {
    local address
    address=$(field "services/$1" .spec.clusterIP) &&
        control_webhook start "$1" "$address" "${3:-$WEBHOOK_PORT}" "${2:-good}"
}

# stop_webhook SERVICE: open connections end, and new ones are refused.
stop_webhook() { control_webhook stop "$1"; }

# route_webhook SERVICE PATH STEP...: from now on, PATH behaves as these steps, in any spelling.
route_webhook() { control_webhook route "$@"; }

control_webhook() { control "$WEBHOOK_CONTROL_PORT" "$1" "$2.$NS" "${@:3}"; }

# webhook_requests SERVICE [JQ_CONDITION]: prints a JSON line for each request that it got.
webhook_requests() { jq -c "select(${2:-true})" "$CLUSTER_DIR/webhooks/$1.$NS.log"; }

# webhook_got SERVICE [JQ_CONDITION]
webhook_got() {
    [[ $(webhook_requests "$@") ]] ||
        fail "$1 got no request where: ${2:-true}" "$(webhook_requests "$1")"
}

# client_config SERVICE PATH: prints the clientConfig of an admission or conversion webhook.
client_config() {
    echo '{"caBundle": "'"$CLUSTER_CA_BUNDLE"'", "service": {"namespace": "'"$NS"'",
           "name": "'"$1"'", "port": '"$WEBHOOK_PORT"', "path": "'"$2"'"}}'
}

# hook_json validating|mutating NAME SERVICE PATH [JQ]: prints the configuration $ID-NAME. Its one
# hook, NAME.$GROUP, takes creates and updates of everything in GROUP. JQ edits the hook.
hook_json() {
    jq ".webhooks[0] |= (${5:-.})" <<<'{
        "apiVersion": "admissionregistration.k8s.io/v1", "kind": "'"${1^}"'WebhookConfiguration",
        "metadata": {"name": "'"$ID-$2"'"},
        "webhooks": [{"name": "'"$2.$GROUP"'", "clientConfig": '"$(client_config "$3" "$4")"',
                      "admissionReviewVersions": ["v1"], "sideEffects": "None",
                      "rules": [{"apiGroups": ["'"$GROUP"'"], "apiVersions": ["*"],
                                 "resources": ["*"], "operations": ["CREATE", "UPDATE"]}]}]}'
}

# make_hook validating|mutating NAME SERVICE PATH [JQ]: the server takes it up a moment later.
make_hook() { create "$1webhookconfigurations" "$(hook_json "$@")"; }

# on_core RESOURCE [OPERATION]: prints a filter that aims a hook at, say, pods/eviction in NS only.
on_core() {
    echo '.rules = [{apiGroups: [""], apiVersions: ["v1"], resources: ["'"$1"'"],
                     operations: ["'"${2:-CREATE}"'"]}]
        | .namespaceSelector.matchLabels["kubernetes.io/metadata.name"] = "'"$NS"'"'
}

# converted_by SERVICE [PATH]: prints a filter that gives a CRD a v2 and a conversion webhook.
converted_by() {
    echo '.spec.versions += [.spec.versions[0] + {name: "v2", storage: false}]
        | .spec.conversion = {strategy: "Webhook", webhook: {conversionReviewVersions: ["v1"],
              clientConfig: '"$(client_config "$1" "${2:-/convert}")"'}}'
}

# dry_run_says PATH BODY TEXT: the reply to a dry-run create holds TEXT. With `eventually`, this
# waits until the server has taken up a hook.
dry_run_says() {
    api_call POST "$1?dryRun=All" "$2"
    # shellcheck disable=SC2154 # api_call sets it.
    [[ $http_reply == *"$3"* ]] || fail "the reply lacks: $3" "$http_reply"
}
