"""Geo tests: a launch in some regions, measured against a weighted mean of the others."""

from liftmart.stats.panel.analysis import METHODS, PanelEstimate, analyse_panel, panel_obstacle

__all__ = ["METHODS", "PanelEstimate", "analyse_panel", "panel_obstacle"]
