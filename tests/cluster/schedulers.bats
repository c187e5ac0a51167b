#!/usr/bin/env bats
# PBS, LSF and Grid Engine, through their variables and node files. tests/slurm has a real Slurm.
# shellcheck disable=SC2030,SC2031 # each test has an environment of its own
load helpers

# pbs HOST...: a line for each slot.
pbs() {
    printf '%s\n' "$@" >nodes
    export PBS_ENVIRONMENT=PBS_BATCH PBS_JOBID=7.server PBS_NODEFILE=$PWD/nodes
}

@test "PBS: the node file gives the hosts, above any default hostfile" {
    pbs n1 n1 head head
    ini '[defaults]' 'hostfile = missing'
    launch gpirun show
    ran "0 head" "1 n1"
    launch gpirun --gpus-per-rank 0 --bind-to none show
    ran "0 head" "1 head" "2 n1" "3 n1"
}

@test "PBS: only the GPUs in the GPU file are used" {
    gpus head=4 n1=4
    pbs head head n1 n1
    printf '%s\n' head-gpu2 n1-gpu1 n1-gpu3 >granted
    export PBS_GPUFILE=$PWD/granted
    launch gpirun show CUDA_VISIBLE_DEVICES
    ran "0 head 2" "1 n1 1,3" "2 n1 1,3"
    launch gpirun -np 4 show
    refused too-few-gpus "num_gpus (3)"
}

@test "LSF: slots and each host's mask are ceilings" {
    gpus head=4 n1=4
    export LSB_JOBID=7 LSB_MCPU_HOSTS='head 2 n1 1 ' CUDA_VISIBLE_DEVICES=3
    host_env n1 CUDA_VISIBLE_DEVICES=1,2
    launch gpirun show CUDA_VISIBLE_DEVICES
    ran "0 head 3" "1 n1 1,2"
    [[ $stderr != *warning* ]]
}

@test "a host that the scheduler's mask does not reach is warned of" {
    gpus head=4 n1=4
    export LSB_JOBID=7 LSB_MCPU_HOSTS='head 1 n1 1' CUDA_VISIBLE_DEVICES=3
    launch gpirun --dry-run show
    warned grant-unknown n1 "LSF granted 1"
}

@test "Grid Engine: PE_HOSTFILE gives the hosts, and SGE_HGR_gpu this host's GPUs" {
    gpus head=4
    printf '%s\n' 'head 4 all.q@head UNDEFINED' 'n1 2 all.q@n1 UNDEFINED' >nodes
    export SGE_ROOT=/opt/sge ARC=lx-amd64 JOB_ID=7 PE_HOSTFILE=$PWD/nodes SGE_HGR_gpu='gpu1 gpu3'
    launch gpirun --mca plm_rsh_disable_qrsh 1 show CUDA_VISIBLE_DEVICES
    ran "0 head 1,3" "1 head 1,3" "2 n1 0"
}

@test "a damaged allocation is named, and '--mca ras ^slurm' steps outside Slurm's" {
    export SLURM_JOBID=7 SLURM_NODELIST='n[1-2]' SLURM_TASKS_PER_NODE=2
    launch gpirun show
    refused bad-hosts "Slurm's SLURM_NODELIST: no slot count for n2"
    export SLURM_TASKS_PER_NODE='2(x2)'
    launch gpirun --mca ras ^slurm --mca plm ^slurm -H n3 show
    ran "0 n3"
}
