"""Train the DQN and compare it with the baselines. Takes the options of `rachlab run`."""

import sys

from rachlab.cli import main

if __name__ == "__main__":
    main(["run", "--agent", "dqn", "--baselines", *sys.argv[1:]])
