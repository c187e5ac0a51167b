#!/usr/bin/env bats
# When the probes cannot start, the host and the cause are named. Hosts without gpirun get a copy.
load helpers

setup_file() {
    cp ~/.ssh/known_hosts ~/.ssh/all_hosts
}

fresh_logins() {
    close_connections
    cp ~/.ssh/all_hosts ~/.ssh/known_hosts
}

@test "a name that does not resolve" {
    launch gpirun -H n1,no-such-host show
    refused host-unresolved "seen: no-such-host: "
}

@test "a host that runs no sshd" {
    fresh_logins
    firewall n2 "tcp dport 22 reject with tcp reset"
    launch gpirun -H n1,n2 show
    refused host-unreachable "n2: Connection refused"
}

@test "an unknown host key is never accepted, and no prompt hangs a terminal" {
    fresh_logins
    undo fresh_logins
    sed -i 's/^\*/n1/' ~/.ssh/known_hosts
    launch script -qec "gpirun --color never -H n1,n2 show" /dev/null </dev/null
    [[ $status == 125 && $output == *"error[host-key]"* && $output == *"seen: n2: "* ]]
    run ! grep -q n2 ~/.ssh/known_hosts
}

@test "a login that needs a password" {
    fresh_logins
    : >"$CLUSTER/hosts/n2/authorized_keys"
    launch gpirun -H n1,n2 show
    refused ssh-login "n2: Permission denied" ssh-copy-id
}

# replace_file HOST FILE TEXT: on HOST alone.
replace_file() {
    printf '#!/bin/sh\n%s\n' "$3" >"${2##*/}"
    chmod +x "${2##*/}"
    on "$1" mount -n --bind "$PWD/${2##*/}" "$(readlink -f "$2")"
    undo on "$1" umount -n "$(readlink -f "$2")"
}

daemon() {
    if [[ $MPI_MAJOR == 4 ]]; then command -v orted; else command -v prted; fi
}

@test "Open MPI is missing on a host" {
    needs_own_prefix
    if [[ $MPI_PREFIX == /usr ]]; then
        mkdir bin
        ln -s /usr/bin/{uname,cat,readlink,head} bin
        host_env n2 PATH="$PWD/bin"
    else
        fake_folder n2 "$MPI_PREFIX/bin"
    fi
    launch gpirun -H n1,n2 show
    refused mpi-missing "seen: n2: "
}

@test "Open MPI is of another version on a host" {
    replace_file n2 "$(daemon)" 'echo "Error: unknown option" >&2; exit 1'
    replace_file n2 "$(command -v mpirun)" 'echo "mpirun (Open MPI) 3.1.6"'
    launch gpirun -H n1,n2 show
    refused mpi-version "seen: n2: " "is from 3.1.6"
}

forget_copies() {
    for host in head n1 n2 n3; do on $host rm -rf /var/tmp/gpirun-tester; done
}

@test "a host without gpirun, or with another build, gets a private copy, once" {
    undo forget_copies
    fake_folder n2 "$BUILD_DIR/libexec/gpirun"
    launch gpirun -H head,n1,n2 show
    ran "0 head" "1 n1" "2 n2"
    said "note[tools-copied]" "/var/tmp/gpirun-tester/$(<"$BUILD_DIR/libexec/gpirun/id")"
    [[ $(on n2 find /var/tmp/gpirun-tester -perm /077) == "" ]]
    fake_file n2 "$BUILD_DIR/libexec/gpirun/id" 0123456789abcdef
    launch gpirun -H head,n1,n2 show
    ran "0 head" "1 n1" "2 n2"
    silent
    launch gpirun -H n2,n3 show
    ran "0 n2" "1 n3"
}

@test "a copy is refused where it cannot be private, cannot run, or lacks a library" {
    undo forget_copies
    fake_folder n2 "$BUILD_DIR/libexec/gpirun"
    on n2 ln -s /tmp /var/tmp/gpirun-tester
    launch gpirun -H n2 show
    refused tools-unusable "is a link"
    forget_copies
    mkdir bin
    printf '#!/bin/sh\necho riscv64\n' >bin/uname
    chmod +x bin/uname
    host_env n2 PATH="$PWD/bin:$PATH"
    launch gpirun -H n2 show
    refused tools-unusable "its CPU is riscv64"
    mkdir lib
    : >lib/libpmix.so.2
    launch gpirun -x LD_LIBRARY_PATH="$PWD/lib" -H n1 show
    refused tools-unusable "seen: n1: " libpmix.so.2
}
