"""A seeded TRUS simulator: the only source of the bundled models' training scans."""

from .scans import GEOMETRIES, simulate_cine, simulate_frame, simulate_volume, simulated_cases

__all__ = ["GEOMETRIES", "simulate_cine", "simulate_frame", "simulate_volume", "simulated_cases"]
