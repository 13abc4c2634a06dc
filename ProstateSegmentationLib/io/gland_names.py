"""How other programs name and code the prostate."""

import re
import unicodedata

PROSTATE_CODES = ("41216001", "T-92000", "9600")  # SNOMED CT, its retired form, and the FMA
# With whatever says "ultrasound" beside them. A CTV or a PTV may hold a margin, and so is not guessed at.
_GLAND = r"(us|trus)?(whole)?(prostate(gland)?|prostata|prostaat|prost?|gland)(us|trus|gy)?"
_OTHER = r"ureth|uret|rect|rekt|bladder|blase|vesic|ptv|body|external|probe|lesion|needle|seed"


def plain_name(name: object) -> str:
    """Its letters and digits, in lower case and without accents."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", str(name or "")).casefold())


def is_gland_name(name: object) -> bool:
    return bool(re.fullmatch(_GLAND, plain_name(name)))


def is_other_name(name: object) -> bool:
    """Whether it names something that is certainly not the gland."""
    return bool(re.search(_OTHER, plain_name(name)))
