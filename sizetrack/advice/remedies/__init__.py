"""Ways to shrink a build. Each function in `REMEDIES` finds one kind."""

from collections.abc import Callable, Iterator

from sizetrack.advice.options import Anatomy, Option, Suggestion
from sizetrack.advice.remedies import (
    amd,
    archs,
    compression,
    files,
    host,
    kernels,
    libraries,
    repeats,
    spare_files,
)

REMEDIES: list[Callable[[Anatomy], Iterator[Option]]] = [
    archs.drop_archs,
    archs.prune_libraries,
    amd.merge_modes,
    amd.use_generic_targets,
    compression.compress_fatbins,
    compression.concatenate,
    compression.compress_for_size,
    compression.compress_bundles,
    compression.drop_gpu_debug_info,
    compression.deflate_archive,
    kernels.instantiate_once,
    kernels.drop_relocatable_code,
    libraries.unlink_libraries,
    libraries.drop_unlinked_libraries,
    libraries.ship_fewer_siblings,
    host.strip,
    host.remove_padding,
    files.remove_duplicates,
    files.remove_twins,
    host.split_by_processor,
    repeats.share_host_code,
    repeats.share_gpu_code,
    spare_files.leave_out_by_purpose,
    spare_files.move_data,
    spare_files.compress_data,
    spare_files.move_programs,
]
SUGGESTIONS: list[Callable[[Anatomy], Iterator[Suggestion]]] = [
    host.try_optimising,
    host.try_nanobind,
    repeats.try_cython_utility,
    libraries.try_fewer_dependencies,
    files.try_fewer_files,
]
