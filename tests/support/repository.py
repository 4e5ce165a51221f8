"""A git repository with a small CUDA project, in which one commit of a hundred matters."""

import random
import subprocess

from tests.builders.archives import wheel

UNIT = """#include "{name}_config.h"
namespace demo {{
template <int N> __global__ void {name}_kernel(float* data) {{
  float value = data[threadIdx.x];
#pragma unroll
  for (int i = 0; i < {upper}_STEPS + N; ++i) value = __sinf(value) * data[i * N];
  data[threadIdx.x] = value;
}}
void {name}_launch(float* data) {{
  {name}_kernel<1><<<1, 32>>>(data);
}}
}}
"""
HOST = """#include "host.h"
namespace demo {
int gamma_table[TABLE_SIZE] = {1};
int parse_options(volatile int* data) {
#pragma GCC unroll 2000
  for (int i = 0; i < 20; ++i) data[i] = data[i + 1] * i;
  return 0;
}
}
"""
MAKEFILE = """ARCHS = 80
NVCC_FLAGS = -O1
HOST_FLAGS = -O2
libdemo.so:
\tnvcc $(NVCC_FLAGS) $(foreach a,$(ARCHS),-gencode arch=compute_$(a),code=sm_$(a)) \\
\t  -Xcompiler -fPIC -c src/add.cu src/mul.cu
\tg++ $(HOST_FLAGS) -shared -fPIC src/host.cpp add.o mul.o -o $@
"""
FILES = {
    "Makefile": MAKEFILE,
    "src/host.cpp": HOST,
    "src/host.h": '#include "limits/sizes.h"\n',
    "src/limits/sizes.h": "#define TABLE_SIZE 1000\n",
    **{f"src/{n}.cu": UNIT.format(name=n, upper=n.upper()) for n in ("add", "mul")},
    **{f"src/{n}_config.h": f"#define {n.upper()}_STEPS 30\n" for n in ("add", "mul")},
}


class Repository:
    """Commits are written by `git fast-import`, which is quick."""

    def __init__(self, path):
        self.path, self.files, self._count, self._stream = path, dict(FILES), 0, []
        path.mkdir()
        self.git("init", "--quiet", "--initial-branch=main")

    def git(self, *arguments, stdin=""):
        command = ["git", "-C", self.path, *arguments]
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=True)
        return done.stdout.strip()

    def commit(self, subject, changes=None, branch="main"):
        self._count += 1
        self.files |= changes or {}
        who = f"demo <demo@example.invalid> {1_600_000_000 + self._count} +0000"
        self._stream += [f"commit refs/heads/{branch}", f"committer {who}", _data(subject)]
        for path, text in self.files.items():
            self._stream += [f"M 644 inline {path}", _data(text)]

    def edit(self, subject, path, old, new):
        assert old in self.files[path]
        self.commit(subject, {path: self.files[path].replace(old, new)})

    def harmless(self, count, seed):
        """Many touch the files that the guilty commit does, or speak of what it changes."""
        pick = random.Random(seed).choice
        for _ in range(count):
            n, unit = self._count, pick(["add", "mul"])
            path, line = pick(
                [
                    (f"src/{unit}.cu", f"// {unit}_kernel on sm_90, note {n}"),
                    (f"src/{unit}.cu", f"static_assert({n} > 0);"),
                    (f"src/{unit}_config.h", f"// revision {n}"),
                    ("src/host.cpp", f"using Alias{n} = int;"),
                    ("Makefile", f"# consider 90 and -lineinfo, {n}"),
                    ("Makefile", f"UNUSED_{n}x = yes"),
                    (f"tests/test_{unit}.py", f"assert {unit}_kernel, {n}"),
                    ("docs/build.md", f"Use -g, sm_90, gamma_table or parse_options, {n}."),
                    (f"python/module{n}.py", "pass"),
                ]
            )
            self.commit(f"Tidy {n}", {path: f"{self.files.get(path, '')}{line}\n"})

    def save(self):
        self.git("fast-import", "--quiet", stdin="\n".join(self._stream) + "\n")
        self._stream.clear()

    def find(self, subject):
        return self.git("log", "--all", "--format=%H", f"--grep=^{subject}$")

    def build(self, folder):
        """The wheel of the files as they are now."""
        for path, text in self.files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)
        subprocess.run(["make", "--silent", "-C", folder], check=True)
        return wheel({"demo/libdemo.so": (folder / "libdemo.so").read_bytes()})


def _data(text):
    return f"data {len(text.encode())}\n{text}"
