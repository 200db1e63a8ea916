"""How a trained agent stands against the baselines."""

from typing import Any

from ns3sched.agents.trials import JUDGING, Trials
from ns3sched.experiments.comparison import against
from ns3sched.experiments.played import Played
from ns3sched.experiments.tuning import MOST_PACKETS_A_SURVEY, all_tuned, contenders, ranked_baselines

# The agent and the best few baselines play this share of the packets that it trained on, within limits.
SHARE, LEAST_PACKETS, MOST_PACKETS, FINALISTS = 1 / 8, 2000, 500_000, 3


def judge(trials: Trials, *, tune: bool, progress: bool) -> tuple[dict[str, float], dict[str, Any] | None]:
    """Each baseline's miss rate, and the agent against the best of them on episodes that it has not met."""
    agent, met = trials.agent, trials.agent.packets_settled
    packets = max(min(int(SHARE * met), MOST_PACKETS), min(met, MOST_PACKETS_A_SURVEY), LEAST_PACKETS)
    own, seed = agent.scheduling_env.worlds, agent.seed or 0
    # Only an attached simulator is sure to have the model, and its episodes cannot be shortened.
    if trials.attached and own.layout.packets > MOST_PACKETS:
        return {}, None
    worlds = own if trials.attached else trials.worlds(max(packets, MOST_PACKETS_A_SURVEY))
    names = list(worlds.layout.baselines)
    if tune:
        names = list(all_tuned(worlds, names, seed, progress=progress).values())
    ranking = ranked_baselines(worlds, names, seed, MOST_PACKETS_A_SURVEY)
    finalists = (trials.play(worlds, JUDGING, packets, each) for each in contenders(ranking)[:FINALISTS])
    best, ours = min(finalists, key=Played.standing), trials.play(worlds, JUDGING, packets)
    return {each.policy: each.miss_rate for each in ranking}, against(ours.score(), best.score())
