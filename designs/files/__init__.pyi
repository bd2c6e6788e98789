from .loading import load as load
from .measurements import Measurements as Measurements
from .measurements import load_measurements as load_measurements
from .saving import check_output as check_output
from .saving import check_shape as check_shape
from .saving import save as save
