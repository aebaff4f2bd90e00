from . import cluster as cluster
from .errors import InputError as InputError
from .errors import Notice as Notice
