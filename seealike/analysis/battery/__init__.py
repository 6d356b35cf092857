"""The five tests of Borji & Itti (2014), on whichever of their data sets are at hand."""

from seealike.analysis.battery.running import Battery

__all__ = ["Battery"]
