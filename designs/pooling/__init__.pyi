from .calls import Calls as Calls
from .calls import decode as decode
from .planner import plan as plan
from .plans import PoolPlan as PoolPlan
