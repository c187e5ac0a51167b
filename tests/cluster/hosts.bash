# What a test can do to the hosts of the cluster. Each host sees $CLUSTER/hosts/NAME as /run/host:
#   env              read by every login shell
#   lib/             the simulated driver; remove it for a host that has none
#   sim/             the driver's state, a file a value (tests/sim/state.h lists them)
#   authorized_keys, hosts, nccl.conf
CLUSTER=/run/cluster

# address HOST
address() {
    if [[ $1 == head ]]; then echo 10.77.0.254; else echo "10.77.0.${1#n}"; fi
}

# on HOST COMMAND...: runs COMMAND inside HOST, with the right to change its network and mounts.
on() {
    local pid
    pid=$(<"$CLUSTER/hosts/$1/pid")
    shift
    nsenter --target "$pid" --net --mount --uts "$@"
}

# sim HOST KEY VALUE
sim() {
    echo "$3" >"$CLUSTER/hosts/$1/sim/$2"
}

# gpus HOST=COUNT...
gpus() {
    local pair
    for pair; do sim "${pair%=*}" gpus "${pair#*=}"; done
}

# host_env HOST NAME=VALUE: sets a variable for logins to HOST.
host_env() {
    printf 'export %q\n' "$2" >>"$CLUSTER/hosts/$1/env"
}

configure_eth0() {
    on "$1" ip -batch - <<<"addr replace $(address "$1")/24 dev eth0"$'\nlink set eth0 up'
}

# See tests/programs/linger.c. Benchmarks turn it off.
linger_exports() {
    [[ $MPI_MAJOR == 4 || -v CLUSTER_NO_LINGER ]] ||
        printf 'export LD_PRELOAD=%q ASAN_OPTIONS=verify_asan_link_order=0\n' "$BUILD_DIR/tests/lib/linger.so"
}

# Leaves HOST healthy, with one GPU.
reset_host_files() {
    local dir=$CLUSTER/hosts/$1
    rm -rf "${dir:?}"/{lib,sim,nccl.conf}
    mkdir -p "$dir"/{lib,sim}
    ln -s "$BUILD_DIR"/tests/driver/lib{cuda,nvidia-ml}.so.1 "$dir/lib"
    cat "$CLUSTER/authorized_keys" >"$dir/authorized_keys"
    cat "$CLUSTER/names" >"$dir/hosts"
    printf 'export PATH=%q\n' "$PATH" >"$dir/env"
    linger_exports >>"$dir/env"
    sim "$1" serial "$(address "$1" | cut -d. -f4)"
    gpus "$1=1"
}
