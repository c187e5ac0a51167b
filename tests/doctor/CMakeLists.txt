# What cluster/doctor.bats and cluster/inventory.bats need.
test_library(doctor-nccl doctor libnccl.so.2 nccl.c)
