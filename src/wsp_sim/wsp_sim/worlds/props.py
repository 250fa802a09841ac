"""A `SceneSpec`'s bodies in a SAPIEN scene: measuring them, placing them, and judging them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import sapien

from wsp_core.predicates import Body
from wsp_core.records import ObjectState
from wsp_core.scene import SceneSpec
from wsp_sim.rendering.cameras import Preset
from wsp_sim.robots.kinematics import to_pose, to_sapien
from wsp_sim.worlds import scenery
from wsp_sim.worlds.articulations import ArticulatedBody
from wsp_sim.worlds.pushes import read_gaps

_TOUCHING_M = 0.0005


class Props:
    """Adds the objects, then the articulated ones, then the cabinet. States come in that order."""

    def __init__(self, scene: Any, spec: SceneSpec, preset: Preset | None) -> None:
        self._scene, self._spec, visible = scene, spec, preset is not None
        self._rigid = [scenery.add_object(scene, item, visible=visible) for item in spec.objects]
        self._articulated = [ArticulatedBody(scene, item, preset) for item in spec.articulated]
        self._cabinet: Any = spec.cabinet and scenery.add_cabinet(
            scene, spec.cabinet, visible=visible
        )
        self._bounds = spec.bounds
        # By name, as contacts have them.
        self.movable = [item.name for item in spec.objects if item.mass_kg]
        self.movable += [link.role for link in spec.links if link.joint]
        self.movable += ["drawer"] if spec.cabinet else []

    def travel_m(self) -> float:
        """How far out the cabinet's drawer is, or 0 if there is none."""
        return float(self._cabinet.get_qpos()[0]) if self._cabinet else 0.0

    def states(self) -> tuple[ObjectState, ...]:
        """Where everything is now."""
        states = [_state(o.role, e) for o, e in zip(self._spec.objects, self._rigid, strict=True)]
        for body in self._articulated:
            for link, entity in zip(body.links, body.entities, strict=True):
                states.append(_state(link.role, entity, () if link.joint else body.joint_positions))
        if self._cabinet:  # The cabinet has the drawer's travel as its joint.
            carcass, drawer = (link.entity for link in self._cabinet.links)
            states += [_state("cabinet", carcass, (self.travel_m(),)), _state("drawer", drawer)]
        return tuple(states)

    def arrange(self, states: Sequence[ObjectState]) -> None:
        """Puts everything where `states` once found it."""
        by_role = {state.role: state for state in states}
        for item, entity in zip(self._spec.objects, self._rigid, strict=True):
            entity.set_pose(to_sapien(by_role[item.role].pose))
        for body in self._articulated:
            body.joint_positions = by_role[body.links[0].role].joint_positions
        if self._cabinet:
            self._cabinet.set_qpos(by_role["cabinet"].joint_positions)

    def bodies(self, states: Sequence[ObjectState]) -> dict[str, Body]:
        """What a predicate needs to know of each, by role. `states` are the present ones."""
        roles, touches = {state.name: state.role for state in states}, defaultdict(set)
        for gap_m, *names in read_gaps(self._scene):
            if gap_m < _TOUCHING_M:
                first, second = (roles.get(str(name), str(name)) for name in names)
                touches[first].add(second)
                touches[second].add(first)
        travels = {
            link.role: (position - link.limits[0]) / (link.limits[1] - link.limits[0])
            for body in self._articulated
            for link, position in zip(body.links[1:], body.joint_positions, strict=True)
        }
        return {
            s.role: Body(s.pose, self._bounds[s.role], touches[s.role], travels.get(s.role, 0.0))
            for s in states
            if s.role in self._bounds
        }


def _state(role: str, entity: Any, joint_positions: tuple[float, ...] = ()) -> ObjectState:
    body = entity.find_component_by_type(sapien.physx.PhysxRigidBodyComponent)
    return ObjectState(
        role=role,
        name=entity.name,
        pose=to_pose(entity.pose),
        linear_velocity_m_s=body.linear_velocity.tolist() if body else (0, 0, 0),
        angular_velocity_rad_s=body.angular_velocity.tolist() if body else (0, 0, 0),
        joint_positions=joint_positions,
    )
