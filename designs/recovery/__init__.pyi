from .answer import Recovery as Recovery
from .decoding import recover as recover
from .decoding import recover_each as recover_each
