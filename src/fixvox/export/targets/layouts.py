"""Where each toolchain wants its files."""

import os
from dataclasses import dataclass
from pathlib import Path

from fixvox.errors import FixvoxError
from fixvox.export.folder import is_stamped
from fixvox.export.templating import filled, renamed


@dataclass(frozen=True)
class Layout:
    target: str
    mark: str
    """A file that no other target has."""
    headers: str = ""
    sources: str = ""

    def starters(self, name: str, kind: str) -> dict[str, str]:
        """The target's folder, for a "decoder" or "mfcc". Files with fixvox_ in their path are the
        image's own, and take its name; the others are shared by all the images."""
        top = Path(__file__).parent / self.target
        files = {}
        for path in sorted(filter(Path.is_file, top.rglob("*"))):
            place = path.relative_to(top).as_posix()
            own = renamed(place, name)
            files[own] = filled(path, name if own != place else None, kind=kind)
        return files

    def check_folder(self, folder: Path) -> None:
        """Toolchains build whatever they find, so one must not find another's files."""
        for other in LAYOUTS.values():
            if other != self and os.path.isfile(mark := folder / other.mark) and is_stamped(mark):
                raise FixvoxError(
                    f"{folder}: holds an export for --target {other.target}; name another folder"
                )


PLAIN = Layout("c", "fixvox.c")
WEB = Layout("web", "fixvox.js")
LAYOUTS = {
    layout.target: layout
    for layout in (
        PLAIN,
        Layout("arduino", "library.properties", "src/", "src/"),
        Layout("esp-idf", "idf_component.yml", "include/", "src/"),
        Layout("zephyr", "zephyr/module.yml", "include/", "src/"),
        WEB,
    )
}
