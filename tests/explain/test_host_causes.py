"""Host code is named by crate, package or namespace, or else by what survives stripping."""

import json
import struct

import msgspec
import pytest

from sizetrack import compare, load_report
from tests.builders.archives import report
from tests.builders.elf import elf
from tests.builders.gpu import code, library, mangled
from tests.support.comparing import causes, diff, kinds, rows, sizes
from tests.support.site import ROOT


def rust(path, build):
    scopes = "".join(f"{len(part)}{part}" for part in path.split("::"))
    return f"_ZN{scopes}17h{build:016x}E"


def crates(build, functions):
    functions = {"core::ptr::drop_in_place": 800} | functions
    return {"m.so": library(host={rust(path, build): n for path, n in functions.items()})}


def go_program(functions):
    """With a table of functions as Go 1.20 writes it, and no symbols."""
    names, rows, records, address = b"", b"", b"", 0
    for name, size in functions.items():
        rows += struct.pack("<II", address, 8 * len(functions) + 4 + len(records))
        records += struct.pack("<II", address, len(names))
        names += name.encode() + b"\0"
        address += size
    names += bytes(-len(names) % 8)
    end = 72 + len(names)
    header = b"\xf1\xff\xff\xff\0\0\1\x08" + struct.pack(
        "<8Q", len(functions), 0, 0, 72, *[end] * 4
    )
    table = header + names + rows + struct.pack("<I", address) + records
    return elf({".text": code("go", address), ".gopclntab": table})


def test_rust_crates_are_named_with_their_bytes_and_by_family():
    added = {
        "arrow_array::make": 30_000,
        "_$LT$arrow_cast..Options$u20$as$u20$core..fmt..Debug$GT$::fmt": 20_000,
        "sqlparser::parse": 40_000,
    }
    summary = diff(crates(1, {}), crates(2, added)).summary
    assert "the Rust crates arrow* (+50.0 kB) and sqlparser (+40.0 kB)" in summary


def test_a_rust_function_whose_hash_changed_has_not_moved():
    old, new = (
        crates(1, {"a::same": 9000, "a::grows": 800}),
        crates(2, {"a::same": 9000, "a::grows": 1600}),
    )
    assert list(rows(causes(old, new)["host_code", "[own]"], "symbols")) == ["a::grows"]


def test_go_packages_are_named_in_a_stripped_program():
    kept = {"runtime.main": 8000, "github.com/acme/tool/cmd.Run": 8000}
    gone = {
        "github.com/envoyproxy/go-control-plane/api/v3.(*Route).Validate": 30_000,
        "type:.eq.github.com/envoyproxy/go-control-plane/api/v3.Route": 2000,
        "google.golang.org/grpc/xds.init": 8000,
    }
    summary = diff({"bin/t": go_program(kept | gone)}, {"bin/t": go_program(kept)}).summary
    assert (
        "the Go packages github.com/envoyproxy/go-control-plane (-32.0 kB) "
        "and google.golang.org/grpc (-8.00 kB)"
    ) in summary


def test_cpp_namespaces_are_named():
    old = {mangled("demo::run"): 8000}
    summary = diff(
        *({"a.so": library(host=h)} for h in (old, old | {mangled("absl::cord"): 64_000}))
    ).summary
    assert "the C++ namespace absl:: (+64.0 kB)" in summary


@pytest.mark.parametrize(
    ("strings", "name"),
    [
        (b"\0nvJitLink error: %d\0", "nvJitLink"),
        (
            b"/root/.cargo/registry/src/index.crates.io-6f17d22bba15001f/serde-json-1.0.1/x.rs",
            "the Rust crate serde_json",
        ),
        (b"\0N5folly9ExceptionE\0", "the C++ namespace folly::"),
        (b"\0/build/_deps/snappy-src/snappy.cc\0", "snappy"),
    ],
)
def test_a_stripped_binary_gives_its_sections_and_what_arrived_in_its_strings(strings, name):
    old = {"a.so": library(host={"f": 800}, stripped=True, rodata=b"N4demo5ThingE\0")}
    new = {"a.so": library(host={"f": 80_800}, stripped=True, rodata=b"N4demo5ThingE\0" + strings)}
    assert diff(old, new).summary.endswith(
        f"By section it is .text (+80.0 kB). Strings show that {name} arrived, share unknown."
    )
    assert f"that {name} left" in diff(new, old).summary


def test_a_library_that_is_only_called_has_not_arrived():
    old = {"a.so": library(host={"f": 800}, stripped=True)}
    new = library(
        host={"f": 8800}, stripped=True, rodata=b"nvJitLink error", needed=["libnvJitLink.so.12"]
    )
    assert "arrived" not in diff(old, {"a.so": new}).summary


def test_dead_space_is_padding_and_not_code():
    data = library(host={"f": 800})
    assert sizes(causes({"a.so": data}, {"a.so": data + b"X" * 90_000})) == {
        ("padding", ""): 90_000
    }


def test_a_report_of_analyser_1_shows_no_jump_for_being_counted_another_way():
    saved = (ROOT / "tests/fixtures/releases/1.0.0/report.json").read_bytes()
    again = report({"liblz4.so": (ROOT / "tests/fixtures/cuda/liblz4.so").read_bytes()})
    assert not any(c.installed_delta for c in compare(load_report(saved), again).causes)

    def as_analyser_1(built):
        text = msgspec.json.encode(built).decode().replace('"libz"', '"[own]"')
        document = json.loads(text) | {"analyser": "1"}
        document["binaries"][0]["facts"]["bundled"] = ""
        return msgspec.convert(document, type(built))

    old, new = (
        report({"p.libs/libz-1a2b3c4d.so": library(host={"f": n})}) for n in (90_000, 90_080)
    )
    found = {(c.kind, c.subject): c for c in compare(as_analyser_1(old), new).causes}
    assert (kinds(found), sum(sizes(found).values())) == ({"host_code"}, 80)


def test_constants_that_the_compiler_names_afresh_are_not_told_as_new():
    def build(letter, size):
        return {"x.so": library(host={f"anon.{letter * 32}.30": 90_000, "decode": size})}

    summary = diff(build("a", 8000), build("b", 48_000)).summary
    assert ("anon" in summary, "decode (+40.0 kB)" in summary) == (False, True)


def test_a_long_namespace_is_named_whole():
    name = "a_namespace_of_more_than_32_letters"
    old, new = ({"x.so": library(host={mangled(f"{name}::f"): n})} for n in (8000, 48_000))
    assert f"{name}:: (+40.0 kB)" in diff(old, new).summary


def test_code_that_leaves_for_a_needed_library_is_told_with_it_and_its_dependency():
    old = {"x.so": library(host={"render": 900_000, "glue": 8000})}
    new = {
        "x.so": library(host={"glue": 8000}, needed=["librender.so.1"]),
        "demo-2.dist-info/METADATA": "Requires-Dist: engine\n",
    }
    summary = diff(old, new).summary
    assert "It now needs librender.so.1 from outside the build." in summary
    assert "The build also now depends on engine." in summary


def test_a_dropped_slice_of_a_universal_binary_is_not_blamed_on_its_symbols():
    universal = (ROOT / "tests/fixtures/cuda/universal.o").read_bytes()
    offset, size = (int.from_bytes(universal[at : at + 4], "big") for at in (16, 20))
    old, new = (report({"lib.so": data}) for data in (universal, universal[offset : offset + size]))
    assert "from code for arm64 and x86_64 to code for one processor" in compare(old, new).summary
    assert "from code for one processor to code for arm64" in compare(new, old).summary
