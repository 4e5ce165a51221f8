"""What can be written: projects, sources, rules and tokens."""

from copy import copy
from typing import Any, TypeVar

from drf_spectacular.utils import OpenApiExample, extend_schema_field, extend_schema_serializer
from rest_framework import serializers
from rest_framework.request import Request

from ingest.alerts.destinations import destinations_of
from ingest.intake.listing.presets import PRESETS
from ingest.models import Destination, Project, Rule, Source, Token
from ingest.models.projects import Channel
from sizetrack.errors import SizetrackError
from sizetrack.model.limits import LIMITS
from sizetrack.remote.listing.conda import channel_location
from sizetrack.sizes import parse_size, require_unit
from sizetrack.watch.rules import RULE_KINDS

Form = TypeVar("Form", bound=serializers.BaseSerializer[Any])

_FIXED = ["project", "kind"]
_REMOTE_KINDS = [Source.Kind.INDEX, Source.Kind.LINKS, Source.Kind.CONDA]


def _names(**kwargs: Any) -> serializers.ListField:
    return serializers.ListField(
        child=serializers.CharField(max_length=100), max_length=100, required=False, **kwargs
    )


def _example(name: str, value: dict[str, Any]) -> Any:
    return extend_schema_serializer(examples=[OpenApiExample(name, value, request_only=True)])


@extend_schema_field({"type": ["integer", "string"], "description": "Bytes, or a size like 5MB."})
class SizeField(serializers.IntegerField):
    def to_internal_value(self, data: Any) -> int:
        try:
            if isinstance(data, str):
                return parse_size(require_unit(data))
            return super().to_internal_value(data)
        except SizetrackError as error:
            raise serializers.ValidationError(str(error)) from None


class _Cleaned(serializers.ModelSerializer[Any]):
    """Validates through the model's `clean`, as the commands do, and keeps what that fills in."""

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        for fixed in _FIXED:
            if self.instance and fixed in attrs and attrs[fixed] != getattr(self.instance, fixed):
                raise serializers.ValidationError({fixed: "This cannot be changed; add a new one."})
        model: Any = self.Meta.model
        self.draft = copy(self.instance) if self.instance else model()
        for name, value in attrs.items():
            setattr(self.draft, name, value)
        self.draft.full_clean()
        return {
            name: getattr(self.draft, name)
            for name, field in self.fields.items()
            if not field.read_only
        }


@_example("A project", {"name": "cupy", "repository": "https://github.com/cupy/cupy"})
class ProjectSerializer(_Cleaned):
    destinations = serializers.SerializerMethodField(help_text="Their names.")

    class Meta:
        model = Project
        fields = ["id", "name", "repository", "signatures", "digest", "destinations"]

    def get_destinations(self, project: Project) -> list[str]:
        return [each.name for each in destinations_of(project)]

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        """An address for alerts must not be dropped without a word."""
        for name in self.initial_data.keys() - self.fields.keys():
            raise serializers.ValidationError({name[:100]: "A project has no such field."})
        return super().validate(attrs)


@_example(
    "A channel",
    {"project": "cupy", "kind": "slack", "url": "https://hooks.example/T0", "variants": ["cu12*"]},
)
class DestinationSerializer(_Cleaned):
    project = serializers.SlugRelatedField("name", queryset=Project.objects.all())
    variants = _names(help_text="Globs; empty for all.")
    kinds = _names(help_text="Kinds of rule, or `digest`; empty for all.")
    text = serializers.CharField(read_only=True)

    class Meta:
        model = Destination
        fields = ["id", "project", "name", "kind", "text", "url", "secret", "variants", "kinds"]
        extra_kwargs = {
            "url": {"write_only": True},
            "secret": {"write_only": True},
            "name": {"required": False},
        }
        validators: list[Any] = []  # its `clean` says so in plainer words


@_example("An owner", {"owner": "release team", "ticket": "https://tracker.example/123"})
class AssignSerializer(serializers.Serializer[Any]):
    owner = serializers.CharField(max_length=200, required=False, allow_blank=True)
    ticket = serializers.CharField(max_length=500, required=False, allow_blank=True)


@_example(
    "An index",
    {
        "project": "cupy",
        "kind": "index",
        "packages": ["cupy-cuda12x"],
        "match": "*cp312*linux*",
        "last": 3,
    },
)
class SourceSerializer(_Cleaned):
    project = serializers.SlugRelatedField("name", queryset=Project.objects.all())
    packages = _names()
    address = serializers.CharField(read_only=True, help_text="The location without credentials.")
    allowance = SizeField(required=False, help_text="How much more of its past may be downloaded.")

    class Meta:
        model = Source
        read_only_fields = ["polled_at", "error", "warning", "matched", "skipped", "held_bytes"]
        fields = [
            "id",
            "project",
            "kind",
            "location",
            "address",
            "packages",
            "match",
            "last",
            "since",
            "channel",
            "releases_only",
            "skips_retired",
            "footprints",
            "enabled",
            "allowance",
            *read_only_fields,
        ]
        extra_kwargs = {"location": {"write_only": True}}

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        kind = self.instance.kind if self.instance else attrs["kind"]
        if kind not in _REMOTE_KINDS and (not self.instance or "location" in attrs):
            raise serializers.ValidationError(
                {"kind": "Folders are set up on the command line; pushing needs no source."}
            )
        if kind == Source.Kind.CONDA and attrs.get("location"):
            attrs["location"] = channel_location(attrs["location"])
        return super().validate(attrs)


@_example("A preset", {"project": "pytorch", "preset": "pytorch-nightly", "last": 2})
class TrackSerializer(serializers.Serializer[Any]):
    """The options of `sizetrack track`."""

    project = serializers.CharField(max_length=100)
    preset = serializers.ChoiceField(list(PRESETS), default="", allow_blank=True)
    index = serializers.CharField(default="", allow_blank=True)
    links = serializers.CharField(default="", allow_blank=True)
    conda = serializers.CharField(default="", allow_blank=True)
    packages = _names()
    match = serializers.CharField(default="", allow_blank=True)
    last = serializers.IntegerField(default=None, allow_null=True, min_value=1, max_value=100_000)
    since = serializers.DateField(default=None, allow_null=True)
    channel = serializers.ChoiceField(Channel.values, default="", allow_blank=True)
    releases_only = serializers.BooleanField(default=False)
    footprints = serializers.BooleanField(
        default=None, allow_null=True, help_text="Default: with a preset."
    )
    repository = serializers.CharField(default="", allow_blank=True)
    yes = serializers.BooleanField(default=False, help_text="To a first download of over 10 GB.")


@_example(
    "A ceiling", {"project": "pytorch", "kind": "ceiling", "limit": "850MB", "variants": ["cu*"]}
)
class RuleSerializer(_Cleaned):
    project = serializers.SlugRelatedField("name", queryset=Project.objects.all())
    variants = _names(help_text="Globs; empty for all.")
    files = _names(help_text="Globs for its files' names, of which `!` leaves one out.")
    archs = _names(help_text="An arch rule with these only requires them at the gate.")
    min_bytes = SizeField(required=False, allow_null=True)
    text = serializers.CharField(read_only=True)

    class Meta:
        model = Rule
        fields = [
            *("id", "project", "kind", "text", "enabled", "variants", "size", "binary"),
            *("min_bytes", "min_percent", "limit", "warn_percent", "days", "builds"),
            *("files", "archs", "from_budgets"),
        ]

        read_only_fields = ["from_budgets"]

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.get("limit", "").strip().lower() in LIMITS or attrs.get("binary"):
            attrs.setdefault("size", "")  # a named limit or a binary brings its own
        names = ("min_percent", "min_bytes")
        were = [getattr(self.instance, name, None) for name in names]
        now = [attrs.get(name, was) for name, was in zip(names, were, strict=True)]
        is_cleared = were != now or all(name in attrs for name in names)
        kind = RULE_KINDS[self.instance.kind if self.instance else attrs["kind"]]
        if now == [None, None] and is_cleared and "min_bytes" in kind.settings:
            raise serializers.ValidationError(
                {"min_percent": "Give a percentage, a size, or both."}
            )
        return super().validate(attrs)


@_example("For one project's CI", {"name": "nightly job", "project": "cupy"})
class TokenSerializer(serializers.ModelSerializer[Token]):
    project = serializers.SlugRelatedField(
        "name",
        queryset=Project.objects.all(),
        required=False,
        allow_null=True,
        help_text="Limits it to pushing there.",
    )
    token = serializers.CharField(
        read_only=True,
        default=None,
        allow_null=True,
        help_text="Only in the answer that creates it.",
    )

    class Meta:
        model = Token
        read_only_fields = ["created_at", "used_at", "revoked_at"]
        fields = ["id", "name", "project", "token", *read_only_fields]


@_example("With a reason", {"reason": "sm_120 is worth its 70 MB."})
class AcceptSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField(max_length=2000)


class UploadSerializer(serializers.Serializer[Any]):
    file = serializers.FileField()


def checked(kind: type[Form], request: Request) -> Form:
    form = kind(data=request.data)
    form.is_valid(raise_exception=True)
    return form
