"""Moved to `wsp_data.export.task3.report`."""

from importlib import import_module

validate_trace = import_module("wsp_data.export.task3.report").validate_trace
