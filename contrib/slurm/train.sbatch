#!/usr/bin/env bash
# Usage: sbatch [--nodes N] train.sbatch python train.py ...
#
# One rank for each GPU that Slurm grants, with PyTorch's env:// variables set. gpirun reads the
# allocation itself, so the job names no hosts and no rank count.
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --gres=gpu:2

exec gpirun -np auto --torch "$@"
