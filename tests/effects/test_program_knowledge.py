from pathlib import Path

import pytest
import reach_policies
import yaml

from reach_sandbox.effects import Programs, analyze
from reach_sandbox.effects.model import Effect, Kind, Scene
from reach_sandbox.effects.usage import ROLES
from reach_sandbox.errors import ReachError

SHIPPED = Path(reach_policies.__file__).parent / "programs"
SCENE = Scene("/w", "/h", {"KUBECONFIG": "/k"}, "/w")


def test_the_cheap_index_finds_every_shipped_entry_once_and_each_compiles():
    files = [yaml.load(path.read_text(), yaml.BaseLoader) for path in SHIPPED.glob("*.yaml")]
    names = [name for entries in files for key in entries for name in key.split()]
    programs = Programs()
    assert sorted(names) == sorted(programs.names())
    for name in names:
        programs.get(name).check()


def test_every_role_is_documented():
    text = (SHIPPED / "README.md").read_text()
    assert [role for role in ROLES if f"`{role}`" not in text] == []


@pytest.mark.parametrize(
    ("command", "flags", "operands"),
    [
        ("rm -Rf a", "--recursive --force", "a"),
        ("rm a --recur -- -f", "--recursive", "a -f"),
        ("git -C d push origin -fu", "-C --force --set-upstream", "push origin"),
        ("head -5 a", "--lines", "a"),
        ("tar xzf a b", "--extract --gzip --file", "b"),
        ("stranger -ab c --x=v", "-a -b --x", "c"),
    ],
)
def test_rules_and_parts_get_the_same_spelling(command, flags, operands):
    program, *args = command.split()
    part = analyze(command, SCENE).parts[0]
    expected = frozenset(flags.split()), tuple(operands.split())
    assert Programs().normalize(program, args) == (part.flags, part.operands) == expected


def test_a_user_can_describe_a_new_program_and_extend_a_shipped_one(tmp_path):
    (tmp_path / "mine.yaml").write_text(
        "kube:\n"
        "  obeys: KUBECONFIG\n"
        "  needs: network\n"
        "  shared-flags: -n|--namespace=\n"
        "  commands:\n"
        "    apply: {flags: -f=read, does: system changes the cluster}\n"
        "cat: {flags: --log=write}\n"
    )
    programs = Programs([tmp_path])
    analysis = analyze("kube apply -n x -f a; cat -n --log b", SCENE, programs)
    kube, cat = analysis.parts
    assert [effect.kind for effect in kube.effects] == [Kind.READ, Kind.SYSTEM, Kind.NET]
    assert cat.effects == (Effect(Kind.WRITE, "/w/b"),)
    assert analysis.variables == ("KUBECONFIG",)


@pytest.mark.parametrize(
    "entry",
    [
        "b: {operands: reed}",
        "b: {flag: -x}",
        "b: {flags: x}",
        "b: {when: {-x: {recursive: yes}}}",
        "b: {commands: {c: {needs: magic}}}",
        "b: text",
        "b: }",
    ],
)
def test_a_mistake_in_a_users_file_names_its_line(entry, tmp_path):
    (tmp_path / "mine.yaml").write_text(f"a: {{}}\n{entry}\n")
    with pytest.raises(ReachError, match=r"mine\.yaml:2: "):
        Programs([tmp_path])
