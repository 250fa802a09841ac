"""One script gives the same take in one process as through the graph."""

import wsp
from support.product import HALF_SIZE
from wsp_data.bags.take import load_take


def test_a_session_records_what_the_graph_does(bag, tmp_path):
    theirs = load_take(bag)
    episode = theirs.info.episode
    sizes = {"head_camera_size": HALF_SIZE[1], "wrist_camera_size": HALF_SIZE[3]}
    with wsp.Session(episode.task, seed=episode.seed, bag_root=tmp_path, **sizes) as session:
        for command in theirs.commands:
            session.step(command.arm, command.name, command.scale)
        ours = load_take(session.finish())

    def samples(take):
        return [(tick, targets.tolist(), sample) for tick, targets, sample in take.samples()]

    def outcomes(take):
        pairs = zip(take.results, take.verdicts, strict=True)
        return [(result.refusal, result.after, v.status, v.messages) for result, v in pairs]

    assert len(samples(ours)) > 10 * len(theirs.executed) and samples(ours) == samples(theirs)
    assert outcomes(ours) == outcomes(theirs)
    assert ours.bag.topics == theirs.bag.topics
    for camera in theirs.info.robot.cameras:
        assert list(ours.jpegs(camera.name, 25)) == list(theirs.jpegs(camera.name, 25))
