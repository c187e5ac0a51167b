# For every bats file here. Each test starts with the head and n1..n3 healthy, with one GPU each.
bats_require_minimum_version 1.5.0
# shellcheck source=tests/cluster/hosts.bash
source "$BATS_TEST_DIRNAME/hosts.bash"
load ../eventually

# A quick key exchange, since handshakes are most of a suite's time.
QUICK_SSH='KexAlgorithms curve25519-sha256'

# Open MPI's harmless races: with its own ssh child, and in sending stdin to a job that has ended.
MPIRUN_NOISE='setpgid.*failed in parent|PRTE ERROR: .* in file iof_hnp.c'

setup() {
    unset TMPDIR # bats keeps its own files out of /tmp
    local host
    for host in head n1 n2 n3; do reset_host_files "$host"; done
    rm -rf /etc/gpirun ~/.config ~/.openmpi ~/.prte ~/work
    echo "$QUICK_SSH" >~/.ssh/config
    mkdir ~/work
    cd ~/work || return
    UNDO=()
}

# undo COMMAND...: runs COMMAND when the test ends.
undo() {
    UNDO=("$(printf '%q ' "$@")" "${UNDO[@]}")
}

teardown() {
    local command
    for command in "${UNDO[@]}"; do eval "$command"; done
}

# fake_folder HOST FOLDER: hides FOLDER on HOST behind an empty one.
fake_folder() {
    mkdir -p "$CLUSTER/hosts/$1/fake$2"
    on "$1" mount -n --bind "/run/host/fake$2" "$2"
    undo rm -r "$CLUSTER/hosts/$1/fake$2"
    undo on "$1" umount -n -l "$2"
}

# fake_file HOST PATH TEXT: writes into a fake_folder.
fake_file() {
    mkdir -p "$CLUSTER/hosts/$1/fake${2%/*}"
    echo "$3" >"$CLUSTER/hosts/$1/fake$2"
}

# firewall HOST RULE: one nftables rule on the way in.
firewall() {
    on "$1" nft "add table inet t; add chain inet t in { type filter hook input priority 0; }; add rule inet t in $2"
    undo on "$1" nft flush ruleset
}

close_connections() {
    local socket
    for socket in /tmp/gpirun-ssh-*/*; do
        [[ ! -S $socket ]] || ssh -S "$socket" -O exit unused 2>/dev/null || true
    done
}

# launch COMMAND...: like bats's run, with stderr apart, stdout sorted, and a deadline.
launch() {
    # Open MPI 5 can hang by itself as a job ends, even with tests/programs/linger.c.
    for _ in 1 2 3; do
        run --separate-stderr timeout -k 2 40 "$@"
        [[ $MPI_MAJOR == 5 && ($status == 124 || $status == 137) ]] || break
    done
    output=$(sort -n <<<"$output")
    stderr=$(grep -Ev "$MPIRUN_NOISE" <<<"$stderr" || true)
    printf '$ %s\n[status %s]\n%s\n[stderr]\n%s\n' "$*" "$status" "$output" "$stderr"
}

# ran LINE...: the job succeeded and printed exactly these lines.
ran() {
    [[ $status == 0 && $output == "$(printf '%s\n' "$@" | sort -n)" ]]
}

# alike ARGUMENT...: mpirun and gpirun both succeed, and the ranks print the same.
alike() {
    launch mpirun "$@"
    [[ $status == 0 && -n $output ]]
    local expected=$output
    launch gpirun "$@"
    [[ $status == 0 && $output == "$expected" ]]
}

# needs_contexts: skips the rest of a test where mpirun crashes on any ':', as Debian 13's does.
needs_contexts() {
    timeout -k 2 40 mpirun -np 1 true : -np 1 true || skip "this mpirun cannot run several contexts"
}

# needs_own_prefix: Open MPI 5 starts its daemon by a full path, which a test hides with its folder.
needs_own_prefix() {
    [[ $MPI_MAJOR == 4 || $MPI_PREFIX != /usr ]] || skip "/usr/bin cannot be hidden"
}

silent() {
    [[ $status == 0 && -z $stderr ]]
}

# said TEXT...: stderr holds each TEXT.
said() {
    local text
    for text; do [[ $stderr == *"$text"* ]] || return; done
}

# refused CODE [TEXT...]
refused() {
    [[ $status == 125 && -z $output ]] && said "error[$1]" "${@:2}"
}

# warned CODE [TEXT...]: and went on.
warned() {
    [[ $status == 0 ]] && said "warning[$1]" "${@:2}"
}

# planned JQ_FILTER EXPECTED: after a launch with --dry-run --json.
planned() {
    [[ $status == 0 && $(jq -cr ".plan | $1" <<<"$output" | paste -sd' ') == "$2" ]]
}

# Runs the command that a refusal offered.
paste_suggestion() {
    launch bash -c "$(sed -n 's/^  try:  //p' <<<"$stderr")"
}

# has_joined HOST...: each one's probe is connected to its daemon, and listens for its neighbour.
has_joined() {
    local host
    for host; do [[ $(on "$host" ss -Hltp) == *gpirun-probe* ]] || return; done
}

nothing_runs() {
    ! pgrep -r R,S,D,T -l '^(gpirun.*|mpirun|orterun|prterun|orted|prted|ssh)$' 2>/dev/null
}

no_files_left() {
    local host
    for host in head n1 n2 n3; do
        ! on "$host" find /tmp /var/tmp /dev/shm -maxdepth 1 \
            \( -name 'gpirun-*' -o -name 'ompi.*' -o -name 'prte*' -o -name 'pmix*' \) | grep . || return
    done
}

# The cluster has a PID namespace of its own, so every process in it is this test's.
nothing_left() {
    eventually nothing_runs && eventually no_files_left
}

ini() {
    mkdir -p ~/.config/gpirun
    printf '%s\n' "$@" >~/.config/gpirun/gpirun.ini
}
