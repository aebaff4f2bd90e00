from . import cluster as cluster
from . import measure as measure
from .api.clusters import ClusterResult as ClusterResult
from .api.clusters import cluster_images as cluster_images
from .api.compare import CompareResult as CompareResult
from .api.compare import compare as compare
from .api.demo import demo as demo
from .api.evaluate import EvaluateResult as EvaluateResult
from .api.evaluate import evaluate as evaluate
from .api.files import convert as convert
from .api.files import info as info
from .api.filters import DenoiseResult as DenoiseResult
from .api.filters import EnhanceResult as EnhanceResult
from .api.filters import denoise as denoise
from .api.filters import enhance as enhance
from .api.method import Method as Method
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
