#!/usr/bin/env bats
# Making a request fit the GPUs, or refusing it.
load helpers

@test "two hosts with one GPU each: mpirun fails, and gpirun rewrites -H" {
    job=(-mca coll_hcoll_enable 0 -H "$(address n1):2,$(address n2):2" -np 2 -x UCX_NET_DEVICES=eth0
        all_reduce_perf -b 8 -e 128M -f 2 -g 1)
    launch mpirun "${job[@]}"
    [[ $status != 0 && $output == *"invalid device ordinal"* ]]
    launch gpirun "${job[@]}"
    ran "#  Rank 0 on n1 device 0" "#  Rank 1 on n2 device 0" "# All-reduce over 2 ranks: OK"
    [[ $stderr == "gpirun: note[rewritten]: -H $(address n1):2,$(address n2):2 -> -H $(address n1):1,$(address n2):1" ]]
}

@test "one GPU and -np 2 is refused before any rank starts" {
    launch gpirun -np 2 touch started
    refused too-few-gpus "num_gpus (1) < world_size (2)" "--ranks-per-gpu" "--gpus-per-rank 0"
    [[ ! -e started ]]
    paste_suggestion
    silent
    [[ -e started ]]
}

@test "a request that fits runs as typed, in silence" {
    gpus head=2 n1=2
    launch gpirun -H n1:2,n2 -np 3 show
    ran "0 n1" "1 n1" "2 n2"
    silent
}

@test "ranks move between uneven hosts, past one without a driver" {
    gpus n2=3
    rm "$CLUSTER"/hosts/n3/lib/*
    launch gpirun -H n3:4,n1:4,n2:4 -np 4 show
    ran "0 n1" "1 n2" "2 n2" "3 n2"
    launch gpirun -H n3:4,n1:4,n2:4 -np 5 show
    refused too-few-gpus "num_gpus (4) < world_size (5)" "no NVIDIA driver"
}

@test "without -np, the count comes down to the GPUs" {
    gpus n2=2
    launch gpirun -H n1:4,n2:4 show
    ran "0 n1" "1 n2" "2 n2"
    launch gpirun show
    ran "0 head"
}

@test "typed slots are ceilings, unless --oversubscribe lifts them" {
    gpus n2=4
    launch gpirun -H n1:3,n2:1 -np 4 show
    refused too-few-gpus "num_gpus (2) < world_size (4)"
    paste_suggestion
    ran "0 n1" "1 n2" "2 n2" "3 n2"
    launch gpirun --oversubscribe -H n1:3,n2:1 -np 4 show
    ran "0 n1" "1 n2" "2 n2" "3 n2"
    launch gpirun -H n2:2 -np 3 show
    refused too-few-slots
}

@test "a host without a count takes up to its GPUs when -np or -N needs it" {
    gpus head=3 n1=4 n2=4
    launch gpirun -H n1,n2 -np 4 show
    ran "0 n1" "1 n1" "2 n2" "3 n2"
    launch gpirun -H n1,n2 -N 3 show
    ran "0 n1" "1 n1" "2 n1" "3 n2" "4 n2" "5 n2"
    launch gpirun -H n1,n2 show
    ran "0 n1" "1 n2"
    launch gpirun -np 3 show
    ran "0 head" "1 head" "2 head"
}

@test "-N comes down on a host with fewer GPUs" {
    gpus n2=2
    launch gpirun -H n1:2,n2:2 -N 2 show
    ran "0 n1" "1 n2" "2 n2"
}

@test "--fit shrink lowers -np, and --fit strict only offers the command" {
    launch gpirun --fit shrink -H n1:2,n2:2 -np 4 show
    ran "0 n1" "1 n2"
    said "-np 4 -> " "-np 2"
    launch gpirun --fit=strict -H n1:2,n2:2 -np 2 show "a b"
    refused does-not-fit "-H n1:1,n2:1"
    paste_suggestion
    ran "0 n1 -" "1 n2 -"
    silent
}

@test "-np auto takes every usable GPU, up to typed slots" {
    gpus n1=3 n2=3
    launch gpirun -np auto -H n1,n2:2 show
    ran "0 n1" "1 n1" "2 n1" "3 n2" "4 n2"
    silent
}

@test "nccl-tests needs -g times -t GPUs for each rank" {
    gpus n1=4 n2=4
    launch gpirun -H n1:2,n2:2 -np 2 all_reduce_perf -g 2 -t 2
    [[ $status == 0 && $output == *"Rank 1 on n2 device 3"* ]]
    launch gpirun -H n1:4 -np 3 taskset -c 0 all_reduce_perf -g2
    refused too-few-gpus "num_gpus (4) < world_size (3) x 2 GPUs per rank"
}

@test "GPUs are shared on purpose, or by programs known to share" {
    launch gpirun --ranks-per-gpu 2 -H n1:4,n2:4 -np 4 show
    ran "0 n1" "1 n1" "2 n2" "3 n2"
    launch gpirun --ranks-per-gpu any -H n1:2 show
    ran "0 n1" "1 n1"
    cp "$(command -v show)" gmx_mpi
    gpus n2=0
    launch gpirun -H n1:2,n2:2 gmx_mpi
    ran "0 n1" "1 n1" "2 n2" "3 n2"
    silent
}

@test "a CPU job and GPIRUN_DISABLE never touch the driver" {
    sim head cuda.fault 1
    launch gpirun --gpus-per-rank 0 -H head:2 show CUDA_VISIBLE_DEVICES NCCL_DEBUG
    ran "0 head - -" "1 head - -"
    silent
    launch env GPIRUN_DISABLE=1 gpirun --fit strict -H head:2 show NCCL_DEBUG
    ran "0 head -" "1 head -"
}

@test "--dry-run prints the plan and the very command, and starts nothing" {
    launch gpirun --dry-run -H n1:2,n2:2 -np 2 touch started
    [[ $status == 0 && ! -e started ]]
    grep -E '^HOST +SLOTS +GPUS +RANKS +DEVICES' <<<"$output"
    grep -E '^n1,n2 +2 +1 +1 +0 ' <<<"$output"
    launch bash -c "$(grep '^mpirun ' <<<"$output")"
    [[ $status == 0 && -e started ]]
}

@test "--json gives plans and refusals to scripts" {
    launch gpirun --dry-run --json -H n1:2,n2:2 -np 2 show $'\xff"\e'
    planned '.world_size, [.hosts[] | .name, .slots, .ranks]' '2 ["n1",2,[0],"n2",2,[1]]'
    [[ $(jq -r '.diagnostics[].code' <<<"$output") == rewritten ]]
    launch gpirun --json -np 2 show
    [[ $status == 125 && -z $output ]]
    [[ $(jq -r '.diagnostics[0] | .code + " " + .table[0].gpus' <<<"$stderr") == "too-few-gpus 1" ]]
}

@test "--allow lets a shortage through, as typed" {
    launch gpirun --allow too-few-gpus -H head:2 show --dry-run
    ran "0 head -"
    launch gpirun --allow too-few-gpus -H head:2 -np 2 show
    warned too-few-gpus
    ran "0 head" "1 head"
}
