# The fault proxy. Put PROXY=NAME before these helpers to run a second one beside `proxy`.

# start_proxy [OPTION | RULE]...: sets PROXY_SERVER, and writes ./proxy.kubeconfig, which leads
# through it as the identity of KUBECONFIG. An earlier proxy of that name ends.
start_proxy() {
    local name=${PROXY:-proxy} identity=$KUBECONFIG SPAWNED
    stop_proxy
    rm -f "$name/addresses"
    spawn "$ROOT/tests/cluster/faultproxy.py" "$name" "$@"
    printf -v "proxy_pid_$name" %s "$SPAWNED"
    eventually has_started_or_ended "$name/addresses"
    [[ -f $name/addresses ]] || { finish && fail_with_result "the proxy did not start"; } || return
    read -r PROXY_SERVER _ <"$name/addresses"
    # A client certificate ends at an HTTPS front end, so the administrator needs a token there.
    if [[ $identity == */admin.kubeconfig && " $* " != *" --relay "* ]]; then
        write_kubeconfig admin-token "token: $CLUSTER_ADMIN_TOKEN"
        identity=admin-token.kubeconfig
    fi
    sed "s|server: .*|server: $PROXY_SERVER|" "$identity" >"$name/kubeconfig"
    install -m 600 "$name/kubeconfig" "$name.kubeconfig"
}

has_started_or_ended() { [[ -f $1 ]] || has_ended; }

# use_proxy [OPTION | RULE]...: starts it, and sends later commands through it. `api` goes direct.
use_proxy() { start_proxy "$@" && export KUBECONFIG=$PWD/${PROXY:-proxy}.kubeconfig; }

stop_proxy() {
    local pid=proxy_pid_${PROXY:-proxy}
    if [[ ${!pid:-} ]]; then abandon "${!pid}" >/dev/null; fi
}

# add_fault RULE...: their counts start now.
add_fault() { control_proxy add "$@"; }

# Drops all rules, and releases a held reply.
clear_faults() { control_proxy clear; }

# These act on the connections that are open now, watches among them. New ones work.
reset_connections() { control_proxy reset; }
silence_connections() { control_proxy silence; }

control_proxy() {
    local port
    read -r _ port <"${PROXY:-proxy}/addresses" && control "$port" "$@"
}

# assert_fired FAULT [TIMES]: the proxy has injected it at least so often.
assert_fired() {
    local log=${PROXY:-proxy}/faults.log
    (($(grep -c "\"fault\": \"$1\"" "$log") >= ${2:-1})) ||
        fail "the fault $1 fired fewer than ${2:-1} times; these did:" "$(<"$log")"
}

# proxy_requests [JQ_CONDITION]: prints {number, time, method, path, headers, fault} for each.
proxy_requests() { jq -c "select(${1:-true})" "${PROXY:-proxy}/requests.log"; }

# proxy_got [JQ_CONDITION]
proxy_got() {
    [[ $(proxy_requests "$@") ]] ||
        fail "the proxy got no request where: ${1:-true}" "$(proxy_requests | cut -c 1-200)"
}

# kill_after_write N PROGRAM...: kills it once its Nth write has happened, before it hears so or
# sends anything else. Sets status to 137, or to the program's own if it made fewer writes.
kill_after_write() {
    PROXY=killer start_proxy "hold at=$1" || return
    KUBECONFIG=$PWD/killer.kubeconfig spawn "${@:2}"
    eventually -t "${FINISH_SECONDS:-180}" is_held_or_ended || return
    if [[ -s killer/faults.log ]]; then kill -KILL "$SPAWNED"; fi
    finish
    PROXY=killer stop_proxy
}

is_held_or_ended() { [[ -s killer/faults.log ]] || has_ended; }
