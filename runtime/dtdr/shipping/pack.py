"""Building a pack: wheels, models, bundle, profile and the script that installs them."""

import json
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from dtdr.budget.loading import prepare
from dtdr.budget.plan import Budget
from dtdr.budget.profiles import load_profile, profile_path
from dtdr.errors import DtdrError
from dtdr.llm.models import encoder_files, report
from dtdr.llm.registry import SpeechModel, default_speech_models
from dtdr.retrieval.bundle import read_bundle
from dtdr.retrieval.verifier_files import verifier_files_if_served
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
    voice: bool = False,
    recogniser: str | None = None,
    speaker: str | None = None,
) -> None:
    """`out` appears whole or not at all. With `voice`, it holds that extra and the speech models."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise DtdrError(f"{out} already exists. Remove it, or name another folder.")
    if wheels and not wheels.is_dir():
        raise DtdrError(f"{wheels} is not a folder of wheels.")
    if bundle:
        read_bundle(bundle)
    speech = default_speech_models(recogniser, speaker) if voice else []
    requirement = "dtdr[voice]" if voice else "dtdr"
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out.parent, prefix=".pack-") as scratch:
            folder = Path(scratch) / "pack"
            (folder / "wheels").mkdir(parents=True)
            defaults = _add_settings(folder, profile, bundle, tools)
            defaults |= _add_speech_models(folder, speech) if speech else {}
            report("Gathering wheels")
            if wheels:
                from_given(wheels, folder / "wheels", requirement)
            else:
                from_installed(folder / "wheels", requirement)
            defaults["DTDR_MODEL"] = _add_models(folder, model, profile, speech)
            _add_installer(folder, requirement, defaults)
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


def _add_speech_models(folder: Path, speech: list[SpeechModel]) -> dict[str, str]:
    from dtdr.voice import models

    _copy_kept((file for model in speech for file in models.install(model)), folder)
    return {"DTDR_RECOGNISER": speech[0].name, "DTDR_SPEAKER": speech[-1].name}


def _copy_kept(files: Iterable[Path], folder: Path) -> None:
    for file in files:
        _copy(file, folder, f"models/{file.parent.name}/{file.name}")


def _add_models(
    folder: Path, model: str | None, profile: str | Path | None, speech: list[SpeechModel]
) -> str:
    limits = load_profile(profile)
    plan, path = prepare(model, Budget.now(limits, limits.memory_mb).for_a_later_run(speech))
    report(f"Copying {plan.candidate.name}")
    _copy_kept([*encoder_files(), *verifier_files_if_served()], folder)
    if isinstance(plan.candidate.source, Path):
        return _copy(path, folder, f"{install.APP}/model/{path.name}")
    _copy(path, folder, f"models/{path.name}")
    return plan.candidate.name


def _add_installer(folder: Path, requirement: str, defaults: dict[str, str]) -> None:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    manifest = {
        "version": install.VERSION,
        "requirement": requirement,
        "defaults": defaults,
        "sha256": {path.relative_to(folder).as_posix(): install.sha256(path) for path in files},
    }
    (folder / "pack.json").write_text(json.dumps(manifest, indent=2))
    shutil.copyfile(install.__file__, folder / "install.py")
