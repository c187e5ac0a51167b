#!/usr/bin/env bats
# What --watch passes through, with a script in mpirun's place. $GPIRUN is the program.
# shellcheck disable=SC2016 # the script expands these
bats_require_minimum_version 1.5.0
load ../eventually

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export XDG_CONFIG_HOME=$PWD
    WATCH=(env --default-signal "$GPIRUN" --watch --mpirun "$PWD/orterun" --gpus-per-rank 0 -np 1 true)
}

mpirun_does() {
    printf '%s\n' '#!/bin/bash' "$@" >orterun
    chmod +x orterun
}

watched() {
    timeout -k 2 60 "${WATCH[@]}"
}

is_in_state() {
    [[ $(ps -o state= -p "$1") =~ ^$2$ ]]
}

# Leaves gpirun running as $pid, in a session and group of its own.
start() {
    setsid "${WATCH[@]}" >"${1:-out}" 2>err 3>&- &
    pid=$!
    eventually test -s ready
}

# ended_with STATUS
ended_with() {
    local status=0
    wait "$pid" || status=$?
    pid=
    [[ $status == "$1" ]]
}

teardown() {
    [[ -z ${pid-} ]] || kill -KILL "$pid" || true
}

@test "every byte of stdin, stdout and stderr passes, and success is silent" {
    { head -c 3M /dev/urandom && printf '\e[31mDuplicate GPU detected'; } >in
    mpirun_does 'cat' 'cat in >&2'
    watched <in >out 2>err
    cmp in out
    cmp in err
}

@test "streams that are one keep their order" {
    mpirun_does 'for i in {1..200}; do echo $i >&$((i % 2 + 1)); done'
    [[ $(watched 2>&1) == "$(seq 200)" ]]
}

@test "a failure keeps its status and is explained on stderr, from a line of its own" {
    mpirun_does 'echo "Duplicate GPU detected"' 'echo -n 50% >&2' 'exit 42'
    run -42 --separate-stderr watched
    [[ $output == 'Duplicate GPU detected' && ${stderr-} == $'50%\ngpirun: error[duplicate-gpu]'*stdout:1* ]]
    mpirun_does 'exit 137'
    run -137 watched
    [[ $output == *'error[host-out-of-memory]: most likely'*'signal 9'* ]]
    mpirun_does 'exit 3'
    run -3 watched
    [[ $output == *'no known failure'* ]]
}

@test "signals arrive once, sent to gpirun or to its group" {
    mpirun_does 'for s in USR1 USR2 INT HUP; do trap "echo $s" $s; done' 'trap "exit 7" TERM' \
        'echo $$ >ready' 'while :; do sleep 0.05; done'
    start
    for signal in USR1 INT; do kill -$signal "$pid" && eventually grep -q $signal out; done
    for signal in USR2 HUP; do kill -$signal -- -"$pid" && eventually grep -q $signal out; done
    kill "$pid"
    ended_with 7
    [[ $(paste -sd' ' out) == 'USR1 INT USR2 HUP' && ! -s err ]]
}

@test "on a terminal, mpirun reads it and gets one Ctrl-C" {
    mpirun_does 'trap "echo INT >>seen" INT' 'read -r line' 'echo "$line" >ready' \
        'until [[ -e seen ]]; do sleep 0.05; done' 'sleep 0.3' 'exit 9'
    run -9 timeout -k 2 60 script -qec "exec ${WATCH[*]@Q}" /dev/null \
        < <(echo typed && eventually test -s ready && printf '\3' && eventually test -s seen)
    [[ $(cat ready seen) == $'typed\nINT' ]]
}

@test "gpirun stops, goes on and dies as mpirun does" {
    mpirun_does 'echo $$ >ready' 'exec sleep 60'
    start
    kill -TSTP "$pid"
    eventually is_in_state "$pid" T
    is_in_state "$(<ready)" T
    kill -CONT "$pid"
    eventually is_in_state "$(<ready)" S
    kill -KILL "$(<ready)"
    ended_with 137
}

@test "mpirun does not outlive a killed gpirun" {
    mpirun_does 'echo $$ >ready' 'exec sleep 60'
    start
    kill -KILL "$pid"
    ended_with 137
    eventually is_in_state "$(<ready)" 'Z?'
}

@test "a reader that leaves ends the job, and one that stalls does not block a signal" {
    mpirun_does 'echo $$ >ready' 'exec yes'
    watched 2>err | head -n 1
    [[ ${PIPESTATUS[0]} == 141 ]]
    rm ready
    mkfifo stalled
    exec {reader}<>stalled
    start stalled
    eventually is_in_state "$(<ready)" S
    kill "$pid"
    ended_with 143
    exec {reader}>&-
}

@test "a process that outlives mpirun is not waited for" {
    mpirun_does 'sleep 100 3>&- &' 'echo $! >ready' 'echo last words'
    run -0 watched
    kill "$(<ready)"
    [[ $output == 'last words' ]]
}
