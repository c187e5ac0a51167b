# For doctor.bats and inventory.bats: hosts whose only NCCL is the simulated one.
STAND_IN=$BUILD_DIR/tests/doctor/libnccl.so.2

# The cluster's /etc is its own, so this leaves out any real NCCL in /usr/local or /opt.
setup_file() {
    ln -sf "$STAND_IN" /run/host/lib
    echo /run/host/lib >/etc/ld.so.conf
    ldconfig -X 2>/dev/null || true # it cannot write its auxiliary cache
}

# with_nccl HOST...
with_nccl() {
    local host
    for host; do ln -sf "$STAND_IN" "$CLUSTER/hosts/$host/lib"; done
}

needs_no_system_nccl() {
    ! compgen -G '/usr/lib/*/libnccl.so.2' >/dev/null || skip "a real NCCL is in /usr/lib"
}

# shows TEXT...: stdout holds each TEXT, however it was wrapped or aligned.
shows() {
    local text flat
    flat=$(tr -s ' \n' ' ' <<<"$output")
    for text; do [[ $flat == *"$text"* ]] || { echo "missing: $text" && return 1; }; done
}

# look COMMAND...: as launch, with the lines left in order.
look() {
    run --separate-stderr timeout -k 2 120 "$@" </dev/null
    printf '$ %s\n[status %s]\n%s\n[stderr]\n%s\n' "$*" "$status" "$output" "$stderr"
}

# talk [PROMPT ANSWER]... -- COMMAND...
talk() {
    look env TERM=xterm "$SOURCE_DIR/tests/doctor/converse" "$@"
}

# answers JQ_FILTER EXPECTED
answers() {
    [[ $(jq -cr "$1" <<<"$output" | paste -sd' ') == "$2" ]]
}

# rename_interface HOST NAME
rename_interface() {
    on "$1" ip -batch - <<<$'link set eth0 down\n'"link set eth0 name $2"$'\n'"link set $2 up"
    undo on "$1" sh -c "ip link set $2 down && ip link set $2 name eth0 && ip link set eth0 up"
}
