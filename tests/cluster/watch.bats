#!/usr/bin/env bats
# --watch under the real mpirun: the survey and the plan choose between causes.
# shellcheck disable=SC2016 # the ranks' own shells expand these
load helpers

@test "a healthy job gets its stdin and prints nothing more" {
    launch gpirun --watch -H n1,n2 sh -c 'echo "$OMPI_COMM_WORLD_RANK $(head -n 1)"' <<<piped
    ran "0 piped" "1 "
    silent
    close_connections
    nothing_left
}

@test "gpirun is mpirun's parent only when asked, by flag or INI" {
    local grandparent='ps -o comm= -p $(ps -o ppid= -p $PPID)'
    launch gpirun -np 1 sh -c "$grandparent"
    ran timeout
    ini '[gpirun]' 'watch = yes'
    launch gpirun -np 1 sh -c "$grandparent"
    ran gpirun
}

@test "the survey confirms that ranks outnumber GPUs" {
    launch gpirun --watch --ranks-per-gpu 2 -H n1:2 all_reduce_perf
    [[ $status == 2 ]]
    said "error[too-few-gpus]: a host has more ranks than GPUs" "n1: 2 rank(s) need 2 GPU(s), and the job sees 1"
}

@test "with GPUs enough, the same message is put down to the program or to the mask" {
    gpus n1=2
    launch gpirun --watch -x NCCL_TESTS_DEVICE=5 -H n1:2 all_reduce_perf
    [[ $status == 2 ]]
    said "error[wrong-device]" "not:  too-few-gpus, since 2 rank(s) need 2 GPU(s), and the job sees 2"
    launch gpirun --watch --gpu-bind rank -H n1:2 sh -c 'echo "CUDA error: invalid device ordinal"; exit 1'
    said "error[device-hidden]" "--gpu-bind rank shows each rank only its own"
}

@test "the plan names the host of a rank, in JSON too" {
    launch gpirun --watch --json -H n1,n2 \
        sh -c '[ $OMPI_COMM_WORLD_RANK = 0 ] || { echo "[rank1]: CUDA out of memory"; exit 3; }'
    [[ $status == 3 ]]
    [[ $(tail -n 1 <<<"$stderr" | jq -c '.diagnostics[0] | [.code, .lines[0].hosts]') == '["gpu-out-of-memory",["n2"]]' ]]
}

@test "Open MPI's own notice of a crash is understood" {
    launch gpirun --watch --gpus-per-rank 0 -H n2 sh -c 'kill -SEGV $$'
    [[ $status == 139 ]]
    said "error[rank-crashed]" "n2, rank 0"
}

@test "a signal to gpirun reaches the ranks" {
    timeout -k 2 60 gpirun --watch -H n1 sh -c 'trap "exit 0" USR1; touch ready; while :; do sleep 0.1; done' 3>&- &
    eventually test -e ready
    kill -USR1 "$(pgrep -xP $! gpirun)"
    wait $!
}
