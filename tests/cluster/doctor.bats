#!/usr/bin/env bats
# --doctor, with each rung broken for real. The driver and NCCL are simulated.
load helpers
load ../doctor/helpers

SAVE='as a profile? [y/N]'
AGAIN='Check again? [Y/n]'

fits_80_columns() {
    ! grep -E '^.{81}' <<<"$output"
}

# failed RUNG CODE [TEXT...]: and no later rung was tried.
failed() {
    [[ $status == 125 ]] && shows "$1 FAILED" "error[$2]" "${@:3}" &&
        ! grep -E "^$((${1%% *} + 1)) " <<<"$output"
}

# filter HOST RULE...: the rules of HOST's input chain.
filter() {
    local host=$1 rule
    shift
    on "$host" nft 'add table inet t; add chain inet t in { type filter hook input priority 0; }'
    for rule; do on "$host" nft "add rule inet t in $rule"; done
    undo on "$host" nft flush ruleset
}

own_ssh_folder() {
    cp -a ~/.ssh ~/ssh.kept
    undo sh -c 'rm -r ~/.ssh && mv ~/ssh.kept ~/.ssh'
}

@test "two fresh hosts: from no key and no known host to a saved profile that launches" {
    with_nccl n1 n2
    gpus n1=2 n2=2
    own_ssh_folder
    rm ~/.ssh/{id_*,known_hosts}
    # The hosts take the password "open sesame", and ssh-copy-id writes where their sshd reads.
    cp /etc/passwd ~/passwd
    undo cp ~/passwd /etc/passwd
    sed "s|:x:|:$(perl -e 'print crypt "open sesame", q($5$salt)'):|" ~/passwd >/etc/passwd
    ln -s /run/host/authorized_keys ~/.ssh/authorized_keys
    fingerprint=$(ssh-keygen -lf /etc/ssh/host_key.pub | cut -d' ' -f2)

    talk Hosts: 'n1;x' Hosts: 'n1 n2' 'ask about it?' y "$fingerprint." yes 'continue connecting' yes \
        'Run it?' y 'Run ssh-copy-id for n1,n2?' y "n1's password:" 'open sesame' \
        "n2's password:" 'open sesame' "$SAVE" y 'Name of' 'a b' 'Name of' '' -- gpirun --doctor
    [[ $status == 0 ]]
    shows 'error[bad-hosts]' "n1,n2 ssh-ed25519 $fingerprint" 'error[ssh-login]' '1 ssh ok' \
        '2 Open MPI ok' '3 checks ok 4 GPUs on 2 hosts' '4 network ok' 'n1 eth0 10.77.0.1 n2' \
        'n2 eth0 10.77.0.2 n1' '5 NCCL ok every sum over 4 GPUs is right, with NCCL 2.27.3' 'GB/s NET/Socket' 'GB/s P2P' \
        'gpirun --profile cluster -np auto ./your-program'
    launch gpirun --ssh-persist 0 --profile cluster -np auto show
    ran "0 n1" "1 n1" "2 n2" "3 n2"
}

@test "without a terminal it asks nothing, and --json tells every rung" {
    with_nccl head n1 n2
    gpus n1=2
    rename_interface n2 enp5s0
    look gpirun --doctor --json -H head,n1,n2
    [[ $status == 0 && ! -e ~/.config ]]
    answers '.doctor | .verified, ([.rungs[].status] | unique[])' 'true passed'
    answers '[.doctor.rungs[3].measured[] | select(.latency_us > 0 and .bytes_per_second > 0) |
        "\(.from):\(.interface)>\(.to)"] | sort[]' \
        'head:eth0>n1 head:eth0>n2 n1:eth0>head n1:eth0>n2 n2:enp5s0>head n2:enp5s0>n1'
    answers '.doctor.rungs[4].measured[] | [.hosts[], .gpus, .transports[]] | join(",")' \
        'head,1 n1,2,P2P n2,1 head,n1,n2,4,NET/Socket'
    answers '.doctor.command[]' 'gpirun -H head,n1,n2 -np auto ./your-program'
    nothing_left
}

@test "ssh: an unknown name, a new key and a refused login are each named, and nothing changes" {
    own_ssh_folder
    sed -i 's/^\*/n1/' ~/.ssh/known_hosts
    echo 'StrictHostKeyChecking accept-new' >>~/.ssh/config
    : >"$CLUSTER/hosts/n1/authorized_keys"
    before=$(cat ~/.ssh/*)
    CONVERSE_RAW=raw talk 'ask about it?' '' 'Run ssh-copy-id' n "$AGAIN" ^D -- \
        gpirun --doctor -H n1,n2,nosuch
    failed '1 ssh' host-unresolved 'error[host-key]' 'n2 ssh-ed25519 SHA256:' 'try: ssh-copy-id n1'
    fits_80_columns
    [[ $(cat ~/.ssh/*) == "$before" ]]
    grep -qF $'\e[1;31mFAILED' raw
    grep -qF 'logging in to n1,n2,nosuch' raw

    look gpirun --doctor --json -H n2
    [[ $status == 125 ]]
    answers '.doctor.verified, .doctor.rungs[].status, .diagnostics[].code' \
        'false failed not-run not-run not-run not-run host-key'
}

@test "ssh: a changed key is never offered, and NO_COLOR holds" {
    own_ssh_folder
    echo "n1 $(cat ~/.ssh/id_ed25519.pub)" >~/.ssh/known_hosts
    NO_COLOR=1 CONVERSE_RAW=raw talk "$AGAIN" n -- gpirun --doctor -H n1
    failed '1 ssh' host-key 'key has changed' 'ssh-keygen -R'
    run ! grep -E $'\e''\[[0-9;]*m' raw
}

@test "ssh: a kept connection does not hide a login that no longer works" {
    printf 'ControlMaster auto\nControlPath ~/work/%%h\nControlPersist 60\n' >>~/.ssh/config
    ssh n1 true 3>&-
    undo ssh -O exit n1
    : >"$CLUSTER/hosts/n1/authorized_keys"
    ssh n1 true
    look gpirun --doctor -H n1
    failed '1 ssh' ssh-login
    look gpirun --doctor -H n1 --mca plm_rsh_args -4
    failed '1 ssh' ssh-login
}

@test "Open MPI: a host without the daemon, or with another version" {
    needs_own_prefix
    mkdir bin
    printf '#!/bin/sh\necho "mpirun (Open MPI) 3.1.6"\n' | tee bin/{mpirun,orted,prted} >/dev/null
    chmod +x bin/*
    if ((MPI_MAJOR < 5)); then
        host_env n2 PATH="$PWD/bin:$PATH"
    else
        on n2 mount -n --bind "$PWD/bin" "$MPI_PREFIX/bin"
        undo on n2 umount -n "$MPI_PREFIX/bin"
    fi
    look gpirun --doctor -H n1,n2
    failed '2 Open MPI' mpi-version 'n2: ' 'is from 3.1.6'

    rm bin/*
    ((MPI_MAJOR >= 5)) || host_env n2 PATH="$PWD/bin"
    look gpirun --doctor -H n1,n2
    failed '2 Open MPI' mpi-missing 'n2: a non-interactive shell finds no'
}

@test "Open MPI: a firewall on the head keeps a daemon from connecting back" {
    filter head 'ip saddr 10.77.0.2 tcp flags == syn drop'
    look gpirun --doctor -H n1,n2
    failed '2 Open MPI' no-connect-back 'seen: n2: a call to port' '10.77.0.254 gets no answer'
    [[ $output != *'seen: n1'* ]]
}

@test "checks: a launch's own findings stop the climb, as does a host without GPUs" {
    with_nccl n1 n2
    sim n2 nccl.version 22105
    gpus n3=0
    look gpirun --doctor -H n1,n2,n3
    failed '3 checks' nccl-version 'is 2.21.5' 'error[no-gpus]' 'n3: CUDA shows no device'
}

@test "network: a firewall between hosts is named as one, in the direction that it blocks" {
    with_nccl n1 n2
    filter n2 'ip saddr 10.77.0.1 tcp dport != 22 tcp flags == syn reject'
    talk "$AGAIN" n -- gpirun --doctor -H n1,n2
    failed '4 network' port-blocked 'a firewall blocks' 'ufw allow from 10.77.0.1' \
        'n1: calls to n2 at 10.77.0.2 (eth0) are rejected, though its ssh port answers'
    [[ $output != *'seen: n2'* ]]
    fits_80_columns
}

@test "network: dropped ports are a firewall too, and lost large packets point at the MTU" {
    filter n2 'ip saddr 10.77.0.1 tcp dport != 22 tcp flags == syn drop'
    filter n1 'ip saddr 10.77.0.2 meta length > 1000 drop'
    look gpirun --doctor -H n1,n2
    failed '4 network' port-blocked 'n1: calls to n2 at 10.77.0.2 (eth0) are dropped' \
        'error[link-stalls]' 'n2: calls to n1'
}

@test "network: a slow link is measured, and listed first" {
    on n3 tc qdisc add dev eth0 root tbf rate 8mbit burst 16k latency 20ms || skip "no tbf here"
    undo on n3 tc qdisc del dev eth0 root
    with_nccl n1 n2 n3
    sim n1 nccl.fault 5 # ends the climb without a sum over that link
    look gpirun --doctor -H n1,n2,n3
    shows '4 network ok'
    [[ $(grep -m1 Gbit/s <<<"$output") == *' n3 '* ]]
    [[ $(grep -cE '^ +n3 .* 0\.0[01] Gbit/s' <<<"$output") == 2 ]]
}

@test "network: an interface name that one host lacks" {
    rename_interface n2 enp5s0
    look gpirun --doctor -H n1,n2 -x NCCL_SOCKET_IFNAME=eth0
    failed '4 network' interface-missing 'n2: ' enp5s0
}

@test "NCCL: without it the rung is not run, which is not a pass" {
    needs_no_system_nccl
    look gpirun --doctor
    [[ $status == 77 && $output != *$'\e'* ]]
    shows '1 ssh - no other host' '5 NCCL not run' 'warning[nccl-missing]'
    look gpirun --doctor --json --allow nccl-missing
    [[ $status == 0 ]]
    answers '.doctor | .verified, .rungs[4].status' 'false not-run'
}

@test "NCCL: the one of a Python environment is used, be it named or first on PATH" {
    mkdir -p venv/bin venv/lib/python3.11/site-packages/nvidia/nccl/lib
    ln -s /bin/true venv/bin/python
    cp "$STAND_IN" venv/lib/python3.11/site-packages/nvidia/nccl/lib
    look gpirun --doctor venv/bin/python
    [[ $status == 0 ]]
    shows '5 NCCL ok' "from $PWD/venv/lib" 'gpirun -np auto venv/bin/python'

    needs_no_system_nccl
    ln -s python venv/bin/python3
    look env PATH="$PWD/venv/bin:$PATH" gpirun --doctor
    shows '5 NCCL ok' "from $PWD/venv/lib"
}

@test "NCCL: wrong sums, a failed start and a full GPU are each told" {
    with_nccl head
    gpus head=2
    sim head nccl.fault 4
    look gpirun --doctor
    failed '5 NCCL' all-reduce-wrong '1 of 524288 sums are wrong'
    sim head nccl.fault 5
    look gpirun --doctor
    failed '5 NCCL' self-test-failed 'ncclCommInitRank: unhandled system error' '| Error while creating'
    sim head nccl.fault 0
    sim head gpu1.full 1
    look gpirun --doctor
    failed '5 NCCL' self-test-failed 'cuMemAlloc_v2: CUDA_ERROR_OUT_OF_MEMORY'
    [[ $output != *ncclAllReduce* ]]
    eventually nothing_runs
}

@test "NCCL: a hang that turning off peer-to-peer cures points at ACS, and the cure is kept" {
    with_nccl head
    gpus head=2
    sim head nccl.fault 1
    talk 'Go on with NCCL_P2P_DISABLE=1' y "$SAVE" y 'Name of' '' -- \
        gpirun --doctor --probe-timeout 12 -H head
    [[ $status == 0 ]]
    shows 'error[p2p-hang]' 'ACS or the IOMMU' 'head: stuck in ncclAllReduce' 'GB/s SHM'
    fits_80_columns
    grep -x 'env.NCCL_P2P_DISABLE = 1' ~/.config/gpirun/gpirun.ini
}

@test "NCCL: a hang that it does not cure is not blamed on ACS" {
    with_nccl head
    gpus head=2
    sim head nccl.fault 2
    look gpirun --doctor --probe-timeout 8
    failed '5 NCCL' all-reduce-hung 'within a host'
    [[ $output != *ACS* ]]
}

@test "NCCL: a hang across hosts ends at the deadline, and leaves nothing running" {
    with_nccl head n1
    sim n1 nccl.fault 3
    look gpirun --doctor --probe-timeout 12 -H head,n1
    failed '5 NCCL' all-reduce-hung 'across hosts; within each host it works' 'stuck in ncclAllReduce'
    eventually nothing_runs
}

@test "saving overwrites nothing without a yes, and keeps the rest of the INI file" {
    with_nccl head
    ini '[profile cluster]' 'fit = strict' '' '# mine' '[defaults]' 'gpus = idle'
    cd ~/.config/gpirun
    echo old >cluster.hosts
    before=$(cat ./*)
    talk "$SAVE" y 'Name of' '' Overwrite y Replace '' -- gpirun --doctor -H head -x A='b #c'
    [[ $status == 0 && $(cat ./*) == "$before" ]]
    shows "gpirun -H head -x 'A=b #c' -np auto ./your-program"

    talk "$SAVE" y 'Name of' '' Overwrite y Replace y -- gpirun --doctor -H head -x A='b #c' --tag-output
    shows 'gpirun --profile cluster --tag-output -np auto ./your-program'
    [[ $(<cluster.hosts) == 'head slots=1' ]]
    [[ $(grep . gpirun.ini | paste -sd'|') == '# mine|[defaults]|gpus = idle|[profile cluster]|hostfile = cluster.hosts|env.A = "b #c"' ]]
}
