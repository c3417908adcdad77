"""The detached process that the Improve page starts: python -m fceval_core.experiments FOLDER."""

import sys
from pathlib import Path

from fceval_core import tuning
from fceval_core.experiments import improve, improvements

if __name__ == "__main__":
    tuning.collect_garbage_rarely()
    improve.carry_out(improvements.load(Path(sys.argv[1])))
