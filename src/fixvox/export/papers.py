"""What goes with an export for any target: its notices and its plan."""

from pathlib import Path

from fixvox.base.bundled import CSRC
from fixvox.errors import FixvoxError
from fixvox.export.device_image import DeviceImage
from fixvox.export.folder import Files, write_files
from fixvox.formats.notices import completed
from fixvox.frontend import Frontend
from fixvox.plan import Plan, load_plan


def write_with_papers(
    device: DeviceImage, folder: Path, name: str, generated: Files, starters: Files, overwrite: bool
) -> list[str]:
    """As `write_files`."""
    notice = completed(device.notice) or "The model came with no licence file.\n"
    generated = {
        **generated,
        "fixvox_LICENSE.txt": (CSRC / "LICENSE").read_text("utf-8"),
        f"{name}_model_LICENSE.txt": notice,
    }
    settings = device.own or device.plan
    plan = {f"{name}_plan.toml": settings.to_toml()}
    if _holds_plan(folder / f"{name}_plan.toml", settings):  # perhaps edited, and passed back
        return write_files(folder, generated, {**starters, **plan}, overwrite)
    return write_files(folder, generated | plan, starters, overwrite)


def _holds_plan(path: Path, plan: Plan | Frontend) -> bool:
    try:
        return (load_plan if isinstance(plan, Plan) else Frontend)(path) == plan
    except FixvoxError:
        return False
