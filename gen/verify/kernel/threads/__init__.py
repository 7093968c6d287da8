"""Order between threads that run on their own, and between them and what they start."""

from gen.verify.kernel.threads.ledger import Ledger
from gen.verify.kernel.threads.races import ThreadRaces
from gen.verify.kernel.threads.registers import HeldRegisters
from gen.verify.kernel.threads.runner import Threads
