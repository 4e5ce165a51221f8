import pytest

from sizetrack.errors import SizetrackError
from sizetrack.model.names import family, mask, unit_name
from tests.builders.archives import report
from tests.builders.elf import elf
from tests.builders.gpu import Unit, code, compressed_bundle, library, mangled, offload_bundle

OURS, THEIRS = ("sm_70", "sm_75"), ("sm_35", "sm_61", "sm_70")


def owners(*units, **options):
    (binary,) = report({"pkg/libdemo.so": library(*units)}, **options).binaries
    return {unit.name: unit.component for unit in binary.detail.units}


def own(name):
    return Unit(name, {mangled(f"demo::{name}"): 900}, OURS)


def vendor(name, kernel):
    return Unit(name, {kernel: 900} if kernel else {}, THEIRS)


@pytest.mark.parametrize(
    ("component", "kernel"),
    [
        ("cuDNN", mangled("cudnn::cnn::wgrad")),
        ("cuBLAS", "volta_sgemm_32x128_lower_tn"),
        ("cuFFT", mangled("spRadix0016A::kernel1Mem")),
        ("cuSPARSE", mangled("cusparse::csrmv")),
        ("cuSOLVER", mangled("geqr2_smem")),
        ("cuRAND", mangled("gen_sequenced")),
        ("NCCL", "ncclKernel_AllReduce_RING_LL_Sum_float"),
        ("MAGMA", "magmablas_sgemm_kernel"),
    ],
)
def test_a_linked_in_library_is_known_by_its_kernels(component, kernel):
    assert owners(own("ops"), vendor("v", kernel)) == {"ops": "[own]", "v": component}


def test_neighbours_settle_units_with_plain_names_or_no_kernel():
    found = owners(
        own("ops"),
        vendor("a", mangled("cudnn::a")),
        vendor("plain", "helper"),
        vendor("empty", ""),
        vendor("b", mangled("cudnn::b")),
    )
    assert found == {"ops": "[own]", **dict.fromkeys(["a", "plain", "empty", "b"], "cuDNN")}


def test_cublas_kernels_in_the_midst_of_cudnn_are_its_own_copies():
    found = owners(
        vendor("a", mangled("cudnn::a")),
        vendor("copy", "volta_sgemm_32x128_tn"),
        vendor("b", mangled("cudnn::b")),
    )
    assert found["copy"] == "cuDNN"


def test_magma_kernels_in_the_midst_of_cublas_are_its_own_copies():
    gemm = "volta_sgemm_32x128_tn"
    assert (
        owners(vendor("a", gemm), vendor("copy", "magma_sgemm_kernel"), vendor("b", gemm))["copy"]
        == "cuBLAS"
    )


def test_mentioning_a_library_or_using_its_headers_does_not_make_code_the_librarys():
    mention = Unit("mention", {"_ZN4demo4convEP12cudnnContext": 900}, OURS)
    header = Unit("sort", {mangled("cub::DeviceRadixSort"): 900}, OURS)
    found = owners(mention, header, vendor("v", mangled("cudnn::a")))
    assert (found["mention"], found["sort"]) == ("[own]", "[own]")


def test_what_nothing_speaks_for_is_unknown():
    stranger = Unit("stranger", {"helper": 900}, ("sm_90",))
    found = owners(
        own("ops"), vendor("a", mangled("cudnn::a")), stranger, vendor("b", mangled("cusparse::b"))
    )
    assert found["stranger"] == "[unknown]"


def test_stripping_changes_no_gpu_bytes_owner():
    units = (
        own("ops"),
        vendor("a", mangled("cudnn::a")),
        vendor("empty", ""),
        vendor("b", mangled("cudnn::b")),
    )
    whole, stripped = (
        report({"libdemo.so": library(*units, stripped=s)}).binaries[0] for s in (False, True)
    )
    assert whole.components["cuDNN"].gpu_bytes == stripped.components["cuDNN"].gpu_bytes > 0


@pytest.mark.parametrize(
    ("path", "bundled"),
    [
        ("demo.libs/libcudnn-1a2b3c4d.so.8.0.5", "cuDNN"),
        ("demo/lib/cublasLt64_11.dll", "cuBLAS"),
        ("demo/nccl.cpython-38-x86_64-linux-gnu.so", ""),
        ("demo/cusparse.cp38-win_amd64.pyd", ""),
    ],
)
def test_a_bundled_library_is_known_by_its_name_and_a_binding_to_it_is_not(path, bundled):
    assert report({path: library()}).binaries[0].facts.bundled == bundled


def test_host_code_is_attributed_by_symbol():
    host = {
        "mkl_blas_dgemm": 9000,
        mangled("dnnl::impl::conv"): 8000,
        mangled("google::protobuf::Parse"): 7000,
        mangled("llvm::Pass"): 6000,
        "dgemm_kernel_HASWELL": 5000,
        mangled("demo::run"): 300,
    }
    (binary,) = report({"libdemo.so": library(host=host)}).binaries
    sizes = {name: size.bytes for name, size in binary.components.items() if name != "[host]"}
    assert sizes == {
        "MKL": 9000,
        "oneDNN": 8000,
        "protobuf": 7000,
        "LLVM": 6000,
        "OpenBLAS": 5000,
        "[own]": 300,
    }
    assert ("demo::", 300) in [(each.name, each.bytes) for each in binary.detail.namespaces]


def test_a_project_can_add_a_library_and_that_makes_another_analyser():
    signatures = "[FlashAttention]\nkernels = ['flash::']"
    assert (
        owners(own("ops"), vendor("v", mangled("flash::fwd")), signatures=signatures)["v"]
        == "FlashAttention"
    )
    assert report({}, signatures=signatures).analyser != report({}).analyser


@pytest.mark.parametrize(
    "text", ["[X]\nkernels = ['(']", "[X]\nkernel = []", "not toml", "['[own]']"]
)
def test_wrong_signatures_are_refused(text):
    with pytest.raises(SizetrackError):
        report({}, signatures=text)


def test_a_kernel_compiled_in_two_units_wastes_one_copy():
    shared = {mangled("demo::sort"): 8000}
    (binary,) = report(
        {"libdemo.so": library(Unit("a", shared, OURS), Unit("b", shared, OURS))}
    ).binaries
    (kernel,) = binary.detail.kernels
    assert (kernel.family, kernel.copies, kernel.archs) == (
        "demo::sort",
        2,
        dict.fromkeys(OURS, 16_000),
    )
    assert kernel.wasted_bytes * 2 == kernel.bytes


def test_per_build_hashes_are_masked():
    first, second = (
        f"_ZN2at41_GLOBAL__N__{h}_9_Reduce_cu_{h}6kernelEv" for h in ("1a2b3c4d", "5e6f7a8b")
    )
    assert mask(first) == mask(second)
    assert family(mask(first)) == "at::(anonymous)::kernel"
    assert unit_name("tmpxft_000019e0_00000000-5_Activation.compute_75.cudafe1.cpp") == "Activation"


@pytest.mark.parametrize(("version", "codec"), [(1, "zlib"), (2, "zstd"), (3, "zstd")])
def test_compressed_rocm_bundles_are_divided_by_arch(version, codec):
    bundle = compressed_bundle(
        offload_bundle({"gfx908": code("a", 8192), "gfx90a": code("b", 16384)}), version, codec
    )
    found = report({"libdemo.so": elf({".hip_fatbin": bundle + bytes(100) + bundle})})
    archs = found.binaries[0].archs
    assert (archs["gfx908"].expanded_bytes, archs["gfx90a"].expanded_bytes, found.warnings) == (
        16384,
        32768,
        [],
    )
    assert archs["gfx90a"].bytes == pytest.approx(2 * archs["gfx908"].bytes, abs=8)
