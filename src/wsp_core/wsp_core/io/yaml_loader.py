"""The loader of every YAML file: the safe one of PyYAML, made to lose nothing and always end.

No other library spares this work. ruamel.yaml refuses repeated keys and deep nesting, but it lets
cyclic and multiplying aliases through, and reads `010` as a number. StrictYAML refuses the anchors
and `[...]` lists that robots' files use. ROS's launch files and RoboTwin read with PyYAML too.
"""

import re
from typing import Any

import yaml

_DEEPEST = 50
_MOST_REPEATED = 1_000_000  # Characters that a file's aliases may stand for.

_TAG = "tag:yaml.org,2002:"
_TYPED = {f"{_TAG}{name}" for name in ("bool", "int", "float")}
# YAML 1.1 reads 010 as 8 and 1:30 as 90, and takes 1e-3 for text.
_OCTAL_OR_BASE_60 = re.compile(r"[-+]?0[0-9_]+|.*:.*")
_EXPONENT = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)[eE][-+]?[0-9]+")


class YamlMistake(Exception):
    """Its text gives the line, the cause and the fix."""

    def __init__(self, line_index: int, cause: str, fix: str = "mend that line") -> None:
        super().__init__(f"line {line_index + 1}: {cause}: {fix}")


def load_yaml(text: str, *, as_written: bool = False) -> Any:
    """The one document in `text`. Raises `YamlMistake`.

    Keys, dates, and numbers such as `010` stay text, for whoever knows their type to convert.
    With `as_written`, so does any value that would print in another way, such as `1.10` or `no`.
    """
    try:
        return _Loader(text, as_written).get_single_data()
    except yaml.reader.ReaderError as error:
        line_index = text.count("\n", 0, error.position)
        raise YamlMistake(line_index, "it has a control character", "give a text file") from error
    except yaml.MarkedYAMLError as error:
        assert error.problem_mark is not None
        for at, line in enumerate(text.split("\n")[: error.problem_mark.line + 1]):
            if ":\xa0" in line:  # As pasted from a web page. It looks right, and fails further on.
                raise YamlMistake(at, "a no-break space follows the colon", "retype it") from error
        cause = f"{error.context}, {error.problem}" if error.context else error.problem
        if (begun := error.context_mark) and begun.line != error.problem_mark.line:
            cause = f"{error.context} from line {begun.line + 1}, {error.problem}"
        raise YamlMistake(error.problem_mark.line, f"not valid YAML ({cause})") from error


class _Loader(yaml.SafeLoader):
    def __init__(self, text: str, as_written: bool) -> None:
        super().__init__(text)
        self._as_written = as_written
        self._depth = self._repeated = 0
        self._is_key = False
        # The size and height of each finished node, with its aliases written out.
        self._extents: dict[yaml.Node, tuple[int, int]] = {}

    def fetch_more_tokens(self) -> None:
        try:
            super().fetch_more_tokens()
        except (ValueError, OverflowError) as error:  # Such as an escape that is no character.
            raise YamlMistake(self.line, f"not valid YAML ({error})") from error

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        tag = super().resolve(kind, value, implicit)  # type: ignore[no-untyped-call]
        if kind is not yaml.ScalarNode or not implicit[0]:
            return tag
        if _EXPONENT.fullmatch(value):
            tag = f"{_TAG}float"
        if tag in _TYPED and (self._is_key or _OCTAL_OR_BASE_60.fullmatch(value)):
            return f"{_TAG}str"
        return tag

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        line_index = event.start_mark.line
        self._is_key = isinstance(parent, yaml.MappingNode) and index is None
        self._depth += 1
        self._refuse_depth(self._depth, line_index)
        node = super().compose_node(parent, index)
        assert node is not None
        self._depth -= 1
        if isinstance(event, yaml.AliasEvent):
            self._count_alias(node, f"*{event.anchor}", line_index)
        else:
            self._measure(node)
        return node

    def _measure(self, node: yaml.Node) -> None:
        if isinstance(node, yaml.ScalarNode):
            self._extents[node] = (1 + len(node.value), 1)
            return
        children = node.value
        if isinstance(node, yaml.MappingNode):
            _refuse_repeated_keys(node)
            children = [child for pair in children for child in pair]
        extents = [self._extents[child] for child in children]
        size, height = sum(e[0] for e in extents), max((e[1] for e in extents), default=0)
        self._extents[node] = (1 + size, 1 + height)

    def _count_alias(self, node: yaml.Node, name: str, line_index: int) -> None:
        if node not in self._extents:
            raise YamlMistake(line_index, f"the alias {name} is inside its own anchor", "remove it")
        size, height = self._extents[node]
        self._refuse_depth(self._depth + height, line_index)
        self._repeated += size
        if self._repeated > _MOST_REPEATED:
            cause = f"aliases such as {name} repeat over {_MOST_REPEATED:,} characters"
            raise YamlMistake(line_index, cause, "use fewer aliases of aliases")

    @staticmethod
    def _refuse_depth(depth: int, line_index: int) -> None:
        if depth > _DEEPEST:
            raise YamlMistake(line_index, f"it is nested over {_DEEPEST} levels deep", "flatten it")

    def construct_object(self, node: Any, deep: bool = False) -> Any:
        try:
            value = super().construct_object(node, deep)
            respelt = self._as_written and node.tag in _TYPED and str(value) != node.value
        except (ValueError, LookupError, AttributeError, TypeError) as error:
            kind = node.tag.removeprefix(_TAG).replace("timestamp", "date")
            cause, fix = f"{node.value!r:.60} is not a possible {kind}", "put text in quotes"
            raise YamlMistake(node.start_mark.line, cause, fix) from error
        if node.tag == f"{_TAG}timestamp" or respelt:
            return node.value
        return value


def _refuse_repeated_keys(mapping: yaml.MappingNode) -> None:
    """Whatever their case, as wsp reads the names of settings in any case."""
    seen: dict[str, yaml.Node] = {}
    for key, _ in mapping.value:
        if isinstance(key, yaml.ScalarNode) and key.tag != f"{_TAG}merge":
            if (name := key.value.strip().lower()) in seen:
                first = seen[name].start_mark.line + 1
                cause = f"the key {key.value!r:.60} is also on line {first}"
                raise YamlMistake(key.start_mark.line, cause, "join the two, or remove one")
            seen[name] = key
