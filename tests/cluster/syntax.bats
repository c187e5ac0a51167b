#!/usr/bin/env bats
# A line that works under mpirun works under gpirun, and means the same.
# shellcheck disable=SC2016 # the ranks' own shells expand these
load helpers

# The arguments of mpirun's command, with no survey.
command_for() {
    launch gpirun --gpus-per-rank 0 --dry-run --json "$@"
}

# Prints each option in this Open MPI's help, and for 4.1 its number of values.
documented_options() {
    if ((MPI_MAJOR < 5)); then
        mpirun --help all | grep -E '^ {0,3}-' | sed -E 's/^ *//; s/  .*//' |
            awk '{ n = split($1, names, "|"); for (i = 1; i <= n; i++) print names[i], gsub(/<arg/, "&") }'
    else
        sed -n 's/^\[\([a-z-]*\)\]$/--\1/p' "$MPI_PREFIX/share/prte/help-prterun.txt"
    fi
}

@test "every option in this mpirun's help is known, with its number of values" {
    [[ $MPI_MAJOR -lt 5 || -e $MPI_PREFIX/share/prte/help-prterun.txt ]] || skip "its help is compiled in"
    documented_options | grep -Ev '^--?(h|help|V|version)\b' >options
    (($(wc -l <options) > 40))
    words=(1 1)
    while read -r option values; do
        # The unknown word is reached only if the option took exactly its values.
        answer=$(gpirun "$option" "${words[@]:0:values}" --unheard-of 2>&1) || true
        if [[ -n $values ]]; then
            [[ $answer == *"option --unheard-of"* ]] || echo "$option: $answer"
        elif [[ $answer == *"has an option $option"* ]]; then
            [[ $(timeout -k 2 60 mpirun "$option" 2>&1 </dev/null) == *"unrecognized option"* ]] || echo "$option"
        fi
    done <options >wrong
    cat wrong
    [[ ! -s wrong ]]
}

@test "counts are read as loosely as mpirun reads them" {
    gpus n1=2
    alike -H n1:2.0 -np '' --bind-to none show
    ran "0 n1" "1 n1"
    ((MPI_MAJOR < 5)) || alike -H n1:2 -np 1.0 show
    launch gpirun -H n1:x show
    refused bad-hosts "'x' is not a slot count"
}

@test "either version's spellings work on both" {
    gpus n1=2
    launch gpirun --np=3 -host=n1:2,n2 -bind-to none -map-by slot --x A=1 show A
    ran "0 n1 1" "1 n1 1" "2 n2 1"
    command_for --map-by=slot -rank-by node --H n1 -c 1 show
    planned '.command | join(" ")' "mpirun --map-by slot --rank-by node -H n1 -c 1 show"
    if ((MPI_MAJOR < 5)); then
        alike -qnH 1 head show
    else
        alike --oversub -np 1 show
    fi
}

@test "a line that cannot be read is refused, with no guess at the program" {
    launch gpirun --hostfiel hosts touch started
    refused bad-usage "--hostfiel; did you mean 'hostfile'?"
    launch gpirun -np two touch started
    refused bad-usage "not 'two'"
    launch gpirun -np 1 --mca btl
    refused bad-usage "needs two values"
    launch gpirun -np 1
    refused bad-usage "no program"
    launch gpirun -np 1 show : --fit shrink -np 1 touch started
    refused bad-usage "before the first ':'"
    [[ ! -e started ]]
}

@test "the program's arguments arrive byte for byte, on a remote host and after a rewrite" {
    words=('' ' a  b ' $'new\nline' $'\xff\xfe' "\$(touch x) \`y\` \"'\\" '*' % %-x -- -np 7 --map-by node
        --bind-to a --bind-to b --dry-run --help ::)
    printf '#!/bin/sh\nprintf "%%s\\0" "$@" >"got.$(hostname)"\n' >record
    chmod +x record
    launch gpirun -H head:2,n1:2 -np 2 -- ./record "${words[@]}"
    said "note[rewritten]"
    printf '%s\0' "${words[@]}" | cmp - got.head
    cmp got.head got.n1
}

@test "repeated -np and -x, and -x across contexts, keep this version's meaning" {
    needs_contexts
    gpus head=4
    alike -H head:4 --bind-to none -np 1 -np 2 -x A=1 -x A=2 show A B : : -np 1 -x B=3 show A B
}

@test "a rewrite keeps each context's program, variables, folder and MPI_APPNUM" {
    needs_contexts
    gpus n2=2
    launch gpirun -H n1:4,n2:4 -np 2 spawner : -np 1 spawner
    ran "0 n1 app 0" "1 n2 app 0" "2 n2 app 1"
    said "note[rewritten]"
    launch gpirun -H n1:4,n2:4 -np 2 -x A=1 show A : -np 1 -x A=2 -wdir /tmp show A PWD
    ran "0 n1 1" "1 n2 1" "2 n2 2 /tmp"
}

@test "a context may be a CPU program, and may repeat an option of the runtime" {
    needs_contexts
    gpus head=0
    launch gpirun --gpus-per-rank 0 --prefix "$MPI_PREFIX" -H head -np 1 show : \
        --gpus-per-rank 1 --prefix "$MPI_PREFIX" -H n1 -np 1 show CUDA_VISIBLE_DEVICES
    ran "0 head" "1 n1 0"
}

@test "--app files are read as this version reads them, and fitted" {
    needs_contexts
    gpus head=2 n1=2
    printf '%s\n' '-np 1 -x A=1 show A' '-np 1 show A B #C' >app
    alike -H n1:2 --bind-to none -x B=2 --app app
    printf '# two programs\r\n-H n2:4,n3:4 -np 1 show\r\n\r\n-np 1 show' >app
    launch gpirun --app app
    ran "0 n2" "1 n3"
    printf '%s\n' '-np 1 show' '--np1 show' >app
    launch gpirun --app app
    refused bad-usage "app:2: "
}

@test "workers from MPI_Comm_spawn get the spare slots, and the shared variables" {
    launch env NCCL_SHARED=yes gpirun -H head:4,n2:4,n3:1 -np 2 spawner 1
    # Open MPI 5.0.11 does not hand -x on to spawned jobs.
    ran "0 head app 0" "1 n2 app 0" "worker n3 yes" ||
        { ((MPI_MAJOR >= 5)) && ran "0 head app 0" "1 n2 app 0" "worker n3 -"; }
    said "note[rewritten]"
}

@test "a rankfile is followed, cleaned, and refused rather than rewritten" {
    printf 'rank 0=n2 slot=0\r\n# the second\r\nrank 1 = n1 slot=0' >ranks
    launch gpirun -H n1,n2 -np 2 --rankfile ranks show
    ran "0 n2" "1 n1"
    command_for --rankfile <(cat ranks) show
    planned '.files[]' "rank 0=n2 slot=0 rank 1=n1 slot=0 "
    printf 'rank %d=n1 slot=0\n' 0 1 >ranks
    launch gpirun -H n1:2,n2:2 -np 2 --rankfile ranks show
    refused does-not-fit
    echo 'rank 0=n2 slot=0' >>ranks
    launch gpirun -np 2 --rankfile ranks show
    refused bad-hosts "ranks:3: "
}

@test "--map-by seq is followed, cleaned, and refused rather than rewritten" {
    gpus n2=2
    printf 'n2\r\nn[1-2]' >hosts
    launch gpirun --hostfile hosts --map-by seq --bind-to none -np 3 show
    ran "0 n2" "1 n1" "2 n2"
    printf '%s\n' n1 n1 n2 >hosts
    launch gpirun --hostfile hosts --map-by seq -np 2 show
    refused does-not-fit
    ((MPI_MAJOR < 5 || MPI_PATCH >= 10)) || skip "this mpirun ignores --default-hostfile"
    printf '%s\n' n2 n1 n2 >hosts
    alike --default-hostfile hosts --map-by seq --bind-to none -np 1 show : -np 2 show
}

@test "--nolocal leaves the head out" {
    gpus head=0
    launch gpirun -H head,n1:2,n2:2 --nolocal -np 2 show
    ran "0 n1" "1 n2"
}

@test "--map-by device= keeps its own choice of GPUs" {
    launch gpirun --dry-run --map-by device=gpu -np 1 show
    [[ $status == 0 && $output == *"--map-by device=gpu"* && $output != *CUDA_VISIBLE_DEVICES* ]]
}

@test "a mapping from the environment or from an MCA file is heeded" {
    gpus n1=2
    if ((MPI_MAJOR < 5)); then
        prefix=OMPI folder=~/.openmpi name=rmaps_base_mapping_policy
    else
        prefix=PRTE folder=~/.prte name=rmaps_default_mapping_policy
    fi
    mkdir "$folder"
    echo "$name = node" >"$folder/mca-params.conf"
    launch gpirun -H n1:2,n2:2 -np 3 show
    ran "0 n1" "1 n2" "2 n1"
    silent
    launch env "${prefix}_MCA_$name=slot" gpirun -H n2:2,n1:2 --bind-to none -np 2 show
    ran "0 n2" "1 n1"
    said "note[rewritten]"
}

@test "mca_base_env_list survives beside gpirun's own variables" {
    ini '[env]' "C = it's \$3"
    launch env B=2 gpirun --mca mca_base_env_list 'A=1;B' -H n1:2,n2:2 -np 2 show A B C CUDA_VISIBLE_DEVICES
    ran "0 n1 1 2 it's \$3 0" "1 n2 1 2 it's \$3 0"
    mkdir ~/.openmpi
    echo 'mca_base_env_list = CUDA_VISIBLE_DEVICES=1' >~/.openmpi/mca-params.conf
    gpus n1=2 n2=2
    launch gpirun -H n1:2,n2:2 -np 2 show CUDA_VISIBLE_DEVICES
    ran "0 n1 1" "1 n2 1"
}

@test "--mca among the program's arguments is acted on as by mpirun" {
    alike -np 1 sh -c 'echo "0 $OMPI_MCA_btl $*"' sh --mca btl self
}

# shellcheck disable=SC2016 # it is to stay text
@test "a CPU job's arguments arrive as typed too" {
    cp /usr/bin/printf local-printf
    for program in printf local-printf ./local-printf; do
        launch gpirun --gpus-per-rank 0 -H n1 $program '[%s]' --map-by "it's" '$(x)' '' --bind-to
        ran "[--map-by][it's]"'[$(x)][][--bind-to]'
    done
}
