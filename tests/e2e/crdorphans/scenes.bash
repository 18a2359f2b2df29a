# Copies of one situation, numbered from 0 to KILL_POINTS, of which SCENES_AT_ONCE run side by side.

# in_scene N COMMAND...: in the directory and with the names of the Nth scene.
in_scene() (
    cd "scene-$1" || return
    ID=$ID-$1
    export NS=$ID GROUP=$ID.example.com BATS_TEST_TMPDIR=$PWD
    # shellcheck disable=SC2034 # database_is_intact reads it.
    DATABASE=$(cat database 2>/dev/null || true)
    "${@:2}"
)

# in_all_scenes COMMAND...: several side by side. It gets the scene's number.
in_all_scenes() {
    local n pids=() result=0
    for ((n = 0; n <= KILL_POINTS; n++)); do
        if ((n >= SCENES_AT_ONCE)); then wait "${pids[n - SCENES_AT_ONCE]}"; fi
        { in_scene "$n" "$@" "$n" >"scene-$n/log" 2>&1 || touch "scene-$n/failed"; } &
        pids[n]=$!
    done
    wait "${pids[@]: -SCENES_AT_ONCE}"
    for ((n = 0; n <= KILL_POINTS; n++)); do
        [[ ! -e scene-$n/failed ]] || fail "scene $n: $*" "$(<"scene-$n/log")" || result=1
    done
    return "$result"
}
