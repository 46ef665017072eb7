from collections import Mapping

from defaults import DEFAULTS


def load(overrides, base=DEFAULTS):
    """The defaults, with the overrides laid over them at every depth."""
    merged = dict(base)
    for key, value in overrides.items():
        merged[key] = load(value, base.get(key, {})) if isinstance(value, Mapping) else value
    return merged
