"""An ordinary env:// script, with nothing in it for gpirun."""
import socket

import torch
import torch.distributed as dist

dist.init_process_group("gloo")
value = torch.tensor([dist.get_rank() + 1])
dist.all_reduce(value)
print(dist.get_rank(), socket.gethostname(), value.item(), flush=True)
dist.destroy_process_group()
