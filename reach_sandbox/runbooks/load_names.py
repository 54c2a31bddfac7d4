"""Checks, before anything runs, that each reference will have a value."""

from collections.abc import Iterable, Mapping

from msgspec import Struct, structs

from reach_sandbox.display import suggestion
from reach_sandbox.errors import ReachError
from reach_sandbox.policy.rules import Origin
from reach_sandbox.runbooks.graph import Graph
from reach_sandbox.runbooks.load_params import located
from reach_sandbox.runbooks.model import Action, Step
from reach_sandbox.runbooks.params import Param
from reach_sandbox.runbooks.references import Reference, spell
from reach_sandbox.runbooks.templates import Template, misplaced_list

_ROOTS = ("params", "steps", "item", "run", "failure")
_FIXED = {"run": ("key", "name"), "failure": ("step", "status", "reason", "outcome")}
_OF_A_RESULT = ("status", "ok", "exit_code", "stdout", "stderr", "json")
_OF_A_LOOP = ("status", "ok", "results")


class Names(Struct, frozen=True):
    """What one list of steps can refer to."""

    params: Mapping[str, Param]
    steps: Mapping[str, Step]
    """For `on_failure`, the main steps too. They are not in `graph`."""
    graph: Graph
    failed: bool

    def check(self, step: Step, origins: Mapping[str, Origin]) -> None:
        place = _Place(self, step)
        if "for_each" not in origins and "on" in origins:
            origins = {**origins, "for_each": origins["on"]}
        if isinstance(items := step.for_each, Template) and items.references[0][0] == "labels":
            pass  # which only the fleet's file can check
        elif isinstance(items, Template):
            place.check(items.references, origins["for_each"])
            if not self._may_be_list(items.references[0]):
                hint = "name a parameter of type: list, or a step's stdout or json"
                raise origins["for_each"].error(f"{items.text} is not a list", hint)
        elif items:
            place.check((one for item in items for one in item.references), origins["for_each"])
        place = structs.replace(place, has_item=items is not None)
        if step.on:
            place.check(step.on.references, origins["on"])
        if step.when:
            place.check(step.when.references, origins["when"], whole=True)
        place.check_action(step.action, origins.get("run") or origins["sh"])
        for action in step.undo:
            structs.replace(place, undoing=True).check_action(action, action.origin)

    def _may_be_list(self, reference: Reference) -> bool:
        if reference[0] == "steps":
            return "json" in reference[2:] or reference[-1] in ("stdout", "stderr", "results")
        return self.is_list(reference)

    def is_list(self, reference: Reference) -> bool:
        match reference:
            case ("params", str(name)):
                return self.params[name].type == "list"
        return False


class _Place(Struct, frozen=True):
    names: Names
    step: Step
    has_item: bool = False
    undoing: bool = False

    def check_action(self, action: Action, origin: Origin) -> None:
        self.check(action.command.references, origin)
        for reference in filter(self.names.is_list, action.command.single_values):
            with located(origin):
                raise misplaced_list(reference)
        if action.done_if:
            self.check_action(action.done_if, action.done_if.origin)

    def check(self, references: Iterable[Reference], origin: Origin, whole: bool = False) -> None:
        for reference in references:
            with located(origin):
                self._check(reference, whole)

    def _check(self, reference: Reference, in_condition: bool) -> None:
        root, *path = reference
        if root not in _ROOTS:
            hint = suggestion(str(root), _ROOTS)
            if root == "host":
                hint = "readings are for when: alone"
            elif root in self.names.params:
                hint = f"did you mean params.{root}?"
            elif not path:
                other = "use sh: for a shell's variables, or $${ for a literal ${"
                hint = "put quotes around text" if in_condition else other
            raise ReachError(f"unknown name {root!r}", hint)
        if root == "item":
            if not self.has_item:
                hint = "it is set by for_each:; write a shell's own variable as $item"
                raise ReachError("there is no item here", hint)
        elif root == "params":
            name = _one_of(reference, 1, self.names.params, "parameter")
            is_list = self.names.params[name].type == "list"
            _ends_at(reference, 3 if is_list and isinstance(reference[-1], int) else 2)
        elif root == "steps":
            self._check_step(reference)
        elif root == "failure" and not self.names.failed:
            raise ReachError("there is no failure here", "only on_failure steps have one")
        else:
            _one_of(reference, 1, _FIXED[str(root)], "field")
            _ends_at(reference, 2)

    def _check_step(self, reference: Reference) -> None:
        graph, own = self.names.graph, self.step.id
        other = self.names.steps[_one_of(reference, 1, self.names.steps, "step")]
        if other.id == own and not self.undoing:
            raise ReachError(f"{own} refers to its own result", "only its undo can")
        if other.id != own and other.id in graph.after and not graph.precedes(other.id, own):
            hint = f"add {other.id} to the after: of {own}"
            raise ReachError(f"{other.id} need not have finished when {own} starts", hint)
        depth = 2
        if other.for_each is not None:
            if _one_of(reference, 2, _OF_A_LOOP, "field") != "results":
                return _ends_at(reference, 3)
            if len(reference) > 3 and not isinstance(reference[3], int):
                raise ReachError(f"{spell(reference[:3])} is a list", "pick one: results[0]")
            if len(reference) <= 4:
                return None
            depth = 4
        if _one_of(reference, depth, _OF_A_RESULT, "field") != "json":
            return _ends_at(reference, depth + 1)
        if other.capture != "json":
            raise ReachError(f"{other.id} captures no JSON", "add capture: json to that step")
        return None


def _one_of(reference: Reference, depth: int, known: Iterable[str], what: str) -> str:
    if len(reference) <= depth:
        raise ReachError(f"{spell(reference)} names no {what}", suggestion("", known))
    if (name := str(reference[depth])) not in known:
        raise ReachError(f"unknown {what} {name!r} in {spell(reference)}", suggestion(name, known))
    return name


def _ends_at(reference: Reference, length: int) -> None:
    if len(reference) > length:
        whole = spell(reference[:length])
        raise ReachError(f"{whole} has no part {reference[length]!r}", f"write {whole}")
