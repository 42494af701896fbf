"""What is said of episodes."""

from stagebook.display.words import count
from stagebook.language import N_, sentences, tr
from stagebook.policy.episodes.transitions import Episodes
from stagebook.policy.episodes.valuing import EpisodeValuer

LINKED = N_(
    "The rows make {episodes} of up to {steps}. A reward counts {discount:g} times as much as one a step earlier."
)
ENDINGS = {
    "all": N_("Each episode is taken to end at its last row, with nothing more to earn (policy.ends)."),
    "none": N_("Each episode is taken to go on after its log stops (policy.ends)."),
    "some": N_(
        "{ended:,} episodes are taken to have ended, since they stop before the log does, and the other {cut:,} to "
        "go on (policy.ends)."
    ),
}
GAPS = N_("The next step is missing or was left out after {rows}, so nothing is learned from what followed there.")
MARKOV = N_("The columns are taken to hold all of an episode's past that matters for what comes next.")


def episodes_in_words(episodes: Episodes) -> str:
    sizes = {"episodes": count(len(episodes), "episode"), "steps": count(int(episodes.step.max()) + 1, "step")}
    said = [tr(LINKED, discount=episodes.discount, **sizes), endings_in_words(episodes)]
    if gaps := int(((episodes.following < 0) & ~episodes.is_last).sum()):
        said.append(tr(GAPS, rows=count(gaps, "row")))
    return sentences(*said)


def endings_in_words(episodes: Episodes) -> str:
    ended, cut = int(episodes.is_end.sum()), int((episodes.is_last & ~episodes.is_end).sum())
    return tr(ENDINGS["none" if not ended else "some" if cut else "all"], ended=ended, cut=cut)


def sealed_episodes(valuer: EpisodeValuer) -> str:
    """What the values are for, to follow "On the"."""
    sealed = valuer.sealed
    episodes = count(len(sealed), "sealed episode")
    is_whole = sealed.is_end[sealed.is_last].all() and valuer.horizon > sealed.step.max()
    return (
        episodes
        if is_whole
        else tr("first {steps} of {episodes}", steps=count(valuer.horizon, "step"), episodes=episodes)
    )
