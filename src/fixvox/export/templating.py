"""Fills in templates, which are written for the default name."""

import re
from collections.abc import Collection
from pathlib import Path

from fixvox.errors import FixvoxError
from fixvox.export import c_source
from fixvox.recipe import C_NAME

DEFAULT_NAME = "fixvox"
TEMPLATES = Path(__file__).parent / "templates"


def check_name(name: str) -> None:
    if not C_NAME.fullmatch(name) or name == "fv":
        raise FixvoxError(
            f"the name {name!r} cannot start the names of C files and arrays: use a small letter "
            "and up to 39 more small letters, digits or _, other than fv"
        )


def filled(
    path: Path, name: str | None, generated: str = "", kind: str = "", without: Collection[str] = ()
) -> str:
    """With the templates that it includes in place, where KIND stands for `kind`. What is generated
    is never renamed."""
    text = path.read_text("utf-8").replace('#include "KIND_', f'#include "{kind}_')
    text = renamed(c_source.joined(text, TEMPLATES, set(without)), name or DEFAULT_NAME)
    return text.replace("/* GENERATED */", generated.rstrip("\n")).rstrip("\n") + "\n"


def renamed(text: str, name: str) -> str:
    if name == DEFAULT_NAME:
        return text
    prefixes = {"fixvox_": f"{name}_", "fv_": f"{name}_", "FV_": f"{name.upper()}_"}
    return re.sub(
        r"\b(fixvox_(?!LICENSE)|fv_(?=model)|FV_(?=MODEL))", lambda match: prefixes[match[0]], text
    )
