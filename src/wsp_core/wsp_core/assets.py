"""The meshes and textures of scenes and robots, each named by the SHA-256 of its bytes.

Worlds load them from the cache. A bag has its own in its `assets` folder, so it can be moved.
"""

import hashlib
import re
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from pydantic import Field

from wsp_core.errors import WspError
from wsp_core.io.files import (
    cache_folder,
    claimed,
    link_or_copy,
    locked,
    sha256,
    staged,
    sync,
    writable_folder,
)

ASSETS_FOLDER = "assets"
_POOL = ".assets"  # In a folder of bags, which have hard links to its files.
_PATTERN = rf"{ASSETS_FOLDER}/[0-9a-f]{{64}}\.(?:glb|ply|png)"

Asset = Annotated[str, Field(pattern=f"^{_PATTERN}$")]  # A path, relative to a bag or the cache.


def named_in(text: str) -> list[Asset]:
    """The assets that a URDF, or a record's JSON, refers to."""
    return sorted(set(re.findall(_PATTERN, text)))


def is_asset(name: str) -> bool:
    """Whether it has the form of an asset's name."""
    return re.fullmatch(_PATTERN, name) is not None


def is_cached(asset: Asset) -> bool:
    """Whether the cache has it, unharmed."""
    return _is_whole(cache_folder() / asset)


def cached(asset: Asset) -> Path:
    """Its file in the cache. Raises `WspError` if that has been cleared meanwhile."""
    if not (path := cache_folder() / asset).is_file():
        raise WspError(f"{path} is gone from the cache: start wsp again")
    return path


def keep(data: bytes, suffix: str) -> Asset:
    """Puts a file's bytes in the cache, and returns its name."""
    asset = f"{ASSETS_FOLDER}/{hashlib.sha256(data).hexdigest()}.{suffix}"
    if not is_cached(asset):
        path = cache_folder() / asset
        with locked(writable_folder(path.parent, "XDG_CACHE_HOME")), staged(path) as partial:
            partial.write_bytes(data)
    return asset


def put_in_bag(assets: Iterable[Asset], bag: Path) -> None:
    """From the cache. The bags of one folder share each file's space, where the disk allows."""
    for asset in assets:
        pooled = bag.parent / _POOL / Path(asset).name
        if not _is_whole(pooled):
            pooled.parent.mkdir(exist_ok=True)
            with locked(pooled.parent), staged(pooled) as partial:
                shutil.copyfile(cached(asset), partial)
        (bag / ASSETS_FOLDER).mkdir(exist_ok=True)
        link_or_copy(pooled, bag / asset)
    _sync_names(bag)


def put_in_folder(assets: Iterable[Asset], folder: Path) -> None:
    """Copies them from the cache, for `take_from_bag` to find. Several may do so at once."""
    for asset in assets:
        if not (path := folder / asset).is_file():
            path.parent.mkdir(exist_ok=True)
            with claimed(path), staged(path) as partial:
                shutil.copyfile(cached(asset), partial)


def copy_between_bags(source: Path, destination: Path) -> None:
    """Gives a bag that is written anew the assets of the one that it came from."""
    for path in sorted((source / ASSETS_FOLDER).glob("*.*")):
        (destination / ASSETS_FOLDER).mkdir(exist_ok=True)
        link_or_copy(path, destination / ASSETS_FOLDER / path.name)
    _sync_names(destination)


def take_from_bag(assets: Iterable[Asset], bag: Path) -> None:
    """Puts in the cache those that it lacks. Raises `WspError` if the bag lacks one too."""
    for asset in assets:
        if is_cached(asset):
            continue
        if not _is_whole(path := bag / asset):
            raise WspError(
                f"{path} is missing or altered, so the take's scene cannot be built: "
                f"copy the bag's whole folder again, with {ASSETS_FOLDER}/"
            )
        keep(path.read_bytes(), path.suffix[1:])


def _sync_names(bag: Path) -> None:
    if (bag / ASSETS_FOLDER).is_dir():
        sync(bag / ASSETS_FOLDER)
        sync(bag)


def _is_whole(path: Path) -> bool:
    return path.is_file() and sha256(path) == path.stem
