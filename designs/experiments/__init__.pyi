from .comparison.results import Comparison as Comparison
from .comparison.run import compare as compare
from .inequalities.results import OracleResult as OracleResult
from .inequalities.run import oracle as oracle
from .papers import Reproduction as Reproduction
from .papers import reproduce as reproduce
