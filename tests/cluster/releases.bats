#!/usr/bin/env bats
# What changed from one 5.0 release to another. This suite also runs on an early one.
# shellcheck disable=SC2016 # the ranks' own shells expand these
load helpers

@test "a local host that is listed last gets the ranks that mpirun gives it" {
    gpus head=2 n1=2
    alike -H n1:2,head:2 -np 3 show
    silent
    launch gpirun --torch -H n1,head show MASTER_ADDR
    read -r _ host master <<<"$output"
    [[ $master == "$(address "$host")" ]]
    gpus head=1
    launch gpirun -H n1:2,head:2 -np 3 show
    [[ $status == 0 && $(grep -c head <<<"$output") == 1 ]]
}

@test "the release is known behind a wrapper too" {
    printf '#!/bin/sh\nexec mpirun "$@"\n' >wrapper
    chmod +x wrapper
    launch mpirun -H n1,head show
    read -r _ first <<<"$output"
    launch gpirun --mpirun ./wrapper --dry-run --json -H n1,head show
    planned '.hosts[] | select(.ranks == [0]) | .name' "$first"
}

@test "ranks that go round the hosts are rewritten to uneven counts that run" {
    gpus n1=1 n2=3
    launch gpirun -H n1:4,n2:4 -np 4 --map-by node --bind-to none show
    [[ $status == 0 && $(cut -d' ' -f1 <<<"$output" | paste -sd' ') == '0 1 2 3' ]]
    [[ $(grep -c n2 <<<"$output") == 3 ]]
}

@test "the plan numbers several contexts' ranks as mpirun does" {
    needs_contexts
    gpus n1=2 n2=2
    job=(--map-by ppr:1:node -H 'n1:2,n2:2' -np 2 show : -H 'n1:2,n2:2' -np 2 show)
    launch mpirun "${job[@]}"
    on_n1=$(sed -n 's/ n1$//p' <<<"$output" | paste -sd,)
    launch gpirun --dry-run --json "${job[@]}"
    planned '.hosts[0].ranks' "[$on_n1]"
}

@test "ssh arguments in Open MPI's own variables and files count wherever mpirun heeds them" {
    port=(-H n1 sh -c 'echo ${SSH_CONNECTION##* }')
    OMPI_MCA_plm_rsh_args='-p 2222' alike "${port[@]}"
    mkdir ~/.openmpi
    echo 'plm_rsh_args = -p 2222' >~/.openmpi/mca-params.conf
    alike "${port[@]}"
}

@test "quotes at the ends of arguments and values arrive" {
    ini '[host n1]' "env.SAID = 'say \"a\"'"
    launch gpirun -H n1 sh -c 'echo "$SAID|$1|$2|$3"' sh '"b"' % '%"%'
    ran 'say "a"|"b"|%|%"%'
}
