"""Who drove a take that had a policy, and how that trial went."""

from collections import Counter

from wsp_core import topics
from wsp_core.clock import TICK_S
from wsp_core.policies.records import Driver
from wsp_core.policies.reports import Rollout
from wsp_data.bags.take import RecordedTake


def drivers_of(take: RecordedTake) -> dict[int, Driver]:
    """By the tick at which each sample ended. Empty for a take without a policy."""
    messages = take.messages(topics.DRIVERS) if take.info.policy else ()
    return {take.info.tick_at(m.stamp_ns): Driver.model_validate(m.decode()) for m in messages}


def rollout_of(take: RecordedTake) -> Rollout | None:
    """None unless a policy was tried from its start to its end. On a robot it is not yet judged."""
    info = take.info
    if not info.policy or info.fork or not take.end or take.end.state == "interrupted":
        return None
    drivers = drivers_of(take)
    driven = {tick for tick, driver in drivers.items() if driver.name == "policy"}
    error = next((driver.cause for driver in drivers.values() if driver.failed), "")
    if not driven and not error:
        return None
    acting: list[set[str]] = []
    if any(travel.guards for result in take.results for travel in result.travels):
        requests = take.messages(topics.REQUESTS)
        asked = (m.decode().arms for m in requests if info.tick_at(m.stamp_ns) in driven)
        acting = [{name for arm in arms for name in arm.guards} for arms in asked]
    done_s = (result.after.tick * TICK_S for result in take.results if result.after.outcome)
    objects = take.first_telemetry.objects if take.first_telemetry else ()
    return Rollout(
        bag=str(take.bag.folder),
        policy=info.policy.name,
        task=info.episode.task,
        episode_id=info.episode.episode_id,
        seed=info.episode.index,
        success=take.tally.success,
        error=error,
        taken_over=any(driver.name == "operator" for driver in drivers.values()),
        seconds=round(take.last_tick * TICK_S, 3),
        success_s=next((round(seconds, 3) for seconds in done_s), None),
        inference_s=tuple(round(d.inference_s, 6) for d in drivers.values() if d.inference_s),
        samples=len(driven),
        guarded_samples=sum(map(bool, acting)),
        guards=dict(Counter(name for names in acting for name in sorted(names))),
        start_xy_m={
            o.role: (round(o.pose.xyz_m[0], 3), round(o.pose.xyz_m[1], 3)) for o in objects
        },
    )
