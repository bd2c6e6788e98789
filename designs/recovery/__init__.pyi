from .decoder import Recovery as Recovery
from .decoder import recover as recover
