"""A column whose choices come from the code, so that a new one needs no migration."""

from typing import Any

from django.db import models


class KindField(models.CharField):
    def deconstruct(self) -> Any:
        name, _, args, options = super().deconstruct()
        del options["choices"]
        return name, "django.db.models.CharField", args, options

    def clone(self) -> Any:
        return models.CharField(max_length=self.max_length)
