"""Your own agent: users spread over the TRxPs that they hear nearly as well as the best one.

rachlab run --agent examples/my_agent.py:NearBest --set agent.share=0.3
python examples/my_agent.py
"""

import numpy as np

import rachlab


class NearBestSettings(rachlab.Settings):
    share: float = 0.3  # of the best signal, that a TRxP must reach


class NearBest(rachlab.Agent):
    settings = NearBestSettings()
    observes = ("signal",)

    def act(self, requests: rachlab.Requests) -> np.ndarray:
        """One action for each row: a row is a user who must decide now."""
        signal = self.spec.by_action(requests, "signal")
        good = signal >= self.settings.share * signal.max(axis=1, keepdims=True)
        scores = good + self.rng.random(signal.shape)
        return np.where(requests.action_mask, scores, -1).argmax(axis=1)


if __name__ == "__main__":
    for agent in "rsrp", "random", NearBest:
        run = rachlab.run("dense", agent, eval_episodes=10)
        print(f"{getattr(agent, '__name__', agent)}: {run.metrics['mean_delay_ms']:.2f} ms")
