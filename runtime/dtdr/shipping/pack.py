"""Building a pack: wheels, model, encoder, bundle, profile and the script that installs them."""

import json
import shutil
import tempfile
from pathlib import Path

from dtdr.budget.loading import prepare
from dtdr.budget.plan import Budget
from dtdr.budget.profiles import load_profile, profile_path
from dtdr.errors import DtdrError
from dtdr.llm.models import encoder_files, report
from dtdr.retrieval.bundle import read_bundle
from dtdr.shipping import install
from dtdr.shipping.wheels import from_given, from_installed


def build_pack(
    out: Path,
    *,
    model: str | None = None,
    profile: str | Path | None = None,
    bundle: Path | None = None,
    tools: Path | None = None,
    wheels: Path | None = None,
) -> None:
    """`out` appears whole or not at all."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise DtdrError(f"{out} already exists. Remove it, or name another folder.")
    if wheels and not wheels.is_dir():
        raise DtdrError(f"{wheels} is not a folder of wheels.")
    if bundle:
        read_bundle(bundle)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out.parent, prefix=".pack-") as scratch:
            folder = Path(scratch) / "pack"
            (folder / "wheels").mkdir(parents=True)
            defaults = _add_settings(folder, profile, bundle, tools)
            report("Gathering wheels")
            from_given(wheels, folder / "wheels") if wheels else from_installed(folder / "wheels")
            defaults["DTDR_MODEL"] = _add_models(folder, model, profile)
            _add_installer(folder, defaults)
            folder.replace(out)
    except OSError as error:
        raise DtdrError(f"Can't build the pack in {out}: {error}.") from error


def _copy(source: Path, folder: Path, name: str) -> str:
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, folder / name)
    else:
        shutil.copyfile(source, folder / name)
    return name


def _add_settings(
    folder: Path, profile: str | Path | None, bundle: Path | None, tools: Path | None
) -> dict[str, str]:
    load_profile(profile)
    path = profile_path(profile)
    defaults = {"DTDR_PROFILE": _copy(path, folder, f"{install.APP}/profile/{path.name}")}
    if bundle:
        defaults["DTDR_BUNDLE"] = _copy(bundle, folder, f"{install.APP}/bundle")
    if tools:
        defaults["DTDR_TOOLS"] = _copy(tools, folder, f"{install.APP}/tools/{tools.name}")
    return defaults


def _add_models(folder: Path, model: str | None, profile: str | Path | None) -> str:
    limits = load_profile(profile)
    plan, path = prepare(model, Budget.now(limits, limits.memory_mb).for_a_later_run())
    report(f"Copying {plan.candidate.name}")
    for file in encoder_files():
        _copy(file, folder, f"models/{file.parent.name}/{file.name}")
    if isinstance(plan.candidate.source, Path):
        return _copy(path, folder, f"{install.APP}/model/{path.name}")
    _copy(path, folder, f"models/{path.name}")
    return plan.candidate.name


def _add_installer(folder: Path, defaults: dict[str, str]) -> None:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    manifest = {
        "version": install.VERSION,
        "defaults": defaults,
        "sha256": {path.relative_to(folder).as_posix(): install.sha256(path) for path in files},
    }
    (folder / "pack.json").write_text(json.dumps(manifest, indent=2))
    shutil.copyfile(install.__file__, folder / "install.py")
