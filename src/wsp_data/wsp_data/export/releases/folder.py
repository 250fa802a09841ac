"""Reads and writes what a release has besides its LeRobot dataset."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from wsp_core.errors import WspError
from wsp_core.io.files import sha256
from wsp_core.io.json_text import one_line, read_json_object, to_json
from wsp_core.io.text import read_text
from wsp_data.export.evidence import changed_files
from wsp_data.export.lerobot.layout import LINEAGE_FILE
from wsp_data.export.releases import augmented, card, tables
from wsp_data.export.releases.records import RELEASE_FORMAT_VERSION, Provenance, Release, Trial

SUMS_FILE = "SHA256SUMS"
PROVENANCE_FILE = "meta/provenance.json"
REJECTIONS_FILE = "meta/rejections.jsonl"
CARD_FILE = "README.md"
WORK_FOLDER = ".unfinished-release"

_TRIAL_FILES = (LINEAGE_FILE, "meta/donors.jsonl", REJECTIONS_FILE)


class NewerRelease(WspError):
    """The release was written by a later wsp, in a format that this one cannot read."""


def is_release(root: Path) -> bool:
    """Whether the folder holds a release, finished or not."""
    return any((root / name).exists() for name in (WORK_FOLDER, LINEAGE_FILE, PROVENANCE_FILE))


def controls_name(control_sha256: str) -> str:
    """Where the controls with this hash lie, relative to the release's folder."""
    return f"controls/{control_sha256}.npz"


def _lines(rows: Iterable[object]) -> str:
    return "".join(f"{one_line(row)}\n" for row in rows)


def derived_texts(release: Release) -> dict[str, str]:
    """The text of each file that follows from the records, and can be checked against them."""
    if release.provenance.request.new_scenes:
        return {
            "meta/episodes.jsonl": _lines(augmented.episode_rows(release)),
            "meta/acceptance.json": to_json(augmented.acceptance(release)),
        }
    return {
        "meta/episodes.jsonl": _lines(tables.episode_rows(release)),
        "meta/deltas.csv": tables.deltas_csv(release),
        "meta/acceptance.json": to_json(tables.acceptance(release)),
    }


def write_records(root: Path, release: Release, instruction: str, robot: str = "") -> None:
    """Writes the provenance, trials and tables, and the card too if there is an episode."""
    texts = derived_texts(release)
    texts[PROVENANCE_FILE] = release.provenance.model_dump_json(indent=1) + "\n"
    groups = (release.episodes, release.donors, release.rejections)
    for name, trials in zip(_TRIAL_FILES, groups, strict=True):
        texts[name] = _lines(
            ({"episode_index": n} if trials is release.episodes else {}) | t.model_dump(mode="json")
            for n, t in enumerate(trials)
        )
    (root / "meta").mkdir(exist_ok=True)
    if release.episodes:
        kind = augmented if release.provenance.request.new_scenes else card
        texts[CARD_FILE] = kind.card_text(release, instruction, robot)
        kind.write_plot(release, root / card.PLOT_FILE)
    for name, text in texts.items():
        (root / name).write_text(text, "utf-8")


def read_release(root: Path) -> Release:
    """Raises `NewerRelease`, or `WspError` if the records are missing or damaged."""
    stated = read_json_object(root / PROVENANCE_FILE, "a release's folder")
    try:
        if stated["format_version"] > RELEASE_FORMAT_VERSION:
            raise NewerRelease(f"{root} has a newer format: upgrade wsp to read it")
        groups = [
            list(map(Trial.model_validate_json, read_text(root / name, 1 << 30).splitlines()))
            for name in _TRIAL_FILES
        ]
        return Release(Provenance.model_validate(stated), *groups)
    except (ValueError, KeyError, TypeError) as error:
        raise WspError(f"the records in {root / 'meta'} are damaged: restore them") from error


def published_files(root: Path) -> list[str]:
    """All but the hidden ones, which belong to git or to whatever fetched the release."""
    names = (path.relative_to(root) for path in root.rglob("*") if path.is_file())
    shown = (name for name in names if not any(part.startswith(".") for part in name.parts))
    return sorted({str(name) for name in shown} - {SUMS_FILE})


def sums_text(root: Path) -> str:
    """The hash of every published file, as `sha256sum` writes them."""
    return "".join(f"{sha256(root / name)}  {name}\n" for name in published_files(root))


def sums_problems(root: Path) -> Iterator[str]:
    """Names each file that has changed, gone or been added since the sums were written."""
    if not (root / SUMS_FILE).is_file():
        yield f"{SUMS_FILE} is missing"
        return
    lines = (root / SUMS_FILE).read_text("utf-8", "replace").splitlines()
    sums = {line[66:]: line[:64] for line in lines if line.strip()}
    yield from changed_files(root, sums)
    yield from (
        f"{name} is not in {SUMS_FILE}" for name in published_files(root) if name not in sums
    )
