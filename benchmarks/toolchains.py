"""Take the advice in real projects, and rebuild them: `python -m benchmarks.toolchains [NAME...]`.

It needs gcc, CMake, cargo, go and Cython, and pip fetches each build backend.
"""

import random
import re
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from sizetrack import advise, compare
from tests.builders.archives import measure, report
from tests.support.compilers import FUNCTIONS

PROJECT = '[project]\nname = "demo"\nversion = "1.0"\n'
BACKENDS = {
    "setuptools": ("setuptools", "setuptools.build_meta"),
    "scikit-build-core": ("scikit-build-core", "scikit_build_core.build"),
    "meson": ("meson-python", "mesonpy"),
    "maturin": ("maturin", "maturin"),
    "hatch": ("hatchling", "hatchling.build"),
    "poetry": ("poetry-core", "poetry.core.masonry.api"),
    "pdm": ("pdm-backend", "pdm.backend"),
    "uv": ("uv_build", "uv_build"),
}
NOISE = random.Random(0).randbytes(60_000).hex()
SPARE = ["tests/__init__.py", "tests/data/big.txt", "docs/_build/a.html", "static/app.js.map"]
CPP = FUNCTIONS.format(name="demo")
RUST = """use std::collections::BTreeMap;
#[no_mangle] pub extern "C" fn count(n: u32) -> usize {
    let map: BTreeMap<String, u32> = (0..n).map(|i| (format!("{i:x}"), i)).collect();
    format!("{map:?}").len()
}
"""
GO = """package main
import "C"
import "encoding/json"
//export Count
func Count() int { text, _ := json.Marshal([]int{1}); return len(text) }
func main() {}
"""
NATIVE = {
    "setuptools": {
        "setup.py": "from setuptools import Extension, setup\nsetup(ext_modules=[Extension(\n"
        '"demo.core", ["core.cpp"],\n#HERE\n)])\n',
        "MANIFEST.in": "graft src/demo\n",
    },
    "scikit-build-core": {
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.18)\nproject(demo CXX)\n"
        "set(CMAKE_CXX_STANDARD 17)\n#HERE\n"
        "add_library(core SHARED core.cpp)\ntarget_compile_options(core PRIVATE -g)\n"
        "install(TARGETS core DESTINATION demo)\n"
    },
    "meson": {
        "meson.build": "project('demo', 'cpp', default_options: ['cpp_std=c++17'])\n#HERE\n"
        "py = import('python').find_installation(pure: false)\n"
        "py.extension_module('core', 'core.cpp', install: true, subdir: 'demo')\n"
        "install_subdir('src/demo', install_dir: py.get_install_dir(),\n#LATER\n)\n"
    },
    "maturin": {
        "Cargo.toml": '[package]\nname = "demo"\nversion = "1.0.0"\nedition = "2021"\n'
        '[[bin]]\nname = "count"\npath = "main.rs"\n',
        "main.rs": RUST + 'fn main() { println!("{}", count(9)); }\n',
    },
}


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert not done.returncode, done.stdout[-2000:] + done.stderr[-2000:]


def write(files):
    folder = Path(tempfile.mkdtemp(dir=SCRATCH.name))
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder


def built(files, *settings):
    folder = write(files)
    run(folder, sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", "out", *settings, ".")
    (wheel,) = (folder / "out").iterdir()
    return measure(wheel.read_bytes(), wheel.name)


def following(files, how):
    """With the advised lines in the file that they name."""
    place, _, lines = how.partition("\n")
    name = re.match(r"In ([\w.]+)", place)[1]
    text = files[name]
    header, _, rest = lines.partition("\n")
    if "install_subdir" in place:
        return files | {name: text.replace("#LATER", lines)}
    if header in text:
        return files | {name: text.replace(header, f"{header}\n{rest}")}
    return files | {name: text.replace("#HERE", lines) if "#HERE" in text else f"{text}\n{lines}\n"}


def tell(title, remedy, before, after):
    real = before.installed_bytes - after.installed_bytes
    said = getattr(remedy, "installed_saving", 0)
    error = f"{said / real - 1:+.1%}" if said and real else "unknown"
    print(f"| {title} | {remedy.kind} | {real:,} | {error} |", flush=True)


def remedies(of):
    advice = advise(of)
    return {each.kind: each for each in (*advice.advice, *advice.worth_trying)}


def with_backend(name):
    requirement, module = BACKENDS[name]
    settings = (
        f'[build-system]\nrequires = ["{requirement}"]\nbuild-backend = "{module}"\n{PROJECT}'
    )
    if name == "maturin":
        settings += '[tool.maturin]\nbindings = "bin"\npython-source = "src"\n'
    files = {"pyproject.toml": settings, "core.cpp": CPP, "src/demo/__init__.py": ""}
    files |= NATIVE.get(name, {})
    if name == "setuptools":
        files["setup.py"] = files["setup.py"].replace("setup(", 'setup(package_dir={"": "src"},')
    spare = {f"src/demo/{path}": f"# {path} {NOISE}" for path in SPARE}
    for kinds, start in (
        (["drop_tests", "drop_built_docs", "drop_source_maps"], files | spare),
        (["strip", "optimise_for_size"] * (name in NATIVE), files),
    ):
        unstripped = ["-Cinstall.strip=false"] * (name == "scikit-build-core")
        for kind in kinds:
            before = built(start, *unstripped)
            remedy = remedies(before)[kind]
            if not remedy.how.startswith("In "):
                continue
            changed = following(start, remedy.how)
            if name == "setuptools" and "packages.find" in remedy.how:
                changed["pyproject.toml"] += 'where = ["src"]\n'
            tell(name, remedy, before, built(changed, *unstripped * (kind != "strip")))


def library(folder, *names):
    return report({f"demo/{name}": (folder / name).read_bytes() for name in names})


def with_go():
    folder = write({"main.go": GO, "go.mod": "module demo\ngo 1.20\n"})
    output = "-buildmode=c-shared", "-o", "libdemo.so"
    run(folder, "env", "CGO_ENABLED=1", "CC=gcc", "go", "build", *output)
    before = library(folder, "libdemo.so")
    remedy = remedies(before)["strip"]
    command = shlex.split(remedy.how.partition("\n")[2])
    run(folder, "env", "CGO_ENABLED=1", "CC=gcc", *command, *output)
    tell("Go", remedy, before, library(folder, "libdemo.so"))


def with_cython():
    modules = [f"m{n}" for n in range(5)]
    source = "def total{}(double[:, :] data):\n    return data[0, 0] + data.shape[0]\n"
    folder = write({f"{name}.pyx": source.format(name) for name in modules})
    cython, builds = [sys.executable, "-m", "cython"], []
    for flags in ([], ["--shared", "demo._cyutility"]):
        run(folder, *cython, *flags, *(f"{name}.pyx" for name in modules))
        if flags:
            run(folder, *cython, "--generate-shared", "_cyutility.c")
        names = [*modules, *["_cyutility"] * bool(flags)]
        for name in names:
            include = f"-I{sysconfig.get_path('include')}"
            run(
                folder,
                "gcc",
                "-O2",
                "-fPIC",
                "-shared",
                include,
                f"{name}.c",
                "-o",
                f"{name}.abi3.so",
            )
        builds.append(library(folder, *(f"{name}.abi3.so" for name in names)))
    tell("Cython", remedies(builds[0])["share_cython_utility"], *builds)
    print(compare(*builds).summary)
    assert "share_cython_utility" not in remedies(builds[1])


SCRATCH = tempfile.TemporaryDirectory()
if __name__ == "__main__":
    others = {"go": with_go, "cython": with_cython}
    for each in sys.argv[1:] or [*others, *BACKENDS]:
        others[each]() if each in others else with_backend(each)
