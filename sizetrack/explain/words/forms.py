"""The one table of how findings are worded. `finding.py` says how a field is written."""

from sizetrack.explain.words.finding import Form

# The whole
HEADLINE = Form("{subject} {verb}: {first}, {second}")
AMOUNT = Form("{delta:delta} {is_installed:installed|to download}")
AMOUNT_AND_SHARE = Form("{delta:delta} {is_installed:installed|to download} ({percent})")
THE_BUILD = Form("the build")
UNCHANGED = Form("{subject} did not change in size")
IN_SIZE = Form("in {size} bytes, {finding}")
BY_FILES = Form("by files, in {size} bytes, {finding}")
AGAINST_THAT = Form("against that, {finding}")
ALL_ELSE = Form("all else comes to {delta:delta}")
ONLY_IN = Form("{finding} {is_installed:once installed|in the download}")
MULTIPLIED = Form("{name} {multiple}")
REGROUPED = Form("{old:4} {old:was|were} {is_split:split|merged} into {new:4}, and compared as one")
SHARED = Form(
    "code that was repeated in {holders:4} moved into one library, {library}, which they now need"
)
NO_LONGER_SHARED = Form("the code of the library {library} is now repeated in {holders:4}")
SUPPORT_REPEATED = Form(
    "{generator}'s support code, which each module repeats, {delta:grew}: it is now there "
    "{new} instead of {old}"
)
TIMES = Form("{count} times")
ONCE = Form("once")
OTHER_SLICES = Form(
    "{place} ({delta:delta} in {size} bytes) went from code for {old} to code for {new}"
)
ONE_PROCESSOR = Form("one processor")
SLICES_HIDE_ALL = Form("its other changes cannot be told apart from that")
NOW_DEPENDS = Form("the build also now depends on {packages:4}")
NO_LONGER_DEPENDS = Form("the build no longer depends on {packages:4}")
CODEC_CHANGED = Form("the fatbin codec of {place} changed from {old} to {new}")

# Pieces of sentences
WITH_BYTES = Form("{what} ({delta:delta}{remark})")
AT_LEAST = Form(" at least")
WITH_NOTE = Form("{name} ({note})")
FORMERLY = Form("{name} (formerly {old})")
WITH_PARTS = Form("{name} and its parts")
COUNTED = Form("{count:,} {what}")
FILES = Form("{count:,} {is_one:file|files}")
OTHER_FILES = Form("{count:,} other {is_one:file|files}")
FILES_IN = Form("files in {folders}")
TOP_FOLDER = Form("the top folder")
TEST_FILES = Form("test files")
BUILT_DOCS = Form("files of built docs")
HEADER_FILES = Form("header files")
IN_FOLDER = Form("{what} in {folder}")
IS_GENERATED = Form(", generated")
AMONG = Form(", {purpose}")
MOSTLY_OF = Form(", {is_all:|mostly }{names}")
IN_INSTALLED_BYTES = Form(", in installed bytes")

# Copies
COPIES = Form("{is_added:|removing }{what} {delta:added}")
ONE_COPY = Form("{path}, {is_twin:a twin|an identical copy} of {original},")
TWINS = Form("{count:,} twins of {originals:3}")
SOME_COPIES = Form("{count:,} {are_identical:identical |}copies of {originals:3}")
WHAT_A_TWIN_IS = Form("a twin ships the same code twice, differing only by patchelf or strip")
COUNTS_TWICE = Form("the change in {name} counts twice, because {copy} is a copy of it")
COUNTS_OFTEN = Form(
    "the change in {name} counts {count} times, because the others are copies of it"
)
BECAME_A_COPY = Form("{name} is {is_now:now|no longer} an identical copy of {original}")

# Libraries and files that came or went
BUNDLED = Form("{names} {names:was|were} bundled{instead}")
LINKED_IN = Form("{names} {names:was|were} linked into {place}{instead}")
IN_PLACE_OF = Form(" in place of {ways}")
MOVED_OUT = Form("{names} moved out of {place} to become {ways}")
NO_LONGER_BUNDLED = Form("{names} {names:is|are} no longer bundled")
LEFT = Form("{names} left {place}")
ONE_WAY = Form("a {is_library:needed library|dependency} ({name})")
SEVERAL_WAYS = Form("{is_library:needed libraries|dependencies}")
CAME_OR_WENT = Form("{what} {is_one:was|were} {arrived:added|removed}{instead}")
FILES_MOVED_OUT = Form("{what} {is_one:was|were} moved out to become {ways}")
MANY_FILES = Form("{what} were {arrived:added|removed}, the largest {largest}")
BUILDS_OF = Form("the {labels:5} {labels:build|builds} of {family}")
LIKE_BUILDS_OF = Form("the {count} {label} builds of {family}")
SHIPPED_COMPRESSED = Form("files of the same names {arrived:were|are now} shipped compressed")
INCLUDES = Form("that includes {parts}{size}")
OFFSET_BY = Form("{parts}, against {others}")
THE_REST = Form("the rest")
BYTES_OF = Form("{is_floor:at least |}{delta:size} of {name}")
MAY_HAVE_MOVED = Form(
    "those bytes may have {arrived:come from the former|moved to the new} "
    "{packages:dependency|dependencies} {packages}"
)

# Files that changed
GREW = Form("{what} {delta:grew}")
KINDS_GREW = Form("the {kinds}{has_more:, among others,|} {delta:grew}{leader}")
LED_BY = Form(", led by {name}")
ARCHIVE_COMPRESSION = Form("{delta:weaker|better} archive compression {delta:added}")
ARCHIVE_HEADERS = Form("the archive's own headers {delta:grew}")
LEFTOVERS = Form("fatbin headers, unreadable bytes and rounding {delta:grew}")

# Archs
ARCHS = Form("{finding}{libraries}")
FIRST_GPU_CODE = Form("GPU code in {place}, which had none, {delta:added} for {archs:12}")
LAST_GPU_CODE = Form("dropping all GPU code from {place} {delta:added} for {archs:12}")
SAME_KERNELS = Form("each holds the same kernels")
STUBS_FILLED = Form("real code for {archs:12}, where {place} had only stubs, {delta:added}")
STUBS_KEPT = Form("dropping {archs:12} from {place}, which keeps only stubs, {delta:added}")
WHOLE_ARCHS = Form("{arrived:the new|dropping} {archs:12} {delta:added}")
ARCHS_ADDED_TO = Form("building {place} for {archs:12} too {delta:added}")
ARCHS_DROPPED_FROM = Form("dropping {archs:12} from {place} {delta:added}")
ALL_IN = Form(", all of it in {libraries:5}")
PART_IN = Form(", {delta:size} of it in {libraries:5}")
PTX = Form("{arch} PTX")

# GPU code
GREW_IN = Form("{what} {delta:grew} in {place}")
OWN_GPU_CODE = Form("the project's own GPU code")
UNKNOWN_GPU_CODE = Form("GPU code of unknown origin")
GPU_CODE = Form("GPU code")
GPU_CODE_OF = Form("the GPU code of {libraries}")
RELOCATABLE = Form(
    "it {delta:now|no longer} holds the relocatable code that -rdc leaves in __nv_relfatbin"
)
SOURCE_FILES = Form("the {age}source {units:file|files} {units}")
NEW_OR_REMOVED = Form("{delta:new|removed} ")
LED_BY_KERNELS = Form("that is led by the kernels {families}")
KERNEL_COUNT = Form("it has {count:,} {delta:more|fewer} {is_one:kernel|kernels}")
MOSTLY_WHOLE_UNITS = Form("most of that is in source files that are {delta:new|gone}")
UNITS_GAIN_ARCHS = Form("{which} {is_one:is|are} now built for {archs:12} too")
UNITS_LOSE_ARCHS = Form(
    "{which} {is_one:is|are} no longer built for {archs:12}, while others still are"
)
SOME_UNITS = Form("some source files")
NAMED_UNITS = Form("{count} source {units:file|files} ({units})")
MANY_UNITS = Form("{count:,} source files")
SOME_ARCHS = Form("{delta:more|some} archs")
GPU_DEBUG_INFO = Form("debug information inside the GPU code of {place} {delta:grew}")
LINE_INFO = Form(
    "that code is {delta:now|no longer} compiled with line or debug information (-lineinfo, -G)"
)
PACKS_DIFFERENTLY = Form("GPU code that packs {delta:worse|better} in the archive {delta:added}")
FATBIN_COMPRESSION = Form("{delta:weaker|better} fatbin compression {delta:added}")
SAME_CODEC = Form("about the same code is stored with the same codec, {codec}")
CODE_FOR = Form("the {archs:12} code of {place}")
COMPRESSED = Form("{what} is {is_now:now|no longer} compressed with {codec}")
OTHER_CODEC = Form("{what} went from {old} to {new}")

# Host code
HOST_CODE = Form("host code and data")
HOST_CODE_OF = Form("the host code of {libraries}")
BUNDLED_CODE = Form("the code and data of bundled {libraries} {delta:grew}")
NEEDS_FROM_OUTSIDE = Form("it {delta:no longer|now} needs {libraries:3} from outside the build")
DEBUG_INFO = Form("debug information {delta:grew} in {place}{remark}")
FROM_NONE = Form(", {delta:from|to} none")
SYMBOL_TABLES = Form("symbol tables {delta:grew} in {place}{remark}")
STRIPPED = Form(", {delta:no longer|now} stripped")
PADDING = Form("padding, the empty space outside any section, {delta:grew} in {place}")
APPENDED = Form("the space outside any section, padding or appended data, {delta:grew} in {place}")
BY_SECTION = Form("by section it is {sections}{size}")
TRACES = Form("strings show that {names} {delta:arrived|left}, share unknown")
OPPOSED_TRACES = Form("{names} {delta:left|arrived}")
NAMES = Form("{names:5}")
CRATES = Form("the Rust {is_one:crate|crates} {names:5}")
GO_PACKAGES = Form("the Go {is_one:package|packages} {names:5}")
NAMESPACES = Form("the C++ {is_one:namespace|namespaces} {names:5}")

# Dependencies
THE_INSTALL = Form("{is_whole:the|what was measured of the} install")
WITH_DEPENDENCIES = Form("with dependencies, the {is_whole:|measured part of the }install")
DIVISION = Form("in {size} bytes, the wheel itself {own}{others}")
AND_DEPENDENCIES = Form(" and its dependencies {change}{counts}")
PACKAGE_COUNTS = Form(", from {old} to {new:,} {is_one:package|packages}")
CHANGED = Form("{delta:grew}")
STAYED = Form("stayed as before")
WHOLE_UNKNOWN = Form("the whole change is unknown, for want of a size for {packages}")
DEPENDENCY_ADDED = Form(
    "the dependency {name} {version} ({delta:delta}) was added, for {needed_by}"
)
DEPENDENCY_REMOVED = Form("the dependency {name} {version} ({delta:delta}) was removed")
DEPENDENCIES = Form("the dependencies {names} were {arrived:added|removed}")
MORE = Form("{count} more")
SEEMS_TO_CHANGE = Form(
    "{name} ({delta:delta}) only seems to change: it is unmeasured in the {in_old:old|new} one"
)
REPLACED = Form("{new} took the place of {old} ({delta:delta})")
OTHER_WHEEL = Form("the dependency {name} {version} now comes as another wheel ({delta:delta})")
UPGRADED = Form(
    "the dependency {name} was {is_up:upgraded|downgraded} from {old} to {new} ({delta:delta})"
)
LEFT_THE_WHEEL = Form(
    "{what} left the wheel ({inside:delta}) and arrived as {home} ({outside:delta}), for {net}"
)
CAME_INTO_THE_WHEEL = Form(
    "{what} came into the wheel ({inside:delta}) in place of {home} ({outside:delta}), for {net}"
)
HOMES = Form("{names:the dependency |dependencies}{only}")
NET = Form("{delta:size} {is_less:less|more} in all")

# Labels, for the axis of a chart
LABEL_COPY = Form("Copy: {name}")
LABEL_ADDED = Form("{name} {arrived:added|removed}")
LABEL_ARCH = Form("{name} {arrived:added|dropped}")
LABEL_GREW = Form("{name} {delta:grew|shrank}")
LABEL_CHANGED = Form("{name} changed")
LABEL_MOVED = Form("{names:3} moved {is_out:out|in}")
LABEL_GPU_DEBUG_INFO = Form("GPU debug information")
LABEL_GPU_CODE = Form("GPU code {name}")
LABEL_GPU_COMPRESSION = Form("Fatbin compression")
LABEL_DEBUG_INFO = Form("Debug information")
LABEL_SYMBOL_TABLES = Form("Symbol tables")
LABEL_PADDING = Form("Padding")
LABEL_HOST_CODE = Form("Host code {name}")
LABEL_OTHER_FILES = Form("Changed: {name}")
LABEL_ARCHIVE_COMPRESSION = Form("Archive compression")
LABEL_OTHER = Form("Other")
