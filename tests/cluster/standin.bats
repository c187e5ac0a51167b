#!/usr/bin/env bats
# gpirun under the names mpirun and mpiexec, and the real mpirun behind it.
# shellcheck disable=SC2016,SC2030,SC2031 # a script is quoted, and each test has its own PATH
load helpers

stand_in() {
    mkdir links
    ln -s "$(command -v gpirun)" links/mpirun
    ln -s "$(command -v gpirun)" links/mpiexec
    PATH=$PWD/links:$PATH
}

@test "--version is the real mpirun's, past links, copies and scripts that lead back to gpirun" {
    real=$(mpirun --version)
    stand_in
    mkdir copy script
    cp links/mpirun copy
    printf '#!/bin/sh\nexec gpirun "$@"\n' >script/mpirun
    chmod +x script/mpirun
    PATH=$PWD/links:$PWD/copy:$PWD/script:$PATH
    [[ $(timeout -k 2 60 mpirun --version) == "$real" ]]
    [[ $(timeout -k 2 60 gpirun --version) == "gpirun "*$'\n'"$real" ]]
    run -127 timeout -k 2 60 env PATH="$PWD/links:$PWD/copy" mpirun -np 1 show
    [[ $output == *"no mpirun on PATH, other than gpirun itself"* ]]
}

@test "a program known to need GPUs is fitted" {
    stand_in
    launch mpiexec -H n1:2,n2:2 -n 2 all_reduce_perf -g 1
    ran "#  Rank 0 on n1 device 0" "#  Rank 1 on n2 device 0" "# All-reduce over 2 ranks: OK"
    said "note[rewritten]"
}

@test "any other program runs as typed, with a warning, whatever [defaults] prefers" {
    stand_in
    ini '[defaults]' 'fit = strict' 'gpu-bind = rank' '[env]' 'A = 1'
    launch mpirun -H n1:2,n2:2 --bind-to none -np 2 show A CUDA_VISIBLE_DEVICES
    ran "0 n1 1 -" "1 n1 1 -"
    warned does-not-fit
}

@test "a flag, the INI or an NCCL setting makes the need known" {
    stand_in
    job=(-H head:2 --bind-to none -np 2 show)
    launch mpirun --gpus-per-rank 1 "${job[@]}"
    refused too-few-gpus
    launch mpirun -x NCCL_DEBUG=INFO "${job[@]}"
    refused too-few-gpus
    ini '[program show]' 'gpus-per-rank = 1'
    launch mpirun "${job[@]}"
    refused too-few-gpus
    ini '[program show]' 'gpus-per-rank = 0'
    launch mpirun "${job[@]}"
    silent
}

@test "a line that only mpirun accepts is handed on, unless the need is known" {
    stand_in
    echo 'head stray' >hosts
    launch mpirun --hostfile hosts -np 1 show
    ran "0 head"
    warned bad-hosts "hosts:1: "
    launch mpirun --gpus-per-rank 1 --hostfile hosts -np 1 show
    refused bad-hosts
}

@test "another MPI's mpirun is named, and gets its line untouched" {
    mkdir other
    printf '#!/bin/sh\n[ "$1" = --version ] && echo "HYDRA build details:" || echo "$*"\n' >other/mpirun
    chmod +x other/mpirun
    PATH=$PWD/other:$PATH
    stand_in
    launch mpirun -f hosts -ppn 2 show
    ran "-f hosts -ppn 2 show"
    warned other-mpi HYDRA
}

@test "ranks get the PATH that mpirun would give them, the implied --prefix included" {
    host_env n1 "PATH=$BUILD_DIR/tests/bin:/usr/bin:$MPI_PREFIX/bin"
    for real in mpirun "$MPI_PREFIX/bin/mpirun"; do
        launch "$real" -H head,n1 show PATH LD_LIBRARY_PATH
        expected=$output
        launch gpirun --mpirun "$real" -H head:2,n1:2 -np 2 show PATH LD_LIBRARY_PATH
        [[ $status == 0 && $output == "$expected" ]]
    done
}
