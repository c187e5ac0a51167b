#!/usr/bin/env bats
# Faults of drivers and GPUs. Each test stages one, and then a healthy near miss.
# nccl-show is show, linked to NCCL.
load helpers

@test "a stub named only libcuda.so breaks just NCCL 2.13 to 2.20" {
    ln -s "$BUILD_DIR/tests/stubs/libcuda.so.1" libcuda.so
    sim head nccl.version 21805
    launch gpirun -np 1 -x LD_LIBRARY_PATH="$PWD" nccl-show
    refused driver-stub "$PWD/libcuda.so, through the entry $PWD"
    sim head nccl.version 22105
    launch gpirun -np 1 -x LD_LIBRARY_PATH="$PWD" nccl-show
    warned driver-stub
    ln -sf "$BUILD_DIR/tests/driver/libcuda.so.1" libcuda.so
    launch gpirun -np 1 -x LD_LIBRARY_PATH="$PWD" nccl-show
    silent
}

@test "a stub on the program's own RPATH is found, and behind a script only warns" {
    echo 'int main(void) { return 0; }' | gcc -x c - -x none -o prog -Wl,--no-as-needed \
        "$BUILD_DIR/tests/stubs/libcuda.so.1" -Wl,-rpath,"$BUILD_DIR/tests/stubs"
    launch gpirun -np 1 ./prog
    refused driver-stub "RPATH"
    launch gpirun -np 1 -x LD_LIBRARY_PATH="$BUILD_DIR/tests/stubs" sh -c 'unset LD_LIBRARY_PATH; show'
    warned driver-stub
    ran "0 head"
}

@test "libraries that do not match the kernel module" {
    fake_folder head /sys/module
    fake_file head /sys/module/nvidia/version 535.104.05
    sim head cuda.status 803
    launch gpirun -np 1 show
    refused driver-mismatch "kernel module 535.104.05"
    # NVML alone matters only to NCCL.
    sim head cuda.status 0
    sim head nvml.status 18
    launch gpirun -np 1 nccl-show
    refused driver-mismatch libnvidia-ml.so.1
    launch gpirun -np 1 show
    warned driver-mismatch
}

@test "a driver without NVML serves CUDA, but not NCCL" {
    rm "$CLUSTER/hosts/head/lib/libnvidia-ml.so.1"
    launch gpirun -np 1 nccl-show
    refused library-missing libnvidia-ml.so.1
    launch gpirun -np 1 show CUDA_VISIBLE_DEVICES
    ran "0 head 0"
    silent
}

@test "a fault on a host that gets no rank only warns, and --allow lets one through" {
    sim n2 cuda.status 999
    launch gpirun -H n1,n2 -np 1 show
    warned driver-error "cuInit gives 999"
    launch gpirun -H n1,n2 show
    refused driver-error
    launch gpirun --allow driver-error -H n1,n2 show
    ran "0 n1" "1 n2"
    launch gpirun --skip-bad-hosts -H n2,n1,n3 -np 2 show
    ran "0 n1" "1 n3"
    said "n2: driver-error"
}

@test "a driver too old for the program's CUDA runtime" {
    echo | gcc -x c - -shared -o libcudart.so.13 -Wl,-soname,libcudart.so.13
    echo 'int main(void) { return 0; }' |
        gcc -x c - -x none -o prog -Wl,--no-as-needed libcudart.so.13 -Wl,-rpath,"$PWD"
    launch gpirun -np 1 ./prog
    refused driver-too-old "CUDA 12.4" libcudart.so.13
    sim head cuda.version 13000
    launch gpirun -np 1 ./prog
    silent
}

@test "Fabric Manager is not ready" {
    sim head cuda.status 802
    launch gpirun -np 1 show
    refused fabric-not-ready nvidia-fabricmanager
    sim head cuda.status 0
    sim head gpu0.fabric 2
    launch gpirun -np 1 show
    warned fabric-not-ready
    sim head gpu0.fabric 3
    launch gpirun -np 1 show
    silent
}

@test "a GPU off the bus stops NCCL even when hidden, unlike one that a cgroup hides" {
    gpus head=2
    sim head gpu1.status 15
    launch gpirun -np 1 -x CUDA_VISIBLE_DEVICES=0 nccl-show
    refused gpu-lost "GPU 1"
    launch gpirun -np 1 show
    warned gpu-lost
    sim head gpu1.status 4
    launch gpirun -np 1 nccl-show
    silent
}

@test "uncorrected memory errors, on a GPU that the job can see" {
    gpus head=2
    sim head gpu1.errors 3
    launch gpirun -np 1 show
    warned gpu-memory-errors "GPU 1 has 3"
    launch gpirun -np 1 -x CUDA_VISIBLE_DEVICES=0 show
    silent
}

@test "a mask that CUDA rejects" {
    launch gpirun -np 1 -x CUDA_VISIBLE_DEVICES=0,0 show
    refused bad-mask
}

@test "NCCL across MIG instances depends on its version" {
    sim head gpu0.mig 2
    launch gpirun -np 2 nccl-show
    refused mig-nccl
    launch gpirun -np 1 nccl-show
    silent
    sim head nccl.version 23203
    launch gpirun -np 2 nccl-show
    silent
}

@test "prohibited and taken GPUs are left out, MPS aside" {
    gpus head=4
    sim head gpu0.mode 2
    sim head gpu1.mode 3
    sim head gpu1.pid $$
    sim head gpu2.mode 3
    launch gpirun -np 1 show CUDA_VISIBLE_DEVICES
    ran "0 head 2,3"
    said "note[gpu-left-out]" "GPU 0, as its compute mode is prohibited" "GPU 1, as pid $$ holds it"
    touch control
    launch gpirun -np 1 -x CUDA_MPS_PIPE_DIRECTORY="$PWD" show CUDA_VISIBLE_DEVICES
    ran "0 head 1,2,3"
}

@test "a busy GPU gets a warning if the job would use it, and --gpus idle leaves it out" {
    gpus head=2
    sim head gpu1.pid $$
    launch gpirun -H head:2 show
    warned gpu-busy "GPU 1 runs pid $$ of tester, with 512 MiB"
    launch gpirun -np 1 show
    silent
    launch gpirun --gpus idle -np auto show CUDA_VISIBLE_DEVICES
    ran "0 head 0"
}

@test "a translating IOMMU, where NCCL would copy between GPUs" {
    gpus head=2
    fake_folder head /sys/bus/pci/devices
    fake_file head /sys/bus/pci/devices/0000:a0:00.0/iommu_group/type DMA-FQ
    launch gpirun -H head:2 nccl-show
    warned iommu-p2p iommu=pt
    fake_file head /sys/bus/pci/devices/0000:a0:00.0/iommu_group/type identity
    launch gpirun -H head:2 nccl-show
    silent
}
