"""ns3-ai's package of this name, for `ns3bridge exec`."""

import gymnasium

gymnasium.register("ns3ai_gym_env/Ns3-v0", "ns3ai_gym_env.envs:Ns3Env")
