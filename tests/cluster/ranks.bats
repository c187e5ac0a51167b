#!/usr/bin/env bats
# What a rank gets: its GPUs, its environment, and all that it would have had from mpirun.
# shellcheck disable=SC2016 # the ranks' own shells expand these
load helpers

MASK=CUDA_VISIBLE_DEVICES

@test "every rank sees its host's GPUs, unless --gpus-per-rank was given" {
    gpus n1=4 n2=2
    launch gpirun -H n1:2,n2:1 show $MASK
    ran "0 n1 0,1,2,3" "1 n1 0,1,2,3" "2 n2 0,1"
    launch gpirun --gpus-per-rank 1 -H n1:2,n2:1 show $MASK
    ran "0 n1 0,1" "1 n1 0,1" "2 n2 0"
}

@test "--gpu-bind rank shows each rank only its own" {
    gpus n1=4 n2=2
    launch gpirun --gpu-bind rank --gpus-per-rank 2 -H n1:2,n2:1 show $MASK NCCL_TESTS_DEVICE
    ran "0 n1 0,1 0" "1 n1 2,3 0" "2 n2 0,1 0"
    launch gpirun --gpu-bind rank --ranks-per-gpu 2 -H n2:4 -np 3 show $MASK
    ran "0 n2 0" "1 n2 1" "2 n2 0"
    launch gpirun --gpu-bind rank -H n1:2 all_reduce_perf
    ran "#  Rank 0 on n1 device 0" "#  Rank 1 on n1 device 0" "# All-reduce over 2 ranks: OK"
}

@test "-x masks all hosts, an exported mask only the local one, each in its own order" {
    gpus head=4 n1=4
    launch gpirun --gpu-bind rank -x $MASK=3,1 -H n1:4 show $MASK CUDA_DEVICE_ORDER
    ran "0 n1 3 -" "1 n1 1 -"
    launch env $MASK=2,9,0 gpirun -H head:1,n1:1 show $MASK
    ran "0 head 2" "1 n1 0,1,2,3"
    launch env $MASK=2 gpirun -np 2 show
    refused too-few-gpus "of 4, under $MASK=2"
    launch env $MASK= gpirun -np 1 show
    refused too-few-gpus "num_gpus (0)"
}

@test "UUIDs stay UUIDs, and an env prefix is a mask too" {
    gpus head=4
    launch gpirun --gpu-bind rank -x $MASK=GPU-02,GPU-00 -H head:2 show $MASK
    ran "0 head GPU-02" "1 head GPU-00"
    launch gpirun --gpu-bind rank -H head:4 env $MASK=3,2 A=b show $MASK A
    ran "0 head 3 b" "1 head 2 b"
}

@test "masks that differ between contexts are left alone" {
    needs_contexts
    gpus n1=2
    launch gpirun -np 1 -H n1:2 -x $MASK=1 show $MASK : -np 1 -H n1:2 -x $MASK=0 show $MASK
    ran "0 n1 1" "1 n1 0"
    silent
}

@test "each rank gets one MIG instance, by UUID" {
    sim head gpu0.mig 3
    launch gpirun -np auto show $MASK
    [[ $(cut -c1-15 <<<"$output" | paste -sd' ') == "0 head MIG-0001 1 head MIG-0002 2 head MIG-0003" ]]
}

@test "NCCL's warnings reach the original stderr, and never truncate a wrapper's log" {
    launch gpirun -H n1 sh -c 'exec >log 2>&1; echo kept; echo "$NCCL_DEBUG!" >"$NCCL_DEBUG_FILE"'
    [[ $status == 0 && -z $output && $stderr == 'WARN!' && $(<log) == kept ]]
}

@test "a rank's background process does not hold mpirun, and its wait() meets no stranger" {
    launch gpirun -np 1 sh -c 'setsid sleep 100 >/dev/null 2>&1 </dev/null & echo $! >pid'
    undo kill "$(<pid)"
    silent
    launch gpirun -np 1 perl -e 'print wait, "\n"'
    ran -1
}

@test "NCCL_DEBUG is left to the user and to nccl.conf" {
    echo NCCL_DEBUG=INFO >"$CLUSTER/hosts/n1/nccl.conf"
    host_env n2 NCCL_DEBUG_FILE=precious
    launch gpirun -H n1,n2,n3 show NCCL_DEBUG
    ran "0 n1 -" "1 n2 -" "2 n3 WARN"
    launch gpirun -x NCCL_DEBUG=VERSION -H n3 show NCCL_DEBUG NCCL_DEBUG_FILE
    ran "0 n3 VERSION -"
}

@test "the job has gpirun's pid, stdin and exit status" {
    launch sh -c 'echo $$ >pid; exec gpirun -np 1 sh -c "echo \$PPID; exit 7"'
    [[ $status == 7 && $output == "$(<pid)" ]]
    launch gpirun -H n1,n2 cat <<<"piped in"
    ran "piped in"
}

@test "a signal to gpirun's pid ends the job" {
    gpirun -H n1 sh -c 'touch started; exec sleep 100' &
    eventually test -e started
    kill -TERM $!
    run ! wait $!
    close_connections
    eventually nothing_runs
}

@test "the program is found by --path, then PATH, then the working directory" {
    mkdir first second
    for folder in first second .; do
        printf '#!/bin/sh\necho %s\n' $folder >$folder/prog
        chmod +x $folder/prog
    done
    launch gpirun -H n1 --path "$PWD/first" -x PATH="$PWD/second:$PATH" prog
    ran first
    launch gpirun -H n1 -x PATH="$PWD/second:$PATH" prog
    ran second
    launch gpirun -H n1 prog
    ran .
    launch gpirun -H n1 -wdir second ./prog
    ran second
}

@test "the per-rank step stops ranks that the plan has no GPUs for" {
    printf '#!/bin/sh\ncase "$*" in *--max-ranks*) exec mpirun -H n1:2 $(echo "$@" | sed "s/-H n1,n2//");; esac\nexec mpirun "$@"\n' >odd-mpirun
    chmod +x odd-mpirun
    launch gpirun --mpirun ./odd-mpirun -H n1,n2 touch started
    [[ $status != 0 && ! -e started ]]
    said "error[unplanned-ranks]: mpirun put 2 ranks on n1"
}
