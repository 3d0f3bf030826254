"""Find crop, grass weeds and broadleaf weeds in field photos."""

from importlib.metadata import version

from weedscout.errors import WeedscoutError
from weedscout.models import Model, load_model
from weedscout.scene import Plants, Scene

__version__ = version("weedscout")
__all__ = ["Model", "Plants", "Scene", "WeedscoutError", "__version__", "load_model"]
