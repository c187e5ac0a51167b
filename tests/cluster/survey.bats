#!/usr/bin/env bats
# A survey that goes wrong ends in time, names the host, and leaves nothing behind.
load helpers

@test "the toolkit's stub first on the library path is refused, with the file and the entry" {
    stubs=$BUILD_DIR/tests/stubs
    launch gpirun -H n1,n2 -x LD_LIBRARY_PATH="/opt/none:$stubs/" touch started
    refused driver-stub "n1,n2: $stubs/libcuda.so.1, through the entry $stubs/ of LD_LIBRARY_PATH" "help: take"
    [[ ! -e started ]]
    nothing_left
    # Exported, it reaches no remote rank.
    launch env LD_LIBRARY_PATH="$stubs" gpirun -H n1 show
    silent
}

@test "a hung driver is named within the deadline" {
    sim n2 cuda.fault 1
    launch gpirun --probe-timeout 6 -H n1,n2 show
    refused driver-hung "seen: n2: CUDA hung"
    nothing_left
}

@test "a driver that crashes is named" {
    sim head cuda.fault 2
    launch gpirun -np 1 show
    refused driver-error "CUDA crashed"
}

@test "the probe creates no CUDA context" {
    sim n1 context.fault 2
    launch gpirun -H n1 show
    silent
}

@test "an unreachable host is named, or planned around" {
    firewall n2 drop
    launch gpirun --probe-timeout 12 -H n1,n2,n3 show
    refused host-unreachable "seen: n2: "
    nothing_left
    launch gpirun --probe-timeout 12 --skip-bad-hosts -H "n1,n2,n3,$(address n3)" show
    ran "0 n1" "1 n3"
    said "note[host-skipped]" "n2: host-unreachable" "note[same-machine]"
}

@test "SIGINT, SIGTERM and SIGKILL during the survey leave nothing behind" {
    sim n2 cuda.fault 1
    for signal in INT TERM KILL; do
        close_connections
        eventually nothing_runs
        env --default-signal=INT gpirun -H n1,n2 touch started 3>&- &
        eventually has_joined n1 n2
        kill -$signal $!
        status=0
        wait $! || status=$?
        [[ $status == $((128 + $(kill -l $signal))) && ! -e started ]]
        nothing_left
    done
}

@test "a signal just as the probes start leaves nothing behind" {
    ((MPI_MAJOR >= 5)) || skip "ORTE's daemon may hang then; see docs/architecture.md"
    sim n2 cuda.fault 1
    for _ in 1 2 3 4; do
        gpirun -H n1,n2 true 3>&- &
        until pgrep -f '^/bin/sh -c d=' >/dev/null; do kill -0 $!; done
        kill $!
        wait $! || true
        nothing_left
    done
}

@test "a terminal shows what the survey waits for" {
    sim n2 cuda.fault 1
    launch env TERM=xterm script -qec "gpirun --probe-timeout 6 -H n1,n2 show" /dev/null </dev/null
    [[ $output == *"waiting for the GPU driver on n2"* && $output == *$'\e[1;31merror[driver-hung]'* ]]
}

@test "a missing mpirun is 127, one that cannot be run 126, and one that is not Open MPI's is named" {
    launch gpirun --mpirun /no/mpirun show
    [[ $status == 127 ]]
    printf '#!/bin/sh\necho "HYDRA build details:"\n' >mpirun
    launch gpirun --mpirun ./mpirun show
    [[ $status == 126 ]]
    chmod +x mpirun
    launch gpirun --mpirun ./mpirun show
    refused other-mpi "HYDRA"
}

@test "--help and --version" {
    launch gpirun --help
    [[ $status == 0 && $output == *--probe-timeout* ]]
    launch gpirun --version
    [[ $status == 0 && $output == *"gpirun 0."* && $output == *"(Open MPI) $MPI_MAJOR."* ]]
}
