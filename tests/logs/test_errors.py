import pytest

from kb.catalog.errors import all_errors
from tests.logs.reading import ids, read


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        ("copy returned cudaErrorMisalignedAddress", ["cuda:716"]),
        ("RuntimeError: CUDA error: misaligned address", ["cuda:716"]),
        ("loading weights: CUDA out of memory. Tried to allocate 3 GiB", ["cuda:2"]),
        ("HIP error: invalid argument", ["hip:1"]),
        ("NCCL WARN Cuda failure 'invalid argument'", ["cuda:1"]),
        ("NCCL error in: reduce.cpp:9, invalid usage, NCCL version 2.19.3", ["nccl:ncclInvalidUsage"]),
        ("CUDA error:\nout of memory", ["cuda:2"]),
        ("solver stopped: unknown error in step.cu at line 4", ["cuda:999"]),
        ("Error 802: system not yet initialized", ["cuda:802"]),
        ("CUDA error 'no kernel image is available for\nexecution on the device'", ["cuda:209"]),
        ("cuBLAS API failed with status 15", ["cublas:CUBLAS_STATUS_NOT_SUPPORTED"]),
        ("Error -11 from clBuildProgram", ["opencl:CL_BUILD_PROGRAM_FAILURE"]),
        ("ncclCommInitRank failed: invalid usage", ["nccl:ncclInvalidUsage"]),
        ("The renderer is out of GPU memory", ["cuda:2"]),
        ("CUDA error 77", ["cuda:700"]),
        ("cudaMalloc returned 2", ["cuda:2"]),
        ("cuda runtime error (48) : no kernel image is available for execution on the device", ["cuda:209"]),
        ("Check failed: e == cudaSuccess (8 vs. 0)", ["cuda:98"]),
        ("cuLaunchKernel failed: launch out of resources", ["cuda:701"]),
        ("CUDNN_STATUS_NOT_SUPPORTED_ARCH_MISMATCH", ["cudnn:CUDNN_STATUS_NOT_SUPPORTED_ARCH_MISMATCH"]),
        ("cuBLAS error 13 at gemm.cpp:5", ["cublas:CUBLAS_STATUS_EXECUTION_FAILED"]),
        ("pynvml.NVMLError_GpuIsLost", ["nvml:NVML_ERROR_GPU_IS_LOST"]),
        ("Failed to initialize NVML: Unknown Error", ["nvml:NVML_ERROR_UNKNOWN"]),
        ("operation failed: cuSolver internal error", ["cusolver:CUSOLVER_STATUS_INTERNAL_ERROR"]),
        ("zeInit gave 0x78000001", ["levelzero:ZE_RESULT_ERROR_UNINITIALIZED"]),
        ("Illegal address in cuCtxSynchronize()", ["cuda:700"]),
        ("clBuildProgram failed: BUILD_PROGRAM_FAILURE", ["opencl:CL_BUILD_PROGRAM_FAILURE"]),
        ("could not map the CUDA buffer: invalid argument", ["cuda:1"]),
        ("Unable to list CUDA devices, return status 35", ["cuda:35"]),
        ("Error in cublasSgemm(h, a, b) at mul.cpp:3, code: 13", ["cublas:CUBLAS_STATUS_EXECUTION_FAILED"]),
        ("clFinish gave -5", ["opencl:CL_OUT_OF_RESOURCES"]),
        ("vk::Device::waitIdle: ErrorDeviceLost", ["vulkan:VK_ERROR_DEVICE_LOST"]),
        ("Present failed, 887A0006", ["dxgi:DXGI_ERROR_DEVICE_HUNG"]),
        ("exit -1073741819", ["ntstatus:STATUS_ACCESS_VIOLATION"]),
        ("exit 3221225477", ["ntstatus:STATUS_ACCESS_VIOLATION"]),
        ("NET/IB : Got completion with status=12 opcode=0 vendor err 129", ["ibv:IBV_WC_RETRY_EXC_ERR"]),
        ("run.sh: line 3: 4100 Bus error  ./solve", ["signal:SIGBUS"]),
        ("[rank1]: Killed", ["signal:SIGKILL"]),
        ("worker failed (exitcode: -11)", ["signal:SIGSEGV"]),
        ("NVRM: Xid (0000:01:00): 13, Graphics Exception", ["xid:13"]),
        ("NVRM: Xid (PCI:0000:01:00 GPU-I:05 GPU-CI:00): 94, Contained", ["xid:94"]),
        ("NVRM: Xid (PCI:0000:01:00): 231, something new", ["xid:231"]),
        ("NVRM: GPU 0000:01:00.0: GPU has fallen off the bus.", ["xid:79"]),
        ("XidCriticalError: Xid=48 on Device=0", ["xid:48"]),
        ("nvidia-nvswitch2: SXid (PCI:0000:c5:00.0): 12028, Non-fatal, Link 3", ["sxid:12028"]),
        ("torch 2.3.0+rocm6.0\nRuntimeError: CUDA error: invalid device function", ["hip:98"]),
    ],
)
def test_spellings(log, expected):
    assert ids(read(log)) == expected


def test_every_symbol_is_found():
    symbols = {
        symbol: error_id
        for error_id, error in all_errors().items()
        if error["family"] not in ("signal", "xid", "sxid")
        for symbol in error["symbols"]
    }
    missed = {symbol for symbol, error_id in symbols.items() if ids(read(f"vk call gave {symbol}")) != [error_id]}
    assert not missed


@pytest.mark.parametrize(
    "log",
    [
        "sort: out of memory",
        "open /usr/local/cuda/version.txt: file not found",
        "ERROR: invalid argument: --gpus",
        "KeyError: 'gpu'",
        "r8169 0000:02:00.0 eth0: RTL8168h/8111h, XID 541, IRQ 130",
        "DETAIL: oldest xid 731 is in database 5",
        "gpu health: skipping Xid 31",
        "Compile with `TORCH_USE_CUDA_DSA` to enable device-side assertions.",
        "CUDA kernel errors might be asynchronously reported at some other API call",
        '  File "a.py", line 3, in f\n    check(status, "CUBLAS_STATUS_ALLOC_FAILED")\nKeyError: 1',
        "    if (status == cudaErrorNotReady) {",
        "$ dmesg | grep 'Xid 79'",
        "If you see CUDA out of memory errors, lower the batch size.",
        "W dso_loader.cc:64] Could not load dynamic library 'libnvinfer.so.7'; dlerror: libnvinfer.so.7: not found",
        "E cuda_blas.cc:1] Unable to register cuBLAS factory: Attempting to register factory for plugin cuBLAS",
        "n1:5:5 [0] NCCL INFO NET/Plugin: Failed to load libnccl-net.so: cannot open shared object file",
        "Installed a handler for SIGSEGV",
        "Received SIGTERM, shutting down",
        "pci 0000:00:01.0: bridge window [mem 0xc0000000-0xc00fffff]",
        "kernel: browser[912]: segfault at 10 ip 00007f sp 00007e error 4 in libc.so.6",
        "NVRM: loading NVIDIA UNIX x86_64 Kernel Module  550.54.15",
        "nvidia: module verification failed: signature and/or required key missing - tainting kernel",
        "cudaGetDeviceCount returned 0",
        "CUDA error: no error",
        "GPU errors: 0",
        "cuDNN not initialized yet, cuBLAS: not supported",
        "Vulkan layer: feature not present",
        "UserWarning: no image extension: libtorch_cuda.so: cannot open shared object file",
    ],
)
def test_harmless_mentions(log):
    report = read(log)
    assert (report.errors, report.failure_lines, report.findings) == ([], [], [])


@pytest.mark.parametrize(
    "log",
    [
        "ImportError: libcudnn.so.9: cannot open shared object file",
        "NVRM: GPU 0000:01:00.0: RmInitAdapter failed! (0x23:0x56:515)",
        "amdgpu 0000:03:00.0: ring gfx_0.0.0 timeout, signaled seq=4",
        "RuntimeError: MPS backend out of memory (MPS allocated: 9 GB)",
        "nvcc fatal   : Unsupported gpu architecture 'compute_89'",
        "[TRT] [E] Error Code 1: Cuda Runtime (something else)",
    ],
)
def test_failures_without_a_code(log):
    report = read(f"starting\n{log}")
    assert (report.errors, [line.number for line in report.failure_lines]) == ([], [2])
