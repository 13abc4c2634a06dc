"""Batch and training on a simulated cohort, and what starting costs."""

import shutil
import time

from .timing import COMMAND, Timing, time_command


def time_batch(interface, cohort, workers):
    """A run from nothing, and then one that finds everything done."""
    out = cohort / f"batch-{interface}"

    def run():
        if interface == "command":
            return time_command([*COMMAND, "batch", cohort, "-o", out, "--workers", workers], once=True)
        from ProstateSegmentationLib.cohort.batch import run_batch

        start = time.perf_counter()
        failures = [each.row["message"] for each in run_batch(cohort, out, workers=workers) if each.failed]
        if failures:
            raise RuntimeError(failures[0])
        return Timing(time.perf_counter() - start)

    shutil.rmtree(out, ignore_errors=True)
    return run(), run()


def time_training(cohort, method):
    """Adapting the bundled model. The command is one call of the library, and the panel's Train starts it."""
    return time_command(
        [*COMMAND, "train", cohort, "-o", cohort / "model.npz", "--method", method], once=True
    )


def time_module_import():
    """What Slicer does with the module's file as it starts, once its own core is loaded."""
    from Testing.slicer_host import MODULE_FILE
    from Testing.slicer_host.application import Host

    class TimedHost(Host):
        def load_module(self, path):
            start = time.perf_counter()
            module = super().load_module(path)
            self.timing = Timing(time.perf_counter() - start)
            return module

    return TimedHost(MODULE_FILE).timing
