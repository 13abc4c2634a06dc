"""The panel's sections, in the order in which they are shown and kept up to date."""

from pathlib import Path

from .calibration import CalibrationSection
from .check import CheckSection
from .cine import CineSection
from .gland import GlandSection
from .image import ImageSection
from .models import ModelSection
from .outline import OutlineSection
from .panel import Panel
from .pictures import PicturesSection
from .planning import PlanningSection
from .results import ResultSection
from .review import ReviewSection
from .training import TrainingSection

# The name under which the panel offers the section, its class, and its files in Resources/UI.
SECTIONS = (
    ("image", ImageSection),
    ("gland", GlandSection),
    ("pictures", PicturesSection, "Pictures.ui"),
    ("check", CheckSection),
    ("results", ResultSection, "Areas.ui"),
    ("planning", PlanningSection, "Planning.ui"),
    ("cine", CineSection, "Cine.ui"),
    ("calibration", CalibrationSection, "Scale.ui", "Orientation.ui"),
    ("models", ModelSection, "Models.ui"),
    ("outline", OutlineSection, "OutlineOffer.ui", "Outline.ui"),
    ("review", ReviewSection, "Review.ui"),
    ("training", TrainingSection, "Training.ui"),
)


def buildPanel(forms: Path) -> Panel:
    """The whole panel, from the folder of its .ui files."""
    panel = Panel(forms / "ProstateSegmentation.ui")
    for name, kind, *files in SECTIONS:
        panel.add(name, kind, [forms / str(file) for file in files])
    return panel
