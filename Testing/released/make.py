"""Makes the fixtures in this folder from simulated scans, with the code of release 0.1.0 (commit 50c44a4).

cd A_CHECKOUT_OF_50c44a4 && PYTHONPATH=. python -P PATH_TO/Testing/released/make.py
"""

import json
import re
import shutil
from dataclasses import fields, is_dataclass, replace
from pathlib import Path

import numpy as np

import ProstateSegmentationLib as psl
from ProstateSegmentationLib import simulation
from ProstateSegmentationLib.aam.model import AamModel
from ProstateSegmentationLib.cohort.training_set import add_case
from ProstateSegmentationLib.deformable.model import DeformableModel
from ProstateSegmentationLib.io import model_file
from ProstateSegmentationLib.io.write import write_labelled
from Testing.slicer_host import start

HERE = Path(__file__).parent
PATIENT = {"geometry": "side-fire", "clear": True}
MASKS, FIGURES = {}, {}


def few_levels(labelled):
    """Speckle packs badly."""
    return replace(labelled, scan=replace(labelled.scan, pixels=labelled.scan.pixels // 5 * 5))


FIRST, SECOND = (
    few_levels(simulation.simulate_volume(100_000 + n, spacing_mm=(1.4,) * 3, volume_ml=ml, **PATIENT))
    for n, ml in enumerate((35, 60))
)
FRAME = few_levels(simulation.simulate_frame(100_000, pixel_mm=0.5, **PATIENT))
CINE = few_levels(simulation.simulate_cine(100_001, [0, 0.15, 0.3], pixel_mm=0.6, **PATIENT))


def coarsened(value):
    """The same tree, with its large arrays rounded to few levels, so that they pack small."""
    if is_dataclass(value):
        return replace(value, **{f.name: coarsened(getattr(value, f.name)) for f in fields(value)})
    if isinstance(value, tuple):
        return tuple(map(coarsened, value))
    if not isinstance(value, np.ndarray) or value.dtype.kind != "f" or value.size < 3000:
        return value
    step = value.astype(float).std() / 2
    return (np.round(value / step) * step + 0.0).astype(value.dtype)


def models():
    for kind, name, labelled in ((DeformableModel, "volume", FIRST), (AamModel, "image", FRAME)):
        bundled, path = model_file.load_model(kind), HERE / f"{kind.method}.npz"
        small = replace(coarsened(bundled), card=replace(bundled.card, name=f"Released {kind.method} model"))
        model_file.save_model(replace(small, prior=bundled.prior) if name == "volume" else small, path)
        write_labelled(labelled, HERE / f"{name}.nrrd", HERE / f"{name}-truth.nrrd")
        for preset in ("default", "paper"):
            result = psl.segment(labelled.scan, labelled.center_lps, model=path, preset=preset)
            MASKS[f"{kind.method}/{preset}"] = result.mask > 0


def training_set():
    for labelled, patient in ((FIRST, "P1"), (FRAME, "P1"), (CINE, "P2")):
        name = add_case(HERE / "training-set", labelled, patient)
        MASKS[f"training-set/{name}"] = labelled.mask > 0


def note(scene, logic, volume):
    from ProstateSegmentationSlicer.case import Case

    from Testing.slicer.scenes import mask_of

    found = logic.measure(volume)
    MASKS[f"{scene}/{volume.GetName()}"] = mask_of(Case.of(volume).node("segmentation"), volume)
    FIGURES.setdefault(scene, {})[volume.GetName()] = {
        name: getattr(found, name) for name in ("volumeMl", "areaMm2", "diametersMm", "psaDensity")
    }


def two_patients(host, logic):
    """As File > Save with "Yes to All": a file is named after its node, so Width overwrites Width."""
    from Testing.slicer.scenes import center, nodes

    for name, labelled in (("First", FIRST), ("Second", SECOND)):
        volume = logic.addScan(labelled.scan, name)
        logic.segment(volume, center(labelled))
        note("two-patients", logic, volume)
    folder = HERE / "two-patients"
    folder.mkdir()
    host.scene.SetRootDirectory(str(folder))
    for node in nodes("Storable"):
        listed = node.GetSaveWithScene() and not node.GetHideFromEditors() and node.AddDefaultStorageNode()
        if listed and (storage := node.GetStorageNode()):
            storage.SetFileName(f"{folder}/{node.GetName()}.{storage.GetDefaultWriteFileExtension()}")
            assert storage.WriteData(node)
    assert host.scene.Commit(str(folder / "scene.mrml"))


def bundle(host, logic):
    """An edited volume with a point and a PSA, a picture scaled by hand, one without a scale, and a cine."""
    from PIL import Image
    from ProstateSegmentationSlicer import source

    from Testing.slicer.scenes import center, erase_a_side, just_outside

    volume = logic.addScan(FIRST.scan, "Edited")
    result = logic.segment(volume, center(FIRST)).result
    erase_a_side(logic.segment(volume, center(FIRST), boundaryRAS=[just_outside(result)])[0], volume)
    logic.setPsa(volume, 6.5)
    doubt = "The pixel size of exactly 1 mm may be a placeholder: confirm or correct it with --spacing."
    picture = logic.addScan(FRAME.scan, "Picture")
    logic.setScale(picture, (0.52, 0.52))
    logic.segment(picture)
    cine = logic.addScan(replace(CINE.scan, notes=(doubt,)), "Cine")
    logic.segmentSequence(cine, center(CINE))
    for node in (volume, picture, cine):
        note("bundle", logic, node)
    Image.fromarray(FRAME.scan.pixels).save(host.folder / "Unscaled.png")
    reading = source.read(host.folder / "Unscaled.png")
    source.addReading(replace(reading, scan=replace(reading.scan, sources=())))
    host.save_scene(HERE / "bundle.mrb")


def examples():
    pages = [Path("README.md"), *sorted(Path("docs").glob("*.md"))]
    found = {page.stem: re.findall(r"```(sh|python|csv)\n(.*?)```", page.read_text(), re.S) for page in pages}
    blocks = (f"## {page}\n\n```{kind}\n{code}```\n" for page in found for kind, code in found[page])
    (HERE / "examples.txt").write_text("\n".join(blocks))


assert model_file.FORMAT_VERSION == 1
for folder in ("training-set", "two-patients"):
    shutil.rmtree(HERE / folder, ignore_errors=True)
models()
training_set()
examples()
for make in (two_patients, bundle):
    start().scene.Clear()
    make(start(), start().logic())
np.savez_compressed(HERE / "glands.npz", **MASKS)
(HERE / "figures.json").write_text(json.dumps(FIGURES, indent=1, default=np.ndarray.tolist) + "\n")
