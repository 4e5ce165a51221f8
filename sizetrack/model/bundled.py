"""Whether a whole file is somebody else's library."""

import re
from dataclasses import dataclass

from sizetrack.model.paths import is_extension, stable_name
from sizetrack.model.report import OWN
from sizetrack.model.signatures import Signatures

# Where auditwheel, delvewheel and delocate put what they bundle.
_REPAIR_FOLDER = re.compile(r"(^|/)([^/]*\.libs|\.dylibs)/")
# What the first two add to a name. Digits alone could be a date.
_REPAIR_HASH = re.compile(r"-(?![0-9]+\.)([0-9a-f]{8}|[0-9a-f]{32})\.(so|dll)(\.|$)")
_VERSION_AND_SUFFIX = re.compile(r"([-.][0-9][0-9._]*)?\.(so|dylib|dll)$|\..*", re.IGNORECASE)


@dataclass(frozen=True)
class Bundle:
    """`library` is empty for a file of the project's own."""

    library: str = ""
    known: bool = False  # the table names it, so it holds no other library's code

    @property
    def owner(self) -> str:
        """Whose code is left when the linked-in libraries have taken theirs."""
        return self.library or OWN


def bundle_of(path: str, soname: str, signatures: Signatures) -> Bundle:
    if is_extension(path):  # a binding is named after the library that it calls
        return Bundle()
    if known := signatures.of_file(soname) or signatures.of_file(path):
        return Bundle(known, known=True)
    name = path.rpartition("/")[2]
    if _REPAIR_FOLDER.search(path) or _REPAIR_HASH.search(name):
        return Bundle(_VERSION_AND_SUFFIX.sub("", stable_name(name)).lstrip("[")[:100])
    return Bundle()
