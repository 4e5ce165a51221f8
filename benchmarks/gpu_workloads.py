"""Work for torch, CuPy and JAX. `benchmarks.slimmed` runs it, and compares the digests it prints.

It needs only those libraries: `python gpu_workloads.py torch|operators|cupy|jax`.
"""

import hashlib
import json
import os
import site
import sys
import tempfile
import warnings

os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
os.environ["XLA_FLAGS"] = "--xla_gpu_deterministic_ops=true --xla_gpu_autotune_level=0"
warnings.simplefilter("ignore")

# CuPy looks for NVIDIA's libraries in site-packages, and not along the path.
if folder := os.environ.get("SLIMMED"):
    homes = [folder, *site.getsitepackages()]
    site.getsitepackages = lambda *_: homes

SAMPLES = 3


def digest(value):
    import numpy as np

    if isinstance(value, list | tuple):
        return hashlib.sha256("".join(map(digest, value)).encode()).hexdigest()[:16]
    if hasattr(value, "detach"):
        value = value.detach().to_dense().resolve_conj().resolve_neg().cpu()
        value = (value.float() if "bfloat" in str(value.dtype) else value).numpy()
    return hashlib.sha256(
        np.asarray(value.get() if hasattr(value, "get") else value).tobytes()
    ).hexdigest()[:16]


def operators():
    """PyTorch's own samples, except those that give memory which was never written."""
    import torch
    from torch.testing._internal.common_methods_invocations import op_db

    part, parts = map(int, os.environ.get("PART", "0/1").split("/"))

    def run(op, dtype):
        torch.manual_seed(0)
        samples = zip(range(SAMPLES), op.sample_inputs("cuda", dtype), strict=False)
        return [op(each.input, *each.args, **each.kwargs) for _, each in samples]

    for op in op_db[part::parts]:
        for dtype in (torch.float32, torch.bfloat16, torch.int64):
            is_wanted = "empty" not in op.name and "jiterator" not in op.name
            if is_wanted and dtype in op.supported_dtypes("cuda"):
                yield f"{op.name}.{op.variant_test_name} {dtype}", lambda o=op, d=dtype: run(o, d)


def torch_work():
    import torch
    from torch import nn

    torch.use_deterministic_algorithms(True, warn_only=True)

    def random(*shape, dtype=torch.float32):
        torch.manual_seed(0)
        return torch.randn(*shape, device="cuda", dtype=dtype)

    def whole(*shape):
        """Sums of whole numbers do not depend on their order."""
        return random(*shape).round()

    def train(make, shape, dtype):
        data = random(*shape, dtype=dtype)
        model = make().to("cuda", dtype)
        optimiser = torch.optim.AdamW(model.parameters())
        for _ in range(2):
            optimiser.zero_grad()
            model(data).float().square().mean().backward()
            optimiser.step()
        return list(model.parameters())

    def convolutional():
        blocks = [(nn.Conv2d(n, 64, 3, padding=1), nn.BatchNorm2d(64), nn.ReLU()) for n in (3, 64)]
        return nn.Sequential(
            *blocks[0], *blocks[1], nn.MaxPool2d(2), nn.Flatten(), nn.Linear(16384, 10)
        )

    def transformer():
        return nn.TransformerEncoder(nn.TransformerEncoderLayer(256, 4, batch_first=True), 2)

    def one_rank_nccl():
        store = f"file://{tempfile.mkdtemp()}/store"
        torch.distributed.init_process_group("nccl", store, rank=0, world_size=1)
        data = random(4096)
        # With one rank, only a scaled sum launches a kernel of NCCL's.
        torch.distributed.all_reduce(data, torch.distributed._make_nccl_premul_sum(2.0))
        result = data.cpu()
        torch.distributed.destroy_process_group()
        return result

    for dtype in (torch.float32, torch.bfloat16, torch.float16):
        yield f"convolutions {dtype}", lambda d=dtype: train(convolutional, (16, 3, 32, 32), d)
        yield f"transformer {dtype}", lambda d=dtype: train(transformer, (8, 128, 256), d)
        yield (
            f"cuBLAS {dtype}",
            lambda d=dtype: random(2048, 1024, dtype=d) @ random(1024, 4096, dtype=d),
        )
    yield "LSTM", lambda: nn.LSTM(64, 64, 2, device=random(1).device)(random(20, 8, 64))[0]
    yield "cuFFT", lambda: torch.fft.rfft2(random(8, 300, 256))
    yield "cuSPARSE", lambda: whole(512, 512).relu().to_sparse_csr() @ whole(512, 64)
    yield "cuSOLVER", lambda: [*torch.linalg.svd(random(96, 64)), *torch.linalg.qr(random(96, 64))]
    yield "NCCL", one_rank_nccl


def cupy_work():
    import cupy
    from cupyx.scipy import sparse

    def random(*shape):
        return cupy.random.RandomState(0).standard_normal(shape, dtype="float32")

    yield "cuRAND", lambda: random(10_000)
    yield "CuPy's generator", lambda: cupy.random.default_rng(0).random(10_000)
    yield "Thrust", lambda: cupy.sort(random(100_000))
    yield "CUB", lambda: random(100_000).sum()
    yield "cuBLAS", lambda: random(512, 512) @ random(512, 512)
    yield "cuFFT", lambda: cupy.fft.fft2(random(300, 256))
    yield "cuSOLVER", lambda: cupy.linalg.eigh(random(64, 64))
    yield "cuSPARSE", lambda: sparse.csr_matrix(random(256, 256).round()) @ random(256, 8).round()


def jax_work():
    import jax
    import jax.numpy as jnp

    def random(*shape):
        return jax.random.normal(jax.device_put(jax.random.key(0), jax.devices("gpu")[0]), shape)

    def convolution(kernel):
        return jax.lax.conv(random(4, 16, 32, 32), kernel, (1, 1), "SAME").sum()

    yield "matmul", lambda: random(512, 512) @ random(512, 512)
    yield "convolution", lambda: jax.grad(convolution)(random(16, 16, 3, 3))
    yield "sort", lambda: jnp.sort(random(100_000))
    yield "FFT", lambda: jnp.fft.fft2(random(300, 256))
    yield "solver", lambda: [*jnp.linalg.qr(random(96, 64)), *jax.scipy.linalg.lu(random(64, 64))]


if __name__ == "__main__":
    work = {"operators": operators, "torch": torch_work, "cupy": cupy_work, "jax": jax_work}
    results = {}
    for name, run in work[sys.argv[1]]():
        try:
            results[name] = digest(run())
        except Exception as error:
            results[name] = f"error: {str(error)[:100]}"
    with open("/proc/self/maps") as maps:
        loaded = sorted({line.split()[-1] for line in maps if ".so" in line})
    print(json.dumps({"results": results, "loaded": loaded}))
