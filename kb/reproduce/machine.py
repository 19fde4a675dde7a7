"""What this machine has: its GPU, its toolkit and its Python modules."""

import os
import re
import subprocess

from kb.catalog.gpus import gpu_named

# The interpreter that reproducers name. gpukb's own, under pipx or uv, would hold no PyTorch.
PYTHON = "python3"
PROBE_SECONDS = 120

# Each of these would hide or change a recorded failure.
_INTERFERING = (
    "CUBLAS_WORKSPACE_CONFIG",
    "CUDA_LAUNCH_BLOCKING",
    "NVIDIA_TF32_OVERRIDE",
    "PYTORCH_ALLOC_CONF",
    "PYTORCH_CUDA_ALLOC_CONF",
    "PYTORCH_NO_CUDA_MEMORY_CACHING",
    "XLA_PYTHON_CLIENT_ALLOCATOR",
    "XLA_PYTHON_CLIENT_MEM_FRACTION",
    "XLA_PYTHON_CLIENT_PREALLOCATE",
)
_FIND_MODULE = "import importlib.util, sys; sys.exit(importlib.util.find_spec(sys.argv[1]) is None)"
_MODULE_VERSIONS = """
import importlib, sys
module = importlib.import_module(sys.argv[1])
print(getattr(module, "__version__", ""))
print(getattr(getattr(module, "version", None), "cuda", None) or "")
"""


def program_environment() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name not in _INTERFERING}
    # PCI order makes CUDA number the GPUs as nvidia-smi does, so that the GPU recorded is the GPU used.
    return kept | {"CUDA_DEVICE_ORDER": "PCI_BUS_ID", "PYTHONUNBUFFERED": "1", "LC_ALL": "C.UTF-8", "NO_COLOR": "1"}


def gpu_and_driver() -> tuple[str, str] | None:
    """The first GPU that CUDA programs would see, and the driver's version."""
    first = os.environ.get("CUDA_VISIBLE_DEVICES", "0").partition(",")[0].strip()
    if first in ("", "-1"):
        return None
    # nvidia-smi cannot select a MIG instance by its UUID.
    selected = "0" if first.startswith("MIG-") else first
    answer = _ask("nvidia-smi", f"--id={selected}", "--query-gpu=name,driver_version", "--format=csv,noheader")
    if not (match := re.search(r"^(.+), (\d[\d.]*)$", answer or "", re.MULTILINE)):
        return None
    gpu = gpu_named(match[1])
    return str(gpu["name"]) if gpu else match[1], match[2]


def toolkit_version() -> str | None:
    match = re.search(r"release (\d+\.\d+)", _ask("nvcc", "--version") or "")
    return match[1] if match else None


def has_module(module: str) -> bool:
    return _ask(PYTHON, "-c", _FIND_MODULE, module) is not None


def module_versions(module: str) -> tuple[str, str]:
    """A module's version and the CUDA version that it says it was built for; each empty if unknown."""
    version, cuda = ["", "", *(_ask(PYTHON, "-c", _MODULE_VERSIONS, module) or "").splitlines()][-2:]
    return version, cuda


def _ask(*command: str) -> str | None:
    """What a command prints, or None if it is absent or fails."""
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=PROBE_SECONDS
        )
    except OSError, subprocess.TimeoutExpired:
        return None
    return done.stdout if done.returncode == 0 else None
