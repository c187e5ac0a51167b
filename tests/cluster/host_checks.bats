#!/usr/bin/env bats
# Faults of programs and hosts. Each test stages one, and then a healthy near miss.
load helpers

# linked PROGRAM LIBRARY [FLAG...]: builds a program that needs an empty lib/LIBRARY, and that leaves a
# file behind if any of its code runs.
linked() {
    mkdir -p lib
    echo | gcc -x c - -shared -o "lib/$2" -Wl,-soname,"$2"
    printf '%s\n' 'int creat(const char *, int);' 'int main(void) { return 0; }' \
        '__attribute__((constructor)) static void mark(void) { creat("was-run", 0600); }' |
        gcc -x c - -x none -o "$1" -Wl,--no-as-needed "lib/$2" "${@:3}"
}

# only_on HOST FILE: copies FILE to /var/tmp, which each host has for itself.
only_on() {
    on "$1" cp "$(readlink -f "$2")" /var/tmp/
    undo on "$1" rm "/var/tmp/${2##*/}"
}

@test "the program is missing or not executable on one host" {
    only_on n1 "$(command -v show)"
    launch gpirun -H n1,n2 no-such-program
    refused program-missing "n1,n2: no-such-program is not found"
    launch gpirun -H n1,n2 taskset -c 0 /var/tmp/show
    refused program-missing "seen: n2: /var/tmp/show is not found"
    launch gpirun -H n1,n2 -np 1 /var/tmp/show
    silent
    touch plain
    launch gpirun ./plain
    refused program-missing "not executable" chmod
}

@test "an interpreter's script is missing on one host" {
    touch train.py
    only_on n1 train.py
    launch gpirun -H n1,n2 python3 -u /var/tmp/train.py
    refused program-missing "n2: /var/tmp/train.py"
    launch gpirun -H n1,n2 python3 -c pass
    silent
}

@test "the working directory is missing on one host" {
    for host in head n1; do
        on $host mkdir /var/tmp/here
        undo on $host rmdir /var/tmp/here
    done
    launch gpirun -H n1,n2 -wdir /var/tmp/here show
    refused workdir-missing "seen: n2: "
    cd /var/tmp/here
    launch gpirun -H n1,n2 show
    warned workdir-missing "n2: ranks would start in $HOME"
    launch gpirun -H n1 show
    silent
}

@test "a library resolves only on the launching host, and the program is never run to learn it" {
    linked prog libhelper.so
    launch env LD_LIBRARY_PATH="$PWD/lib" gpirun -H head,n1 ./prog
    refused library-missing "seen: n1: libhelper.so" "-x LD_LIBRARY_PATH"
    launch env LD_LIBRARY_PATH="$PWD/lib" gpirun --dry-run -x LD_LIBRARY_PATH -H head,n1 ./prog
    silent
    [[ ! -e was-run ]]
}

@test "a program built for another MPI, or nccl-tests built for none" {
    linked prog libmpi.so.12 -Wl,-rpath,"$PWD/lib"
    launch gpirun -H n1,n2 ./prog
    refused wrong-mpi "$PWD/lib/libmpi.so.12"
    launch gpirun -H n1 ./prog
    silent
    cp "$(command -v show)" all_gather_perf
    launch gpirun -H n1,n2 ./all_gather_perf
    warned not-mpi MPI=1
    launch gpirun -H n1,n2 all_reduce_perf
    silent
}

@test "a program for another architecture" {
    cp "$(command -v show)" prog
    printf '\x16' | dd of=prog bs=1 seek=18 conv=notrunc status=none
    launch gpirun --dry-run ./prog
    warned wrong-architecture
}

@test "NCCL differs between hosts, in the program or in its Python environment" {
    sim n3 nccl.version 22705
    launch gpirun -H n1,n2,n3 nccl-show
    refused nccl-version "seen: n3: " "is 2.27.5, and other hosts have 2.27.3"
    launch gpirun -H n1,n2 nccl-show
    silent
    mkdir -p venv/bin venv/lib/python3.11/site-packages/nvidia/nccl/lib
    ln -s /usr/bin/python3 venv/bin/python
    cp "$BUILD_DIR/tests/nccl-version/libnccl.so.2" venv/lib/python3.11/site-packages/nvidia/nccl/lib
    launch gpirun -H n1,n2,n3 venv/bin/python -c pass
    warned nccl-version site-packages/nvidia/nccl
}

@test "hosts with one identity" {
    echo 00000000-0000-0000-0000-000000000002 >boot_id
    on n2 mount -n --bind "$PWD/boot_id" /proc/sys/kernel/random/boot_id
    undo on n2 umount -n /proc/sys/kernel/random/boot_id
    launch gpirun -x NCCL_HOSTID=same -H n1,n2 nccl-show
    refused duplicate-host "NCCL_HOSTID=same, like n1"
    launch gpirun -H n1,n2 nccl-show
    silent
}

@test "two hosts of one name are told apart, each with its own GPUs" {
    [[ $MPI_MAJOR == 4 ]] || skip "Open MPI 5 itself cannot launch on them"
    on n2 hostname n1
    undo on n2 hostname n2
    gpus n2=2
    launch gpirun -H n1,n2 show CUDA_VISIBLE_DEVICES
    warned duplicate-host
    ran "0 n1 0" "1 n1 0,1"
}

@test "MASTER_ADDR resolves to loopback on another host" {
    sed -i 's/^.* n1$/127.0.1.1 n1/' "$CLUSTER/hosts/n2/hosts"
    launch gpirun --torch -x MASTER_ADDR=n1 -H n1,n2 show
    refused loopback-name "n2: n1 resolves to loopback"
    launch gpirun --torch -x MASTER_ADDR=n1 -H n1,n3 show
    silent
}

@test "too little /dev/shm" {
    gpus head=2
    on head mount -n -t tmpfs -o size=6m tmpfs /dev/shm
    undo on head umount -n /dev/shm
    launch gpirun -H head:2 nccl-show
    refused shm-small "6 MiB free for 2 GPUs"
    launch gpirun -H head:2 show
    silent
    on head mount -n -t tmpfs -o size=64m tmpfs /dev/shm
    undo on head umount -n /dev/shm
    launch gpirun -H head:2 nccl-show
    warned shm-small
}

@test "a NUMA node with CPUs and no memory" {
    gpus head=2
    fake_folder head /sys/devices/system/node
    fake_file head /sys/devices/system/node/node1/meminfo "Node 1 MemTotal: 0 kB"
    fake_file head /sys/devices/system/node/node1/cpulist 1
    launch gpirun --dry-run -H head:2 nccl-show
    warned numa-no-memory
    launch gpirun --dry-run -x NCCL_CUMEM_HOST_ENABLE=0 -H head:2 nccl-show
    silent
}

PORT=/sys/class/infiniband/mlx5_0/ports/1

# An active RoCE port, as sysfs and /dev show one.
add_adapter() {
    local host
    for host; do
        fake_folder "$host" /sys/class
        fake_file "$host" $PORT/state "4: ACTIVE"
        fake_file "$host" $PORT/link_layer Ethernet
        fake_file "$host" $PORT/gids/3 0000:0000:0000:0000:0000:ffff:0a4d:0001
        on "$host" sh -c 'mkdir -p /run/host/old-dev && mount -n --rbind /dev /run/host/old-dev &&
            mount -n -t tmpfs tmpfs /dev && ln -s /run/host/old-dev/* /dev && mkdir /dev/infiniband &&
            touch /dev/infiniband/uverbs0 && ln -sf /run/host/old-dev/pts/ptmx /dev/ptmx'
        undo on "$host" umount -n -l /dev /run/host/old-dev
    done
}

@test "InfiniBand is usable on only some hosts" {
    add_adapter n1 n2
    launch gpirun --allow memlock-low --dry-run -H n1,n2 nccl-show
    silent
    fake_file n2 $PORT/state "1: DOWN"
    launch gpirun --dry-run -H n1,n2,n3 nccl-show
    refused ib-partial "n2: no port is active" "n3: it has no adapter"
    launch gpirun --dry-run -x NCCL_IB_DISABLE=1 -H n1,n2,n3 nccl-show
    silent
}

@test "with RDMA: a low memlock limit, an empty GID, and a peermem module that NCCL cannot see" {
    add_adapter n1 n2
    echo 'ulimit -l 64' >>"$CLUSTER/hosts/n2/env"
    launch gpirun --dry-run -H n1,n2 nccl-show
    warned memlock-low "n2: ulimit -l is 64"
    launch gpirun --dry-run -H n2 nccl-show
    silent
    launch gpirun --dry-run -x NCCL_IB_GID_INDEX=5 -H n1,n2 nccl-show
    refused ib-gid "entry 5 of mlx5_0:1"
    fake_folder n1 /sys/module
    fake_file n1 /sys/module/nvidia_peermem/version 550
    launch gpirun --allow memlock-low --dry-run -x NCCL_IB_GID_INDEX=3 -H n1,n2 nccl-show
    silent
    sim n1 nccl.version 22203
    sim n2 nccl.version 22203
    launch gpirun --dry-run -H n1,n2 nccl-show
    warned gpudirect-off
}
