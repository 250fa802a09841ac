"""The loader of every YAML file: the safe one of ruamel.yaml, made to lose nothing and always end.

The library parses, reads `010` as ten, and limits nesting. It has no limit on aliases, and lets a
repeated key through in another case or beside a merge key, so those two checks are here.
"""

from collections.abc import Iterable
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer, MaxDepthExceededError
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.reader import ReaderError

from wsp_core.io.yaml_dialect import TAG, DialectResolver, DialectScanner

_DEEPEST = 50
_MOST_REPEATED = 1_000_000  # Characters that a file's aliases may stand for.
_TOO_DEEP = (f"it is nested over {_DEEPEST} levels deep", "flatten it")
_TYPED = {f"{TAG}{name}" for name in ("bool", "int", "float")}


class YamlMistake(Exception):
    """Its text gives the line, the cause and the fix."""

    def __init__(self, line_index: int, cause: str, fix: str = "mend that line") -> None:
        super().__init__(f"line {line_index + 1}: {cause}: {fix}")


def load_yaml(text: str, *, as_written: bool = False) -> Any:
    """The one document in `text`. Raises `YamlMistake`.

    Keys and dates stay text. With `as_written`, so does any value that would print in another way,
    such as `010`, `1.10` or `no`.
    """
    yaml = _loader(as_written=as_written)
    try:
        documents = _documents(yaml, text)
        if documents[1:]:
            line_index = documents[1].start_mark.line
            raise YamlMistake(line_index, "a second document begins", "remove the --- before it")
        return yaml.constructor.construct_document(documents[0]) if documents else None
    except ReaderError as error:
        line_index = text.count("\n", 0, error.position)
        raise YamlMistake(line_index, "it has a control character", "give a text file") from error
    except MarkedYAMLError as error:
        raise _explained(error, text) from error


def line_of(text: str, place: Iterable[str | int]) -> int:
    """The line, from 1, that keys and indices lead to in sound YAML, as far as they do lead."""
    node, line_index = next(iter(_documents(_loader(as_written=False), text)), None), 0
    for step in place:
        if isinstance(node, MappingNode):
            for key, value in node.value:
                if key.value.strip().lower() == str(step).lower():
                    node, line_index = value, key.start_mark.line
        elif isinstance(node, SequenceNode) and step in range(len(node.value)):
            node = node.value[step]
            line_index = node.start_mark.line
    return line_index + 1


def _loader(*, as_written: bool) -> Any:
    yaml: Any = YAML(typ="safe", pure=True)  # The parser in C has no limit on nesting.
    yaml.Scanner, yaml.Resolver = DialectScanner, DialectResolver
    yaml.Composer, yaml.Constructor = _Composer, _Constructor
    yaml.max_depth, yaml.constructor.as_written = _DEEPEST, as_written
    return yaml


def _documents(yaml: Any, text: str) -> list[Node]:
    """A last `---`, as `ros2 topic echo` prints, opens one that holds nothing, and is left out."""
    return [node for node in yaml.compose_all(text) if node.value != ""]


def _explained(error: MarkedYAMLError, text: str) -> YamlMistake:
    line_index = error.problem_mark.line
    if isinstance(error, MaxDepthExceededError):
        return YamlMistake(line_index, *_TOO_DEEP)
    lines = text.split("\n")[: line_index + 1]
    for at, line in enumerate(lines):
        if ":\xa0" in line:  # As pasted from a web page. It looks right, and fails further on.
            return YamlMistake(at, "a no-break space follows the colon", "retype it")
    if "'\\t'" in error.problem:
        return YamlMistake(line_index, "it has a tab, which YAML forbids there", "use spaces")
    cause = f"{error.context}, {error.problem}" if error.context else error.problem
    if (begun := error.context_mark) and begun.line != line_index:
        cause = f"{error.context} from line {begun.line + 1}, {error.problem}"
    return YamlMistake(line_index, f"not valid YAML ({cause})")


class _Composer(Composer):
    def __init__(self, loader: Any) -> None:
        super().__init__(loader)
        self.warn_double_anchors = False
        self._repeated = 0

    def return_alias(self, a: Any) -> Any:
        line_index = self.parser.last_event.start_mark.line
        if a.end_mark is None:
            cause = f"the alias *{a.anchor} is inside its own anchor"
            raise YamlMistake(line_index, cause, "remove it")
        waiting = [(a, self.depth + 1)]
        while waiting:
            node, depth = waiting.pop()
            self._repeated += 1 + (len(node.value) if isinstance(node, ScalarNode) else 0)
            if depth > _DEEPEST:
                raise YamlMistake(line_index, *_TOO_DEEP)
            if self._repeated > _MOST_REPEATED:
                cause = f"aliases such as *{a.anchor} repeat over {_MOST_REPEATED:,} characters"
                raise YamlMistake(line_index, cause, "use fewer aliases of aliases")
            waiting += [(child, depth + 1) for child in _children(node)]
        return a

    def compose_mapping_node(self, anchor: Any) -> Any:
        node = super().compose_mapping_node(anchor)
        pairs, merged, lines = [], list[Node](), dict[str, int]()
        for key, value in node.value:
            line_index = key.start_mark.line
            if key.tag == f"{TAG}merge":  # Of several, the last wins. In one list, the first does.
                merged[:0] = value.value if isinstance(value, SequenceNode) else [value]
                continue
            if not isinstance(key, ScalarNode):
                raise YamlMistake(line_index, "a key is a list or a mapping", "put it in quotes")
            if (name := key.value.strip().lower()) in lines:  # wsp reads settings in any case.
                cause = f"the key {key.value!r:.60} is also on line {lines[name] + 1}"
                raise YamlMistake(line_index, cause, "join the two, or remove one")
            lines[name] = line_index
            pairs.append((ScalarNode(f"{TAG}str", key.value, key.start_mark, key.end_mark), value))
        if merged:
            marks = node.start_mark, node.end_mark
            merge = ScalarNode(f"{TAG}merge", "<<", *marks)
            pairs.append((merge, SequenceNode(f"{TAG}seq", merged, *marks)))
        node.value = pairs
        return node


def _children(node: Node) -> list[Node]:
    if isinstance(node, MappingNode):
        return [child for pair in node.value for child in pair]
    return node.value if isinstance(node, SequenceNode) else []


class _Constructor(SafeConstructor):
    as_written = False

    def construct_object(self, node: Any, deep: bool = False) -> Any:
        try:
            value = super().construct_object(node, deep=True)
            respelt = self.as_written and node.tag in _TYPED and str(value) != node.value
        except (ValueError, LookupError, AttributeError, TypeError, AssertionError) as error:
            kind = node.tag.removeprefix(TAG).replace("timestamp", "date")
            cause, fix = f"{node.value!r:.60} is not a possible {kind}", "put text in quotes"
            raise YamlMistake(node.start_mark.line, cause, fix) from error
        return node.value if respelt or node.tag == f"{TAG}timestamp" else value
