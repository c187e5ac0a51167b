#!/usr/bin/env bats
# Inside real Slurm allocations; see with-slurm. Another job holds GPU 0 of n1 and 0 and 1 of n2.
# shellcheck disable=SC2016 # expanded by the inner shell
BATS_TEST_DIRNAME=$SOURCE_DIR/tests/cluster load ../cluster/helpers

# Four slots and two GPUs on each of two nodes.
TWO_NODES=(--quiet --nodelist 'n1,n2' --ntasks 8 --overcommit --gres gpu:2)

setup_file() {
    eval "$(linger_exports)"
    salloc --quiet --no-shell --nodelist n1 --gres gpu:1
    salloc --quiet --no-shell --nodelist n2 --gres gpu:2
}

# allocate_from HOST COMMAND...
allocate_from() {
    local pid
    pid=$(<"$CLUSTER/hosts/$1/pid")
    launch nsenter --target "$pid" --net --mount --uts --wd="$PWD" salloc "${TWO_NODES[@]}" "${@:2}"
}

ran_on_granted_gpus() {
    ran "0 n1 1,2" "1 n1 1,2" "2 n2 2,3" "3 n2 2,3"
}

@test "salloc on a login node: the allocation's hosts, and only the granted GPUs" {
    gpus head=0 n1=4 n2=4
    launch salloc "${TWO_NODES[@]}" gpirun show CUDA_VISIBLE_DEVICES
    ran_on_granted_gpus
}

@test "sbatch: the script's own node is one of the hosts" {
    gpus n1=4 n2=4
    sbatch "${TWO_NODES[@]}" --output log \
        --wrap 'gpirun -np 4 show CUDA_VISIBLE_DEVICES >ranks; echo $? >status.new; mv status.new status'
    launch sh -c 'until [ -e status ]; do sleep 0.1; done; cat ranks; cat log >&2; exit "$(cat status)"'
    ran_on_granted_gpus
}

@test "the example batch script" {
    gpus n1=4 n2=4
    launch sbatch --quiet --wait --nodelist n1,n2 --ntasks-per-node 1 --output log \
        "$SOURCE_DIR/contrib/slurm/train.sbatch" show CUDA_VISIBLE_DEVICES WORLD_SIZE
    launch grep '^[0-9] n' log
    ran "0 n1 1,2 2" "1 n2 2,3 2"
}

@test "salloc on one of the nodes, where Slurm sets no mask for the shell" {
    gpus n1=4 n2=4
    allocate_from n1 gpirun show CUDA_VISIBLE_DEVICES
    ran_on_granted_gpus
}

@test "a launch through ssh keeps to the granted GPUs too" {
    gpus n1=4 n2=4
    launch salloc "${TWO_NODES[@]}" gpirun --mca plm ^slurm show CUDA_VISIBLE_DEVICES
    ran_on_granted_gpus
}

@test "more ranks than granted GPUs are refused, and so is a host outside" {
    gpus n1=4 n2=4
    launch salloc "${TWO_NODES[@]}" gpirun -np 5 show
    refused too-few-gpus "num_gpus (4) < world_size (5)"
    echo n3 >hosts
    launch salloc "${TWO_NODES[@]}" gpirun --hostfile hosts show
    refused bad-hosts "n3 is not in this Slurm allocation"
}

@test "-H selects among the allocation's hosts" {
    gpus n1=4 n2=4
    launch salloc "${TWO_NODES[@]}" gpirun -H n2:4 --gpu-bind rank show CUDA_VISIBLE_DEVICES
    ran "0 n2 2" "1 n2 3"
}
