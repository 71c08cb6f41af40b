"""Races Sluice against its peers on real databases. `bench/run` is the way in."""
