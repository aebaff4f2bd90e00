from . import cluster as cluster
from .api.demo import demo as demo
from .api.files import convert as convert
from .api.files import info as info
from .api.register import RegisterResult as RegisterResult
from .api.register import register as register
from .api.results import save as save
from .api.strip import StripResult as StripResult
from .api.strip import strip as strip
from .api.tissue import TissueResult as TissueResult
from .api.tissue import segment_tissue as segment_tissue
from .errors import InputError as InputError
from .errors import Notice as Notice

__version__: str
