#!/usr/bin/env bats
# Widening mpirun's one-core default.
load helpers

# Two packages of four cores with two threads each, and GPUs 0 and 1 near the second.
two_sockets() {
    host_env n1 'HWLOC_SYNTHETIC=pack:2 numa:1 core:4 pu:2'
    gpus n1=4
    fake_folder n1 /sys/bus/pci/devices
    for near in a0=8-15 a1=8-15 a2=0-7 a3=0-7; do
        fake_file n1 "/sys/bus/pci/devices/0000:${near%=*}:00.0/local_cpulist" "${near#*=}"
    done
}

cpus_planned() {
    launch gpirun --dry-run --json "${@:2}" show
    planned '.hosts[0].cpus | join(" ")' "$1"
}

@test "a rank that mpirun would pin to one core gets them all" {
    (($(nproc) > 1)) || skip "needs two cores"
    launch mpirun -H n1 show cpus
    pinned=$output
    launch gpirun -H n1 show cpus
    ran "0 n1$(show cpus | cut -d' ' -f3 | sed 's/^/ /')"
    [[ $output != "$pinned" ]]
    launch gpirun --bind-to core -H n1 show cpus
    ran "$pinned"
}

@test "ranks share the cores near their GPUs evenly" {
    two_sockets
    cpus_planned "8-11 12-15" -H n1:2
    cpus_planned "0-7 8-15" -H n1:2 -x CUDA_VISIBLE_DEVICES=3,0
    cpus_planned "8-11 12-15 0-3 4-7" -H n1:4 --bind-to gpu
}

@test "a chosen binding is kept, and a wide default is never narrowed" {
    two_sockets
    cpus_planned "" -H n1:2 --map-by slot:pe=2
    cpus_planned "" -H n1:2 --bind-to none
    cpus_planned "" -H n1:2 --cpu-set 0,1
    cpus_planned "" -H n1:2 --map-by socket
    cpus_planned "" -H n1:4 --map-by slot
}
