from Testing.aam.conftest import frame, frames, volume  # noqa: F401
from Testing.deformable.conftest import patient  # noqa: F401
