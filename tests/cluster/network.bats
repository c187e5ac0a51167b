#!/usr/bin/env bats
# Choosing interfaces, and the NCCL environment of each host.
load helpers

CHOICES=(NCCL_SOCKET_IFNAME GLOO_SOCKET_IFNAME OMPI_MCA_btl_tcp_if_include)

# add_bridge HOST NAME ADDRESS: a running bridge that leads nowhere, as Docker leaves them.
add_bridge() {
    on "$1" ip -batch - <<EOF
link add $2 up type bridge
link add veth-in up type veth peer name veth-out
link set veth-out master $2 up
addr add $3/16 dev $2
EOF
    undo on "$1" ip link del veth-in
    undo on "$1" ip link del "$2"
}

rename_eth0() {
    on "$1" ip -batch - <<<"link set $2 down"$'\n'"link set $2 name $3"$'\n'"link set $3 up"
}

@test "where the defaults are right, nothing is set" {
    launch gpirun -H head,n1,n2 show "${CHOICES[@]}"
    ran "0 head - - -" "1 n1 - - -" "2 n2 - - -"
    silent
}

@test "a bridge with one address on all hosts is passed over, and names may differ" {
    add_bridge n1 br-1a2b 172.18.0.1
    add_bridge n2 br-3c4d 172.18.0.1
    rename_eth0 n2 eth0 enp4s0
    undo rename_eth0 n2 enp4s0 eth0
    launch gpirun -H n1,n2 show "${CHOICES[@]}"
    ran "0 n1 =eth0 eth0 eth0" "1 n2 =enp4s0 enp4s0 enp4s0"
    said "note[interface-chosen]" "n2: enp4s0"
    launch gpirun -H n1,n2 all_reduce_perf
    [[ $status == 0 && $output == *"over 2 ranks: OK"* ]]
    launch gpirun --dry-run -H n1,n2 show
    grep -E '^n2 +NCCL_SOCKET_IFNAME==enp4s0 +NCCL would' <<<"$output"
}

@test "Open MPI's own interface settings are never contradicted" {
    add_bridge n1 br-1a2b 172.18.0.1
    launch gpirun --mca btl_tcp_if_exclude lo,br-1a2b -H n1,n2 show OMPI_MCA_btl_tcp_if_include
    ran "0 n1 -" "1 n2 -"
    launch gpirun -H n1 show "${CHOICES[@]}"
    ran "0 n1 - - -"
}

@test "a named interface that a host lacks is refused, with what it has" {
    rename_eth0 n2 eth0 enp4s0
    undo rename_eth0 n2 enp4s0 eth0
    launch gpirun -x NCCL_SOCKET_IFNAME=eth0 -H n1,n2 show
    refused interface-missing "n2: 'eth0' matches none of: lo, enp4s0"
    launch gpirun -x NCCL_SOCKET_IFNAME=eth,enp -H n1,n2 show NCCL_SOCKET_IFNAME
    ran "0 n1 eth,enp" "1 n2 eth,enp"
    silent
}

@test "an nccl.conf that lets NCCL take loopback is refused, and never overridden" {
    echo 'NCCL_SOCKET_IFNAME=^docker0' >"$CLUSTER/hosts/n2/nccl.conf"
    launch gpirun -H n1,n2 nccl-show
    refused interface-unreachable "'^docker0' from /etc/nccl.conf" "127.0.0.1 (lo)"
    echo 'NCCL_SOCKET_IFNAME=^docker0,lo' >"$CLUSTER/hosts/n2/nccl.conf"
    launch gpirun -H n1,n2 nccl-show NCCL_SOCKET_IFNAME
    ran "0 n1 -" "1 n2 -"
    silent
}

@test "a firewall that lets only ssh in is named, with the pair" {
    firewall n2 "ip saddr $(address n1) tcp flags syn tcp dport != 22 reject with tcp reset"
    launch gpirun -H n1,n2 nccl-show
    refused port-blocked "n2: n1, calling $(address n2) (eth0), is refused on port"
    launch gpirun -H n3,n2 nccl-show
    silent
}

@test "a firewall that drops is named too" {
    firewall n2 "ip saddr $(address n1) tcp flags syn tcp dport != 22 drop"
    launch gpirun --probe-timeout 12 -H n1,n2 nccl-show
    refused port-blocked "gets no answer"
}

probe_port() {
    port=$(on n1 ss -Hltnp | grep gpirun-probe | grep -Eom1 ':[0-9]+' | head -n 1 | tr -d :)
    [[ $port ]]
}

@test "a probe answers no other token, and listens only during the survey" {
    sim n2 cuda.fault 1
    gpirun -H n1,n2 show >out 3>&- &
    eventually probe_port
    exec 5<>"/dev/tcp/$(address n1)/$port"
    printf '%048d' 0 >&5
    [[ $(timeout 5 wc -c <&5) == 0 ]]
    sim n2 cuda.fault 0
    wait $!
    eventually eval '! probe_port'
}

@test "the caller's settings are forwarded, but not over a host's own, nor where they cannot work" {
    host_env n1 NCCL_IB_TIMEOUT=1
    echo NCCL_IB_TIMEOUT=2 >"$CLUSTER/hosts/n2/nccl.conf"
    rename_eth0 n3 eth0 enp4s0
    undo rename_eth0 n3 enp4s0 eth0
    launch env NCCL_IB_TIMEOUT=22 UCX_TLS='tcp;x y' NCCL_HOSTID=me NCCL_SOCKET_IFNAME=eth0 NCCL_IB_HCA=mlx5 SECRET=1 \
        gpirun -H n1,n2,n3 show NCCL_IB_TIMEOUT UCX_TLS NCCL_HOSTID NCCL_SOCKET_IFNAME NCCL_IB_HCA SECRET
    ran "0 n1 1 tcp;x y - eth0 - -" "1 n2 - tcp;x y - eth0 - -" "2 n3 22 tcp;x y - - - -"
    [[ $stderr == "gpirun: note[env-forwarded]: forwarding NCCL_IB_TIMEOUT, NCCL_SOCKET_IFNAME, UCX_TLS" ]]
}

@test "settings that must match get a warning when they differ" {
    echo NCCL_PROTO=LL >"$CLUSTER/hosts/n3/nccl.conf"
    launch gpirun -H n1,n2,n3 show
    warned nccl-settings-differ "n3: NCCL_PROTO is LL, and unset on other hosts"
    launch gpirun -x NCCL_PROTO=Simple -H n1,n2,n3 show
    silent
}

@test "--torch exports a rendezvous that works, in step with --gpu-bind" {
    gpus n1=2 n2=2
    launch gpirun --torch -H n2:2,n1:1 show RANK LOCAL_RANK WORLD_SIZE LOCAL_WORLD_SIZE GROUP_RANK MASTER_ADDR
    ran "0 n2 0 0 3 2 0 $(address n2)" "1 n2 1 1 3 2 0 $(address n2)" "2 n1 2 0 3 1 1 $(address n2)"
    launch gpirun --torch --gpu-bind rank -H n1:2 show LOCAL_RANK CUDA_VISIBLE_DEVICES
    ran "0 n1 0 0" "1 n1 0 1"
    cat >meet.py <<'EOF'
import os, socket, time
master = (os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"]))
if os.environ["RANK"] == "0":
    print(socket.create_server(master).accept()[0].recv(9).decode())
else:
    while (line := socket.socket()).connect_ex(master):
        time.sleep(0.05)
    line.send(b"met")
EOF
    launch gpirun --torch -H n1,n2 python3 meet.py
    ran met
}

@test "Gloo is steered past a host name that resolves to loopback" {
    sed -i 's/^.* n1$/127.0.1.1 n1/' "$CLUSTER/hosts/n1/hosts"
    launch gpirun --torch -H n1,n2 show GLOO_SOCKET_IFNAME
    ran "0 n1 eth0" "1 n2 -"
}
