#!/usr/bin/env bats
# --inventory. The driver and NCCL are simulated.
load helpers
load ../doctor/helpers

@test "equal hosts are merged, and odd values marked" {
    with_nccl head n1 n2 n3
    gpus head=2 n1=2 n2=2
    sim head gpu1.pid $$
    sim n3 nccl.version 22105
    rename_interface n3 enp5s0
    look gpirun --inventory -H head,n1,n2,n3
    silent
    shows 'HOST GPUS MODEL MEM USED-BY DRIVER NCCL INTERFACES' \
        'head 2 Simulated GPU 80G tester:1 CUDA 12.4 2.27.3 eth0' \
        'n1,n2 2 Simulated GPU 80G - CUDA 12.4 2.27.3 eth0' \
        'n3 1* Simulated GPU 80G - CUDA 12.4 2.21.5* enp5s0*' '* differs'
}

@test "a host that is down or has a broken driver does not hide the others" {
    sim n2 cuda.status 803
    look gpirun --inventory -H n1,n2,nosuch
    [[ $status == 125 ]]
    said 'nosuch: host-unresolved' 'warning[driver-mismatch]'
    shows 'n1 1 Simulated GPU' 'n2 0/1* Simulated GPU 80G - fails*'
}

@test "--json lists each GPU and process, and this host is the default" {
    with_nccl head
    gpus head=2
    sim head gpu1.pid $$
    look gpirun --inventory --json
    silent
    answers '.inventory[] | .usable_gpus, .nccl, (.gpus[] | .index, .memory, .processes[].pid)' \
        "2 2.27.3 0 85899345920 1 85899345920 $$"
}

@test "a mistyped option or a second program is refused" {
    look gpirun --inventory --hots n1
    refused bad-usage "did you mean"
    look gpirun --doctor -H n1 a : b
    refused bad-usage "one program at most"
}
