# eventually COMMAND...: tries until COMMAND succeeds, for 30 s or more.
eventually() {
    local tries=600
    until "$@"; do
        ((--tries)) || return
        sleep 0.05
    done
}
