"""The base class of the parameters that a model file stores."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

Ticks = Annotated[int, Field(ge=1, le=60)]


class Settings(BaseModel):
    """Validated, immutable parameters that serialise to JSON.

    A field's name is its key in model files and in `--set`, unless it has an alias. Keys never
    change, so use `create_aliased_field` when renaming a field.
    """

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        validate_by_name=True,
        serialize_by_alias=True,
    )


def create_aliased_field(stored_key: str, **options: Any) -> Any:
    """Return a pydantic field that is read and written as `stored_key`."""
    return Field(validation_alias=stored_key, serialization_alias=stored_key, **options)
