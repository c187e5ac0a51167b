#!/usr/bin/env bats
# Shared ssh connections, and faults in the middle of a launch.
# shellcheck disable=SC2016 # inner shells expand these
load helpers

logins_to() {
    grep -c 'Accepted publickey' "$CLUSTER/hosts/$1/sshd.log" || true
}

# logins_for COUNT COMMAND...: COMMAND works, and opens COUNT new connections to n1.
logins_for() {
    local before
    before=$(logins_to n1)
    launch "${@:2}"
    [[ $status == 0 && $(($(logins_to n1) - before)) == "$1" ]]
}

@test "the survey, the job and the next launch share one connection, in a private folder" {
    close_connections
    logins_for 1 gpirun -H n1 show
    logins_for 0 gpirun -H n1 show
    [[ $(stat -c %a /tmp/gpirun-ssh-1000-0) == 700 ]]
    logins_for 2 gpirun --ssh-persist 0 -H n1 show
}

@test "the user's ssh arguments are kept, and get connections of their own" {
    close_connections
    port=(-H n1 sh -c 'echo "${SSH_CONNECTION##* }"')
    variable=$([[ $MPI_MAJOR == 4 ]] && echo OMPI_MCA_plm_rsh_args || echo PRTE_MCA_plm_ssh_args)
    logins_for 1 gpirun --mca plm_rsh_args "-p 2222" "${port[@]}"
    ran 2222
    logins_for 0 env "$variable=-p 2222" gpirun "${port[@]}"
    ran 2222
    logins_for 0 gpirun --mca plm_rsh_agent "ssh -p 2222" "${port[@]}"
    ran 2222
    logins_for 1 gpirun "${port[@]}"
    ran 22
    # A kept connection must not stand in for a login that these arguments cannot make.
    launch gpirun --mca plm_rsh_args -oPubkeyAuthentication=no "${port[@]}"
    refused ssh-login
}

@test "arguments that decide on sharing, and another agent, are left alone" {
    close_connections
    logins_for 2 gpirun --mca plm_rsh_args -oControlPath=none -H n1 show
    printf '#!/bin/sh\n[ "$1" = n1 ] && exec ssh "$@"\n' >agent
    chmod +x agent
    logins_for 2 gpirun --mca plm_rsh_agent "$PWD/agent" -H n1 show
}

@test "the user's own sharing is kept" {
    close_connections
    printf 'ControlMaster auto\nControlPath %s/%%h\nControlPersist 5\n' "$PWD" >>~/.ssh/config
    undo ssh -O exit n1
    logins_for 1 gpirun -H n1 show
    [[ -S n1 && ! -e /tmp/gpirun-ssh-1000-0 ]]
}

@test "connections close when their time is up" {
    close_connections
    launch gpirun --ssh-persist 1 -H n1,n2 show
    silent
    eventually nothing_runs
}

@test "a folder that others can write to is not used" {
    close_connections
    rm -rf /tmp/gpirun-ssh-*
    mkdir -m 777 /tmp/gpirun-ssh-1000-0
    undo rmdir /tmp/gpirun-ssh-1000-0
    launch gpirun -H n1 show
    [[ $status == 0 && -z $(ls /tmp/gpirun-ssh-1000-0) ]]
    close_connections
    rm -r /tmp/gpirun-ssh-1000-1
}

@test "a pipeline ends when the job does, though connections stay" {
    close_connections
    launch timeout 30 sh -c 'gpirun -H n1,n2 show 2>&1 | grep "^[01] "'
    ran "0 n1" "1 n2"
    pgrep -x ssh
}

# As after a reboot: the host has forgotten the connection, and the head has not been told.
@test "a kept connection to a rebooted host" {
    launch gpirun -H n1,n2 show
    on n2 nft 'add table inet t; add chain inet t out { type filter hook output priority 0; policy drop; }'
    undo on n2 nft flush ruleset
    pids_on n2 'sshd.*' | grep -vxf "$CLUSTER/hosts/n2/sshd.pid" | xargs kill -KILL || true
    on n2 nft flush ruleset
    launch gpirun -H n1,n2 show
    ran "0 n1" "1 n2"
    silent
}

# A survey of n1 and n2 in the background, which waits for n2.
start_held_survey() {
    sim n2 cuda.fault 1
    timeout -k 1 60 gpirun --probe-timeout 8 -H n1,n2 show >out 2>err 3>&- &
    gpirun_pid=$!
    eventually has_joined n1 n2
}

pids_on() {
    pgrep -r R,S,D --ns "$(<"$CLUSTER/hosts/$1/pid")" --nslist net -x "$2" 2>/dev/null
}

finish_survey() {
    status=0
    wait "$gpirun_pid" || status=$?
    output=$(<out) stderr=$(<err)
    echo "$stderr"
}

@test "a host that is partitioned mid-survey" {
    start_held_survey
    firewall n2 drop
    finish_survey
    refused host-unreachable "seen: n2: "
    # The daemon there is Open MPI's, and leaves when it next hears from the head.
    eventually eval '! pids_on n2 gpirun-probe'
    on n2 nft flush ruleset
    nothing_left
}

@test "a host that dies mid-survey" {
    start_held_survey
    firewall n2 "meta l4proto tcp reject with tcp reset"
    pids_on n2 'orted|prted|gpirun-probe' | xargs kill -KILL || true # its sensors die with a probe
    finish_survey
    refused host-unreachable "seen: n2: "
    on n2 nft flush ruleset
    on n2 find /tmp -maxdepth 1 \( -name 'ompi.*' -o -name 'prte*' \) -exec rm -r {} +
    nothing_left
}

@test "signals while connecting, while finding the host at fault, and while copying" {
    firewall n2 "tcp dport 22 drop"
    fake_folder n3 "$BUILD_DIR/libexec/gpirun"
    mkdir bin
    printf '#!/bin/sh\nwhile echo >&2; do sleep 0.2; done\n' >bin/mktemp
    chmod +x bin/mktemp
    host_env n3 PATH="$PWD/bin:$PATH"
    undo on head rm -rf /var/tmp/gpirun-tester
    undo on n3 rm -rf /var/tmp/gpirun-tester
    for stage in 'n2 ^/usr/bin/ssh.*n2' 'n2 ^ssh.*BatchMode.*n2' 'n3 bin/mktemp'; do
        for signal in INT TERM KILL; do
            env --default-signal=INT gpirun --probe-timeout 8 -H "${stage%% *}" touch started 3>&- &
            eventually pgrep -f "${stage#* }"
            kill -$signal $!
            status=0
            wait $! || status=$?
            [[ $status == $((128 + $(kill -l $signal))) && ! -e started ]]
            eventually nothing_runs
            eventually eval '! pgrep -x mktemp'
        done
    done
}

@test "a probe that crashes" {
    start_held_survey
    kill -ABRT "$(pids_on n2 gpirun-probe | head -n 1)"
    finish_survey
    refused probe-failed "seen: n2: the probe ended early"
    nothing_left
}

@test "a probe that answers garbage" {
    cat >garbling-mpirun <<'EOF'
#!/bin/sh
mpirun "$@" | sed -u 's/ Host\tn2\t/ Host\t\x1b[2J%zz\t/'
EOF
    chmod +x garbling-mpirun
    launch gpirun --mpirun ./garbling-mpirun -H n1,n2 show
    refused probe-failed "seen: n2: the probe's answer is damaged"
}

@test "login scripts that print banners" {
    printf '%s\n' 'printf "Welcome\0\033[1m end 1"' 'echo "done 0" >&2' >>"$CLUSTER/hosts/n2/env"
    launch gpirun --dry-run --json -H n1,n2 show
    planned '[.hosts[].gpus | length]' '[1,1]'
    silent
}

@test "a read-only home, and a full or read-only /tmp" {
    close_connections
    on head mount -n --bind -o ro "$HOME" "$HOME"
    undo on head umount -n -l "$HOME"
    launch gpirun -H head,n1 show
    ran "0 head" "1 n1"
    close_connections
    rm -rf /tmp/gpirun-ssh-*
    for spoil in 'mount -n -o remount,bind,ro /tmp' 'mount -n -o remount,nr_inodes=$(df --output=iused /tmp | tail -1 | tr -d " ") /tmp'; do
        spoiled=(unshare --mount sh -c "$spoil"' && exec "$@"' sh)
        launch "${spoiled[@]}" env TMPDIR=/var/tmp gpirun -H head,n1 show
        on head mount -n -o remount,nr_inodes=1000000 /tmp
        ran "0 head" "1 n1"
        # mpirun itself needs a temporary folder.
        launch "${spoiled[@]}" gpirun -H head,n1 show
        on head mount -n -o remount,nr_inodes=1000000 /tmp
        refused probe-failed /tmp
    done
}

@test "twenty launches at once make no noise, and ending one harms no other" {
    for i in {1..20}; do
        gpirun -H n1 sh -c "touch up$i; until [ -e go ]; do sleep 0.2; done" >"log$i" 2>&1 3>&- &
        pids[i]=$!
    done
    for i in {1..20}; do until [[ -e up$i ]]; do kill -0 "${pids[i]}" && sleep 0.2; done; done
    kill -TERM "${pids[1]}"
    launch gpirun -H n1:2 -np 2 show
    refused too-few-gpus
    touch go
    for i in {2..20}; do
        wait "${pids[i]}"
        run ! grep -Ev "$MPIRUN_NOISE" "log$i"
    done
}
