"""Reading, validating and writing TOML config files."""

import difflib
import os
import tomllib
from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tomlkit
from pydantic import ValidationError

from ...core.errors import DepthactError
from ...devices.atomic import write_atomically
from ...devices.cameras import DEVICE_TYPES
from ...devices.files.base import translate_read_errors
from ...models.store import bundled_models
from .config import DEFAULT_LEVEL_KEY, Config, PresentationConfig, Table, ZoneConfig

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

CONFIG_SUFFIX = ".toml"
MAX_CONFIG_BYTES = 256 * 1024
_MAX_REPORTED_ERRORS = 5
_PATH_KEYS = ("source", "model", "log")
_TABLES: dict[str, type[Table]] = {
    "": Config,
    "zone": ZoneConfig,
    "presentation": PresentationConfig,
}
_EXPECTED_TYPES = {
    "model_type": "a table",
    "dict_type": "a table",
    "list_type": "a list in square brackets",
    "string_type": "text in quotation marks",
    "float_type": "a number without quotation marks",
    "int_type": "a whole number without quotation marks",
    "bool_type": "true or false, without quotation marks",
}


def load_config(path: Path) -> Config:
    """Read and validate a config file. Its relative paths are resolved against its directory."""
    try:
        values = tomllib.loads(_read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise DepthactError(
            f"{path} is not valid TOML: {error}. Put text in straight quotation marks, and a "
            "Windows path in single ones."
        ) from None
    config = validate_config(values, str(path))
    directory = path.absolute().parent
    resolved_paths = {
        key: str(directory / os.path.expanduser(value))  # noqa: PTH111 (pathlib raises for ~name)
        for key in _PATH_KEYS
        if (value := getattr(config, key)) and not _is_keyword(key, value)
    }
    source = (config.source or "").lower()
    if _is_keyword("source", source) and not (directory / (config.source or "")).exists():
        resolved_paths["source"] = source  # such as "Kinect"
    return config.model_copy(update=resolved_paths)


def validate_config(values: Mapping[str, object], origin: str) -> Config:
    """Return `values` as a `Config`. Errors start with `origin`, and name the key and a remedy."""
    try:
        return Config.model_validate(values)
    except ValidationError as error:
        messages = map(_describe_error, error.errors()[:_MAX_REPORTED_ERRORS])
        raise DepthactError("\n".join(f"{origin}: {message}" for message in messages)) from None
    except DepthactError as error:
        raise DepthactError(f"{origin}: {error}") from None


def override_config(config: Config, options: Mapping[str, object]) -> Config:
    """Apply command-line `options`. A table is merged by key, and other values are replaced."""
    values = config.dump_values()
    for key, value in options.items():
        values[key] = values.get(key, {}) | value if isinstance(value, dict) else value
    return validate_config(values, "The command line")


def save_config(config: Config, path: Path) -> None:
    """Write `config` atomically. An existing config file keeps its comments and its key order.

    Any other file is not replaced. Paths inside the file's directory are written as relative.
    """
    document, previous_values = tomlkit.document(), {}
    if path.exists():
        try:
            previous_values = load_config(path).model_dump(by_alias=True, exclude_unset=True)
        except DepthactError as error:
            raise DepthactError(
                f"{path} was not replaced, because it is not a valid config file. Choose another "
                f"name, or correct it. {error}"
            ) from None
        document = tomlkit.parse(_read_text(path))
    all_values = config.model_dump(by_alias=True, exclude_none=True)
    values = _select_values(all_values, config.dump_values(), previous_values)
    for key in _PATH_KEYS:
        if key in values and not _is_keyword(key, values[key]):
            values[key] = _format_path(key, Path(values[key]), path.absolute().parent)
    if list(config.sensitivity) == [DEFAULT_LEVEL_KEY]:
        values["sensitivity"] = config.sensitivity[DEFAULT_LEVEL_KEY]
    _update_table(document, values)
    try:
        data = tomlkit.dumps(document).encode()
    except UnicodeEncodeError:
        raise DepthactError(f"{path} was not saved: a path is not UTF-8. Rename it.") from None
    with write_atomically(path.resolve()) as file:
        file.write(data)


def _read_text(path: Path) -> str:
    with translate_read_errors(path):
        if not path.is_file():
            raise DepthactError(f"There is no config file {path}. Check its path.")
        if path.stat().st_size > MAX_CONFIG_BYTES:
            raise DepthactError(f"{path} exceeds a config file's limit of 256 kB. Check its path.")
        try:
            return path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise DepthactError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _is_keyword(key: str, value: str) -> bool:
    """Return whether `value` names a camera, the simulator or a bundled model, and not a path."""
    if key == "model":
        return value.lower() in bundled_models()
    return key == "source" and value in (*DEVICE_TYPES, "sim")


def _format_path(key: str, path: Path, directory: Path) -> str:
    if not path.absolute().is_relative_to(directory):
        return str(path.absolute())
    relative_path = path.absolute().relative_to(directory).as_posix()
    return f"./{relative_path}" if _is_keyword(key, relative_path) else relative_path


def _select_values(values: dict[str, Any], *selections: Mapping[str, Any]) -> dict[str, Any]:
    """Return the items of the nested `values` whose keys are in any of `selections`."""
    selected = {}
    for key, value in values.items():
        if matches := [selection[key] for selection in selections if key in selection]:
            selected[key] = _select_values(value, *matches) if isinstance(value, dict) else value
    return selected


def _update_table(table: MutableMapping[str, Any], values: Mapping[str, Any]) -> None:
    for key in set(table) - set(values):
        del table[key]
    for key, value in values.items():
        if isinstance(value, dict) and isinstance(table.get(key), dict):
            _update_table(table[key], value)
        elif key not in table or table[key] != value:
            table[key] = value


def _describe_error(error: "ErrorDetails") -> str:
    location = [str(part) for part in error["loc"] if not isinstance(part, int)]
    if error["type"] == "extra_forbidden":
        return _describe_unknown_key(".".join(location[:-1]), location[-1])
    key = ".".join(location).replace(f"sensitivity.{DEFAULT_LEVEL_KEY}", "sensitivity")
    if error["type"] == "value_error":
        return f"{key}: {error['ctx']['error']}"
    expected_type = _EXPECTED_TYPES.get(error["type"])
    remedy = f"Give {expected_type}" if expected_type else error["msg"].replace("Input", "It")
    return f"{key} is {error['input']!r:.60}. {remedy}."


def _describe_unknown_key(table_name: str, key: str) -> str:
    keys_by_table = {
        name: [field.alias or key for key, field in table.model_fields.items()]
        for name, table in _TABLES.items()
    }
    message = f"There is no key {key!r}" + (f" in [{table_name}]." if table_name else ".")
    for name, keys in keys_by_table.items():
        if key in keys:
            position = f"under [{name}]" if name else "above the first [table] heading"
            return f"{message} Move it {position}."
    keys = keys_by_table[table_name]
    if nearest_keys := difflib.get_close_matches(key.lower(), keys, n=1, cutoff=0.55):
        return f"{message} Did you mean {nearest_keys[0]!r}?"
    return f"{message} The keys are {', '.join(keys)}."
