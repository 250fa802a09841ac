"""Run as a script, with no ROS: turns the left arm through Cyclone DDS, on loopback alone."""

import json
import os
import time
from dataclasses import dataclass

from cyclonedds.domain import Domain, DomainParticipant
from cyclonedds.idl import IdlStruct
from cyclonedds.idl.types import array, float64, int32, sequence, uint32
from cyclonedds.pub import DataWriter
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic

LOOPBACK = """<CycloneDDS><Domain>
  <General>
    <Interfaces><NetworkInterface address="127.0.0.1"/></Interfaces>
    <AllowMulticast>false</AllowMulticast>
  </General>
  <Discovery>
    <ParticipantIndex>auto</ParticipantIndex><MaxAutoParticipantIndex>30</MaxAutoParticipantIndex>
    <Peers><Peer address="127.0.0.1"/></Peers>
  </Discovery>
</Domain></CycloneDDS>"""


@dataclass
class Header(IdlStruct):
    sec: int32 = 0
    nanosec: uint32 = 0
    frame_id: str = ""


@dataclass
class TwistStamped(IdlStruct, typename="geometry_msgs::msg::dds_::TwistStamped_"):
    header: Header
    twist: array[float64, 6]


@dataclass
class JointState(IdlStruct, typename="sensor_msgs::msg::dds_::JointState_"):
    header: Header
    name: sequence[str]
    position: sequence[float64]
    velocity: sequence[float64]
    effort: sequence[float64]


if __name__ == "__main__":
    number = int(os.environ["ROS_DOMAIN_ID"])
    domain, participant = Domain(number, LOOPBACK), DomainParticipant(number)
    writer = DataWriter(participant, Topic(participant, "rt/wsp/left/twist", TwistStamped))
    reader = DataReader(participant, Topic(participant, "rt/joint_states", JointState))
    angles_rad = []
    while not angles_rad or abs(angles_rad[-1] - angles_rad[0]) < 0.12:
        states = [state for state in reader.take(10) if isinstance(state, JointState)]
        angles_rad += [state.position[state.name.index("left_joint_0")] for state in states]
        if angles_rad:
            writer.write(TwistStamped(Header(), [0.08, 0, 0, 0, 0, 0]))
        time.sleep(0.02)
    print(json.dumps([angles_rad[0], angles_rad[-1]]))
