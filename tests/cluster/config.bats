#!/usr/bin/env bats
# INI files, variables and flags.
# shellcheck disable=SC2016 # these must arrive unexpanded
load helpers

# shown KEY VALUE ORIGIN: after --show-config --json.
shown() {
    [[ $(jq -r --arg key "$1" '.config[] | select(.key == $key) | "\(.value)|\(.origin)"' <<<"$output") == "$2|$3" ]]
}

@test "each source outranks those before it, and --show-config says which won" {
    mkdir /etc/gpirun
    printf '%s\n' '[defaults]' 'fit = strict' 'gpus = idle' 'gpu-bind = rank' 'ssh-persist = 1' 'probe-timeout = 1' \
        >/etc/gpirun/gpirun.ini
    ini '[defaults]' 'gpus = all' 'gpu-bind = rank' 'ssh-persist = 2' 'probe-timeout = 2'
    printf '%s\n' '[Defaults]' 'GPU_BIND = node' 'ssh-persist = 3' 'probe-timeout = 3' >own.ini
    launch env GPIRUN_SSH_PERSIST=4 GPIRUN_PROBE_TIMEOUT=4 gpirun --config own.ini --probe-timeout 5 --show-config --json
    shown torch no "built in"
    shown fit strict /etc/gpirun/gpirun.ini:2
    shown gpus all ~/.config/gpirun/gpirun.ini:2
    shown gpu-bind node own.ini:2
    shown ssh-persist 4 GPIRUN_SSH_PERSIST
    shown probe-timeout 5 --probe-timeout
    launch gpirun --show-config
    [[ $output == *"fit = strict "*"# /etc/gpirun/gpirun.ini:2"* ]]
}

@test "XDG_CONFIG_HOME is followed, and nothing is read from the working directory" {
    mkdir gpirun
    printf '%s\n' '[defaults]' 'fit = strict' | tee gpirun.ini .gpirun.ini >gpirun/gpirun.ini
    launch env XDG_CONFIG_HOME=. gpirun --show-config --json
    shown fit rewrite "built in"
    launch env XDG_CONFIG_HOME="$PWD" gpirun --show-config --json
    shown fit strict "$PWD/gpirun/gpirun.ini:2"
}

@test "[defaults] gives a hostfile, the mpirun and its arguments, which yield to the command line" {
    ini '[defaults]' 'hostfile = hosts' "mpirun = $MPI_PREFIX/bin/mpirun" \
        "mpirun-args = -x 'A=1 2' -x B=1 --bind-to none"
    printf '%s\n' 'n1 slots=2' 'n2 slots=2' >~/.config/gpirun/hosts
    launch env PATH="$BUILD_DIR/bin:$BUILD_DIR/tests/bin:/usr/bin" gpirun -np 2 -x B=2 show A B
    ran "0 n1 1 2 2" "1 n2 1 2 2"
    launch gpirun --gpus-per-rank 0 --dry-run --json -H n3 --bind-to core show
    planned '.command[1:] | join(" ")' "-H n3 --bind-to core -x A=1 2 -x B=1 show"
    launch env GPIRUN_MPIRUN_ARGS='-H n1 -H n2' gpirun --gpus-per-rank 0 --dry-run --json show
    planned '.command[1:] | join(" ")' "-H n1 -H n2 show"
}

@test "[env] and [mca] reach every rank, whole and as text" {
    long=$(printf 'x%.0s' {1..500})
    odd='a;b#c $(touch ran) `touch ran` "'
    ini '[env]' "LONG = $long" "ODD = $odd" 'QUOTED = "a #b ;c" ; a comment' '[mca]' 'btl = self,tcp'
    for need in 0 1; do
        launch gpirun --gpus-per-rank "$need" -H head,n1 show LONG ODD QUOTED OMPI_MCA_btl
        ran "0 head $long $odd a #b ;c self,tcp" "1 n1 $long $odd a #b ;c self,tcp"
    done
    [[ ! -e ran && ! -e ~/ran ]]
}

@test "[env] and [mca] yield to the caller" {
    ini '[env]' 'A = ini' 'NCCL_ALGO = ini' '[mca]' 'btl = self' 'pml = ob1' 'btl_tcp_if_include = eth0'
    export NCCL_ALGO=caller OMPI_MCA_btl_tcp_if_exclude=lo
    launch gpirun -H n1 -x A=typed --mca btl self,tcp show A NCCL_ALGO OMPI_MCA_{btl,pml,btl_tcp_if_include}
    ran "0 n1 typed caller self,tcp ob1 -"
    launch gpirun --show-config --json
    shown env.NCCL_ALGO caller NCCL_ALGO
    shown mca.btl_tcp_if_exclude lo OMPI_MCA_btl_tcp_if_exclude
}

@test "[host] sets variables and slots, leaves GPUs out, and drains" {
    gpus n1=3 n2=3
    ini '[env]' 'A = all' '[host n[1-2]]' 'slots = 2' '[host n1]' 'exclude-gpus = 0' 'env.A = $(first);' \
        '[host *3]' 'drained = yes'
    launch gpirun -H n3,n1,n2 --bind-to none show A CUDA_VISIBLE_DEVICES
    ran '0 n1 $(first); 1,2' '1 n1 $(first); 1,2' "2 n2 all 0,1,2" "3 n2 all 0,1,2"
    said "note[host-skipped]" drained
    launch gpirun -H n3 show
    refused no-hosts
}

@test "[host] knows how many GPUs to expect" {
    ini '[host head]' 'gpus = 2'
    launch gpirun -np 1 show
    refused gpu-count
}

@test "[program] matches the program and its arguments, behind a path or a prefix" {
    gpus head=0
    ini '[program show PREP]' 'gpus-per-rank = 0' 'env.PREP = yes'
    launch gpirun -np 1 nice "$(command -v show)" PREP A
    ran "0 head yes -"
    silent
    launch gpirun -np 1 show TRAIN
    refused too-few-gpus
}

@test "[profile] applies when chosen, above [program] and below flags" {
    ini '[profile debug]' 'fit = strict' 'gpus = idle' 'env.A = 1' '[program show]' 'fit = shrink'
    launch gpirun --show-config --json show
    shown fit shrink ~/.config/gpirun/gpirun.ini:6
    launch gpirun --profile debug --gpus all --show-config --json show
    shown fit strict ~/.config/gpirun/gpirun.ini:2
    shown env.A 1 ~/.config/gpirun/gpirun.ini:4
    shown gpus all --gpus
    launch gpirun --profile debgu show
    refused bad-config "did you mean 'debug'?"
}

@test "a fault names its file, line or variable" {
    launch env GPIRUN_FIT=snug gpirun show
    refused bad-config "GPIRUN_FIT: fit takes rewrite|shrink|strict"
    launch gpirun --config missing.ini show
    refused bad-config "missing.ini: No such file"
    ini '[defaults]' '' 'gpu-bnd = rank'
    launch gpirun show
    refused bad-config "gpirun.ini:3: unknown key 'gpu-bnd'; did you mean 'gpu-bind'?"
}

@test "the example file is valid" {
    launch gpirun --config "$SOURCE_DIR/config/gpirun.ini.example" --profile debug --show-config python prep.py
    silent
    [[ $output == *"gpus-per-rank = 0"* && $output == *"[host gpu07] exclude-gpus = 3 "* ]]
}
