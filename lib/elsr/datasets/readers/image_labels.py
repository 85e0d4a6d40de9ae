"""Each image's class and part, from the folders above it or from a table that lists it."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from numpy import ndarray

from elsr.datasets.dataset import DataError
from elsr.datasets.readers import labels
from elsr.datasets.readers.listing import read_listings
from elsr.datasets.readers.options import Options
from elsr.datasets.readers.parts import PARTS, part_of, split_name, test_mask, words
from elsr.datasets.readers.tree import File
from elsr.datasets.wording import listed, setting

Folders = dict[File, tuple[str, ...]]  # The folders above each image, outermost first.

_WRAPPERS = {"images", "image", "imgs", "img", "jpegimages", "test", "testing", "val", "validation"}
_WRAPPERS |= {"eval", "unlabeled", "unlabelled"}


class Labelled(NamedTuple):
    images: list[File]
    y: ndarray
    is_test: ndarray
    notes: list[str]
    tables: list[File]


def label_images(images: list[File], files: list[File], options: Options) -> Labelled:
    level = re.fullmatch(r"level([1-9])", (options.labels or "").lower())
    doubts: list[str] = []
    classes, parts = _by_folder(images, int(level[1]) if level else 0, doubts)
    shelved = all(_WRAPPERS.intersection(words(name)) for name in set(classes.values()))
    unclassed = shelved or len(set(classes.values())) < 2
    listing = None
    # Beside folders that name the classes, a table that cannot be read is only a stray file.
    with suppress(*([] if unclassed or options.labels else [DataError])):
        others = [] if level else sorted({*files} - {*images}, key=lambda file: file.path)
        listing = read_listings(images, others, own := replace(options, doubts=[]))
    if listing:
        found, tables, notes = listing
        if unclassed or options.labels:
            options.doubts.extend(own.doubts)
            y = labels.from_text([label for label, _ in found.values()])
            is_test = test_mask([part or parts.get(file) for file, (_, part) in found.items()])
            return Labelled(list(found), y, is_test, notes, tables)
        pairs = {(classes[file], found[file][0]) for file in found.keys() & classes}
        # Other names for the same classes are no disagreement.
        if len(pairs) > min(len({pair[side] for pair in pairs}) for side in (0, 1)):
            doubts.append(
                f"The labels were taken from the folders, but {tables[0].path} gives others. "
                f"For those, give {setting('labels', str(tables[0].path))}."
            )
    if not classes:
        raise DataError(
            "its images are not in subfolders that name their classes; make a subfolder for each "
            "class, or add a table of file names and labels, such as labels.csv."
        )
    if odd := [name for name in set(classes.values()) if re.search("[\ud800-\udfff]", name)]:
        raise DataError(f"the name of the folder {odd[0]!a} is not UTF-8; rename it.")
    options.doubts.extend(doubts)
    kept = sorted(classes, key=lambda file: list(PARTS).index(parts[file]))
    y, is_test = labels.from_text([classes[f] for f in kept]), test_mask([parts[f] for f in kept])
    return Labelled(kept, y, is_test, ["The labels are the names of the folders."], [])


def _by_folder(
    images: list[File], level: int, doubts: list[str]
) -> tuple[dict[File, str], dict[File, str]]:
    """The classes and the parts. ``level``, from 1, is that of the classes' folders, if known."""
    folders = _unwrapped({file: file.path.parts[:-1] for file in images})
    below: dict[str, set[str]] = defaultdict(set)
    for above in folders.values():
        below[above[0]].update(above[1:2])
    # Where the same subfolders repeat under each top folder, either level could be the classes.
    crossed = len(below) > 1 and len(set.intersection(*below.values())) > 1
    depth, named, sure = _parts(folders, crossed, level)
    inside: dict[str, Folders] = defaultdict(dict)
    for file, above in folders.items():
        if not named or (depth and len(above) == 1):
            inside["train"][file] = above
        elif len(above) > 1 and above[depth] in named:
            inside[named[above[depth]]][file] = above[:depth] + above[depth + 1 :]
    parts = {file: part for part in inside for file in inside[part]}
    if level:
        return {f: folders[f][level - 1] for f in parts if len(folders[f]) >= level}, parts

    classes = {f: above[0] for part in inside.values() for f, above in _unwrapped(part).items()}
    names = set(classes.values())
    wrappers = {name for name in names if name.lower() in _WRAPPERS}
    if all(name in wrappers or part_of(name) for name in names) and (wrappers or len(names) > 1):
        return {}, parts
    trained = {classes[file] for file in classes if parts[file] == "train"} or names - wrappers
    unlabelled = wrappers - trained
    if not sure or (not named and (crossed or any(part_of(top) and below[top] for top in below))):
        mine, other = (2, 1) if named and not depth else (1, 2)
        doubts.append(
            f"The classes were taken to be {listed(sorted(names), 4)}, but the folders at level "
            f"{other} could be the classes. Settle it with {setting('labels', f'level{mine}')} or "
            f"{setting('labels', f'level{other}')}."
        )
    elif doubtful := sorted(wrappers - unlabelled):
        unlabelled = wrappers if len(names - wrappers) > 1 else unlabelled
        keep = setting("labels", f"level{2 if named and not depth else 1}")
        did = "left out, but may be a class" if unlabelled else "read as a class, but may not be"
        doubts.append(f"The folder {doubtful[0]} was {did}. To have it as one, give {keep}.")
    if strange := sorted(names - trained - unlabelled):
        doubts.append(f"No training image is of the class {listed(strange)}; is it unlabelled?")
    return {file: name for file, name in classes.items() if name not in unlabelled}, parts


def _parts(folders: Folders, crossed: bool, level: int) -> tuple[int, dict[str, str], bool]:
    """The depth of the folders that name parts, each one's part, and whether that is sure."""
    for depth in {0, 1} - {level - 1}:
        # A folder named "train" with images directly in it is a class, of vehicles.
        names = {above[depth] for above in folders.values() if len(above) > 1}
        named = {name: part for name in names if (part := part_of(name) or split_name(name)[1])}
        found = set(named.values())
        if names and all(map(part_of, names)) and len(found) > 1:
            return depth, named, True
        if "train" in found and (len(named) == len(names) or (not depth and len(found) > 1)):
            return depth, named, True
        if "train" in found and len(names) == 2 and crossed:
            return depth, dict.fromkeys(names, "test") | named, False
    return 0, {}, True


def _unwrapped(folders: Folders) -> Folders:
    """Without the folders that wrap all the classes, or the images that lie beside the classes."""
    while True:
        folders = {file: above for file, above in folders.items() if above}
        deeper = sum(len(above) > 1 for above in folders.values())
        if len({above[0] for above in folders.values()}) != 1 or 2 * deeper <= len(folders):
            return folders
        folders = {file: above[1:] for file, above in folders.items()}
