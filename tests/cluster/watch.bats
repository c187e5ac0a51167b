#!/usr/bin/env bats
# --watch under the real mpirun: the survey and the plan choose between causes.
# shellcheck disable=SC2016 # the ranks' own shells expand these
load helpers

# Open MPI 5 ends its notices with a NUL, at which bats would stop reading.
watched() {
    launch sh -c 'gpirun --watch "$@" 2>err; status=$?; tr -d "\0" <err >&2; exit $status' sh "$@"
}

# fails_with TEXT OPTION...: rank 1 prints TEXT and exits with 3. MPI_Abort can hang Open MPI 5.
fails_with() {
    watched "${@:2}" sh -c '[ $OMPI_COMM_WORLD_RANK = 0 ] || { echo "$0"; exit 3; }' "$1"
    [[ $status == 3 && $output == "$1" ]]
}

ORDINAL="n1: Test CUDA failure common.cu:892 'invalid device ordinal'"

@test "a healthy job gets its stdin and prints nothing more" {
    launch gpirun --watch -H n1,n2 sh -c 'echo "$OMPI_COMM_WORLD_RANK $(head -n 1)"' <<<piped
    ran "0 piped" "1 "
    silent
    close_connections
    eventually nothing_runs
}

@test "gpirun is mpirun's parent only when asked, by flag or INI" {
    local grandparent='ps -o comm= -p $(ps -o ppid= -p $PPID)'
    launch gpirun -np 1 sh -c "$grandparent"
    ran timeout
    ini '[defaults]' 'watch = yes'
    launch gpirun -np 1 sh -c "$grandparent"
    ran gpirun
}

@test "the survey confirms that ranks outnumber GPUs" {
    fails_with "$ORDINAL" --ranks-per-gpu 2 -H n1:2
    said "error[too-few-gpus]: a host has more ranks than GPUs" "n1: 2 rank(s) need 2 GPU(s), and the job sees 1"
}

@test "with GPUs enough, the same message is put down to the program or to the mask" {
    gpus n1=2
    fails_with "$ORDINAL" -H n1:2
    said "not:  too-few-gpus, since 2 rank(s) need 2 GPU(s), and the job sees 2"
    fails_with "$ORDINAL" --gpu-bind rank -H n1:2
    said "error[device-hidden]" "--gpu-bind rank shows each rank only its own"
}

@test "a warning of the launch chooses the cause, and the plan names the rank's host" {
    sim n2 gpu0.pid 1
    fails_with "[rank1]: CUDA out of memory" --json -H n1,n2
    [[ $(tail -n 1 <<<"$stderr" | jq -c '.diagnostics[0] | [.code, .lines[0].hosts]') == '["gpu-busy",["n2"]]' ]]
}

@test "a crash is understood, and keeps its status" {
    watched --gpus-per-rank 0 -H n2 sh -c 'kill -SEGV $$'
    [[ $status == 139 ]]
    said "error[rank-crashed]"
}

@test "a signal to gpirun reaches the ranks" {
    timeout -k 2 60 gpirun --watch -H n1 sh -c 'trap "exit 0" USR1; touch ready; while :; do sleep 0.1; done' 3>&- &
    eventually test -e ready
    kill -USR1 "$(pgrep -xP $! gpirun)"
    wait $!
}
