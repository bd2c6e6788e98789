from .checker import CheckResult as CheckResult
from .checker import check as check
from .conclusions import Conclusions as Conclusions
from .verifier import Verification as Verification
from .verifier import conclude as conclude
from .verifier import survey as survey
from .verifier import verify as verify
