#!/usr/bin/env bats
# Hostfiles as people write them, and the hosts that they lead to.
# shellcheck disable=SC2016 # these must arrive unexpanded
load helpers

# handed_over LINE...: after a dry run, the hostfile that mpirun would get.
handed_over() {
    planned '.files[]' "$* "
}

clean() {
    launch gpirun --gpus-per-rank 0 --dry-run --json "$@" show
}

@test "a file that mpirun cannot read runs, and is left as it was" {
    gpus n1=2 n3=2
    printf '\xef\xbb\xbf# rack 1\r\nn1\tSlots = 2 // two\r\n\r\nn[2-3]:1\r\nn3:1 # more' >hosts
    cp hosts before
    launch gpirun --hostfile hosts show
    ran "0 n1" "1 n1" "2 n2" "3 n3" "4 n3"
    silent
    cmp hosts before
}

@test "a CPU job gets the clean file too, even from a pipe" {
    clean --machinefile <(printf 'n[08-10] MAX-SLOTS=2\r\nn1\r\nn2\r\nn1')
    handed_over "n08 slots=2 max_slots=2" "n09 slots=2 max_slots=2" "n10 slots=2 max_slots=2" "n1 slots=2" n2
}

@test "what is wrong or ambiguous is refused as file:line: cause" {
    while IFS='|' read -r line cause; do
        printf '%s\n' 'n1 slots=1' "$line" n3 >hosts
        launch gpirun --hostfile hosts show
        refused bad-hosts "hosts:2: " "$cause"
    done <<'END'
n2 4|what is '4'?
n2 gpus=2|unknown key 'gpus'
n1 slots=2|listed already
^n2|not a host name
first.last@n2|~/.ssh/config
n[1-999999999]|limit of 100000
END
    launch gpirun --hostfile /dev/zero show
    refused bad-hosts "limit of 16 MiB"
    launch gpirun --hostfile missing show
    refused bad-hosts "missing: No such file"
}

@test "a name never becomes an ssh option or shell code" {
    for name in '-oProxyCommand=touch${IFS}ran' '-Fconfig@n1' 'n1;touch${IFS}ran' '$(touch${IFS}ran)' 'n1 username=-v'; do
        echo "$name" >hosts
        launch gpirun --hostfile hosts show
        refused bad-hosts "hosts:1: "
        launch gpirun -H "$name" show
        refused bad-hosts
    done
    [[ ! -e ran ]]
}

@test "ssh users and ports survive a rewrite" {
    printf '%s\n' 'Host n1 n2' 'User nobody' >>~/.ssh/config
    printf '%s\n' 'tester@n1 slots=2 port=2222' 'n2 slots=2 username=tester' >hosts
    launch gpirun --hostfile hosts -np 2 sh -c 'echo "$OMPI_COMM_WORLD_RANK ${SSH_CONNECTION##* }"'
    ran "0 2222" "1 22"
    said "note[rewritten]"
    needs_contexts
    launch gpirun -H tester@n1:2 -np 1 show : -H tester@n2:2 -np 1 show
    ran "0 n1" "1 n2"
}

@test "a host named like a hostfile's key is not lost" {
    echo "$(address n1) cpu" >>"$CLUSTER/hosts/head/hosts"
    printf '%s\n' 'n2 slots=1' 'cpu slots=1' >hosts
    launch gpirun --hostfile hosts show
    ran "0 n2" "1 n1"
}

@test "-H outranks --hostfile, and the default hostfile is the last resort" {
    printf '%s\n' 'n1 slots=2' 'n2 slots=2' >hosts
    launch gpirun --default-hostfile hosts -np 2 show
    ran "0 n1" "1 n2"
    clean --hostfile missing -H n3
    planned '.command | join(" ")' "mpirun --hostfile missing -H n3 show"
    clean --default-hostfile hosts -H +n1
    planned '.command | join(" ")' "mpirun -H n2:2 show"
    export OMPI_MCA_orte_default_hostfile=$PWD/hosts PRTE_MCA_prte_default_hostfile=$PWD/hosts
    launch gpirun -np 2 show
    ran "0 n1" "1 n2"
    echo '# none yet' >hosts
    launch gpirun -np 1 show
    ran "0 head"
}

@test "two names for one machine share its GPUs" {
    launch gpirun -H "n1,$(address n1),n2" -np 2 show
    ran "0 n1" "1 n2"
    said "note[same-machine]"
    launch gpirun -H "localhost,head,$(address head)" -np 2 show
    refused too-few-gpus "num_gpus (1)"
}

@test "machines that share a host name and a boot id, but not their GPUs, stay two" {
    on n2 hostname n1
    undo on n2 hostname n2
    launch gpirun --dry-run --json -H n1,n2 -np 2 --allow duplicate-host show
    planned '.hosts[].name' "n1 n2"
}
