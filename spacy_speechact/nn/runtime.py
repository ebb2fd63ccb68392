"""The CPU's arithmetic, and PyTorch's threads in a forked process."""

import os

import torch

_IMPORTING_PROCESS = os.getpid()


def supports_native_bfloat16(device: torch.device) -> bool:
    """Without these instructions a CPU emulates bfloat16, which is slower than float32."""
    capabilities = torch.cpu.get_capabilities()
    return device.type == "cpu" and any(map(capabilities.get, ("avx512_bf16", "amx_tile")))


def limit_threads_after_fork() -> None:
    """Torch's thread pool does not survive a fork: using it would hang."""
    if os.getpid() != _IMPORTING_PROCESS:
        torch.set_num_threads(1)
