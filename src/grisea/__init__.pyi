from . import cluster as cluster
from .api.files import convert as convert
from .api.files import info as info
from .errors import InputError as InputError
from .errors import Notice as Notice
