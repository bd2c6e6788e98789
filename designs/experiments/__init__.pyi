from .comparison.results import Comparison as Comparison
from .comparison.run import compare as compare
from .oracle_checks import OracleResult as OracleResult
from .oracle_checks import oracle as oracle
from .papers import Reproduction as Reproduction
from .papers import reproduce as reproduce
