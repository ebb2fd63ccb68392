"""Checks for the optional dependencies."""

from importlib.util import find_spec

from .errors import ModelError

_MODULES = {
    "transformers": ("spacy_transformers",),
    "vectors": ("numba", "scipy"),
    "kernels": ("numba", "sklearn"),
    "experiments": ("matplotlib", "sklearn", "build"),
    "outlook": ("oxmsg", "pypff", "compressed_rtf", "striprtf"),
}


def require_extra(name: str) -> None:
    """Raise ModelError unless the modules of the extra `name` are installed."""
    if missing := [module for module in _MODULES[name] if find_spec(module) is None]:
        raise ModelError(
            f"The module {missing[0]} is missing. Install spacy_speechact with the extra "
            f'`{name}`: pip install ".[{name}]"'
        )
