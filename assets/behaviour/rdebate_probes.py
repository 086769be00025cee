"""Imported by each changed module. It collects the probes that run, and starts the recorder if that is here."""

from __future__ import annotations

import importlib
import os

HITS: set[int] = set()
hit = HITS.add

if os.path.exists(os.path.join(os.path.dirname(__file__), "rdebate_record.py")):
    importlib.import_module("rdebate_record").start(HITS)
