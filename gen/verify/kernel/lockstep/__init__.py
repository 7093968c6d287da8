"""Order between waves whose lanes run in step: by their counters, barriers and caches."""

from gen.verify.kernel.lockstep.races import Races
from gen.verify.kernel.lockstep.runner import Lockstep
