"""Packages that need one another, published on a loopback index."""

from tests.builders.archives import wheel
from tests.builders.gpu import code


def package(name, version, *needs, size=2000, files=None, extras=(), tag="py3-none-any"):
    """A wheel's file name and bytes. About half of `size` is left to download."""
    stem = f"{name.replace('-', '_')}-{version}"
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    lines += [f"Requires-Dist: {need}" for need in needs]
    lines += [f"Provides-Extra: {extra}" for extra in extras]
    content = {f"{name}/data.bin": code(name, size)} | (files or {})
    content[f"{stem}.dist-info/WHEEL"] = "Wheel-Version: 1.0\n"
    return f"{stem}-{tag}.whl", wheel(content | {f"{stem}.dist-info/METADATA": "\n".join(lines)})


def publish(index, name, version, *needs, day="2020-01-01", listing=None, **shape):
    """Returns the size of the download."""
    filename, data = package(name, version, *needs, **shape)
    index.publish(filename, data, hashed=True, uploaded=f"{day}T12:00:00Z", **(listing or {}))
    return len(data)
