# healthy_start RANK HOST [INTERFACES]: what a rank prints as NCCL starts without a fault.
healthy_start() {
    local info="[1,$1]<stdout>:$2:$((4000 + $1)):$((4100 + $1)) [$(($1 % 8))] NCCL INFO" channel
    cat <<END
$info Bootstrap : Using eno1:10.0.0.1<0>
$info NET/Plugin : Plugin load (libnccl-net.so) returned 2 : libnccl-net.so: cannot open shared object file: No such file or directory
$info NET/Plugin : No plugin found, using internal implementation
$info cudaDriverVersion 12020
$info Failed to open libibverbs.so[.1]
$info NET/IB : No device found.
$info NET/Socket : Using ${3:-[0]eno1:10.0.0.1<0>}
$info Using network Socket
$info Setting affinity for GPU $(($1 % 8)) to ffff,0000ffff
$info Trees [0] 1/-1/-1->0->-1 [1] 1/-1/-1->0->-1
END
    for channel in {00..15}; do
        echo "$info Channel $channel/0 : $1[1a000] -> $(($1 + 1))[3d000] via P2P/IPC/read"
    done
    echo "$info comm 0x55d0c8a0 rank $1 nranks 16 cudaDev $(($1 % 8)) busId 1a000 - Init COMPLETE"
}

# healthy_steps COUNT: a training loop's output.
healthy_steps() {
    awk -v count="$1" 'BEGIN { srand(1); for (i = 0; i < count; i++) {
        rank = i % 16
        if (i % 4) printf "[1,%d]<stdout>:n%d:%d:%d [%d] NCCL INFO AllReduce: opCount %x sendbuff 0x7f%08x count %d datatype 7 op 0 root 0 [nranks=16]\n", rank, rank / 8 + 1, 4000 + rank, 4100 + rank, rank % 8, i, rand() * 2e9, rand() * 1e7
        else printf "[1,%d]<stderr>:2027-01-04 10:%02d:%02d \033[32mINFO\033[0m step %d loss %.4f relative error %.6f\n", rank, i / 60 % 60, i % 60, i, rand(), rand()
    } }'
}
