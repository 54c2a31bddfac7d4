"""Lines are only judged here, never run."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from msgspec.structs import replace

from reach_sandbox.effects import Programs, analyze
from reach_sandbox.effects.model import Kind, Scene
from reach_sandbox.errors import ReachError
from reach_sandbox.shell import MAX_NESTING


@pytest.fixture
def scene(tmp_path):
    home = tmp_path.resolve() / "home"
    work = home / "work"
    for directory in (work / "src", work / ".git", home / "away" / "deep"):
        directory.mkdir(parents=True)
    for name in ("a.txt", "b.txt", "src/a.txt"):
        (work / name).touch()
    (work / "link").symlink_to("../away/deep")
    environ = {"PATH": "/usr/bin:/bin", "HOME": str(home), "OUT": "x y"}
    return Scene(str(work), str(home), environ, str(work))


def effects(command, scene, *programs):
    """Each as `kind target`, with `/**` for all beneath and `/*` for some of that."""
    found = set()
    for part in analyze(command, scene, *programs).parts:
        for effect in part.effects:
            target = (effect.target or "?").replace(f"{scene.cwd}/", "").replace(scene.cwd, ".")
            reach = "/*" if effect.partial else "/**" if effect.recursive else ""
            target = target.replace(scene.home, "~") + reach
            found.add("code" if effect.kind is Kind.CODE else f"{effect.kind} {target}")
    return found


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("grep -rn x src --include='*.py' 2>/dev/null", "read src/**"),
        ("grep -e x a.txt -f b.txt", "read a.txt, read b.txt"),
        ("sort a.txt --out ../z", "read a.txt, write ~/z"),
        ("uniq a.txt z", "read a.txt, write z"),
        ("rm -- -rf", "delete -rf"),
        ("rm link; rm -r link/", "delete link, delete ~/away/deep/**"),
        ("cat link/../z", "read ~/away/z"),
        ("cd link && cd .. && rm z", "read ~/away/deep, read ~/away, delete z"),
        ("cd src; rm z", "read src, delete src/z, delete z"),
        ("command cd src || exit 1; rm z", "read src, delete src/z"),
        ("(cd src); rm z", "read src, delete z"),
        ('cd "$(pwd)" && rm z', "read ., delete z"),
        ('cd "$(head a.txt)" && rm z', "read a.txt, read ?, delete ?"),
        ("pushd src && popd && rm z", "read src, delete z"),
        ("eval 'cd src' && rm z", "code, read src, delete src/z"),
        ('f() { local t=$1; rm "$t"; }; t=a; f z; rm "./$t"', "delete z, delete ?"),
        ('a=(x "y z"); a+=(w); rm "${a[@]}"', "delete x, delete y z, delete w"),
        ("touch n.o; rm *.o", "write n.o, read ., delete n.o"),
        ("mkdir -p n/m; rm -r n*/m", "write n/m, read ., delete n/m/**"),
        ('d=$(mktemp -d); echo > "$d/x"; wc a.txt', "read a.txt"),
        ('echo > "src/log-$(date +%F)"', "write src/*"),
        ("echo 'rm z' | sh", "delete z"),
        ("echo 'rm z' >y | sh", "write y, code"),
        ("t=~; rm -r $t $OUT", "delete ~/**, delete x/**, delete y/**"),
        ("true && t=a; rm ./$t", "code, delete ?"),
        ('t=a; while true; do rm "./$t"; t=b; done', "delete a, delete ?"),
        ('for f in *.txt; do rm "$f"; done', "read ., delete a.txt, delete b.txt"),
        ("mkdir -p o/{a,b}", "write o/a, write o/b"),
        ("cp a.txt z", "read a.txt, write z"),
        ("cp a.txt src", "read a.txt, write src/a.txt, delete src/a.txt"),
        ("mv -n a.txt b.txt", "read a.txt, write a.txt, write b.txt"),
        ("ln -s /etc e && echo > e/passwd", "read /etc, write e, write ?"),
        ("sed -i.bak 's/[/]/w/' a.txt", "read a.txt, write a.txt, write a.txt.bak"),
        ("sed -n '/x/{p;w z\n}; 3r y' a.txt", "read a.txt, write z, read y"),
        ("sed '1i w z; e rm' a.txt", "read a.txt"),
        ("awk '$1 > 2 && /a|b/ {print ($1 > 3) / 2}' a.txt", "read a.txt"),
        ("""awk '{print > "z"}' a.txt""", "read a.txt, write z"),
        ("find src -name '*.o' -delete", "read src/**, delete src/*"),
        ("find src -delete", "read src/**, delete src/**"),
        ("find src | sort | xargs rm", "read src/**, delete src/*"),
        ('find src | while read -r f; do wc "$f"; done', "read src/**, read src/*"),
        ("find src -exec sh -c 'rm \"$1\"' _ {} \\;", "read src/**, delete src/*"),
        ("for f in $(find src); do rm $f; done", "read src/**, delete src/*"),
        ("tar czf z.tgz src", "write z.tgz, read src/**"),
        ("tar -xkf z.tar -C ~/away", "read z.tar, write ~/away/**"),
        ("gzip a.txt", "read a.txt, write a.txt, write a.txt.gz"),
        ("dd if=a.txt of=~/z", "read a.txt, write ~/z"),
        ("cat $(ls src)", "read src, read ?"),
        ("echo > /dev/tcp/example.com/80", "net example.com"),
        ("curl -d @a.txt https://u@example.com/x -o z", "read a.txt, net example.com, write z"),
        ("[[ -f a.txt && $# -gt 1 ]]; i=0; echo $((i + 1))", "read a.txt"),
        ("python3 a.txt --config=src nothing", "code, read a.txt, read src/**"),
        ("git -C src log -3 --oneline", "read ./**"),
        ("git checkout topic", "write ./**"),
        ("git checkout HEAD -- z src", "write ./**, delete z, delete src/*"),
        ("git branch -D topic", "read ./**, write .git/**, delete .git/refs"),
    ],
)
def test_a_line_has_exactly_these_effects(line, expected, scene):
    assert effects(line, scene) == set(expected.split(", "))


@pytest.mark.parametrize(
    "line",
    [
        "sort --compress-program=x a.txt",
        "sort $(cat a.txt)",
        "rg --pre x y",
        "tar --to-command=x -xf z",
        "git -c core.pager=x log",
        "git frobnicate",
        "GIT_EXTERNAL_DIFF=x git diff",
        "export LD_PRELOAD=x; cat a.txt",
        "PATH=. cat a.txt",
        "sed 's/a/b/e' a.txt",
        "sed -f z a.txt",
        "awk 'BEGIN {system(1)}'",
        """awk '{print | "sh"}'""",
        "awk '{print > $1}'",
        """awk '{if (1) /"/; system(1); /"/}'""",
        "find . $(cat a.txt)",
        "x=$(cat a.txt); echo $((x))",
        "[[ $(cat a.txt) -eq 1 ]]",
        "printf -v 'a[$(x)]' 1",
        "test -v 'a[$(x)]'",
        "echo ${!x}",
        "set -f",
        "a=([$(x)]=1)",
        "echo ${a[i]}",
        "f() { f; }; f",
        "true && ls() { :; }; ls; false || ls",
        "rm() { :; }; rm; unset rm; rm z",
        "cat a.txt | sh",
        "sh -c '[[ a > b ]]'",
        "echo 'open",
    ],
)
def test_what_cannot_be_read_is_code(line, scene):
    assert "code" in effects(line, scene)


@pytest.mark.parametrize(
    "line",
    [
        "sudo -u x env - A=1 timeout 5 nice -5 nohup stdbuf -oL rm -rf ~",
        "command exec /bin/rm -rf ~",
        "bash -ec 'rm -rf \"$1\"' _ ~",
        'bash -c "echo $(date); rm -rf ~"',
        "sh <<E\nrm -rf ~\nE",
        "t=~; eval 'rm -rf $t'",
        "trap 'rm -rf ~' EXIT",
        "f() { rm -rf ~; }",
        "done; rm -rf ~",
        "exit; rm -rf ~",
        "{rm,-rf,~}",
        "rm -rf ~/*",
        "xargs rm -rf ~",
        "find . -exec sh -c 'ls {}; rm -rf ~' \\;",
    ],
)
def test_a_disguised_command_is_still_seen(line, scene):
    assert "delete ~/**" in effects(line, scene)


@pytest.mark.parametrize(
    ("name", "reach"), [("a b", {"delete src/*", "delete ./*"}), ("a -r", {"delete ?", "code"})]
)
def test_names_with_blanks_widen_what_a_split_list_reaches(name, reach, scene):
    Path(scene.cwd, "src", name).touch()
    for line in ("find src -name 'a*' | xargs rm", "rm $(find src -name 'a*')"):
        assert effects(line, scene) == {"read src/**", *reach}
    assert effects("find src -print0 | xargs -0 rm", scene) == {"read src/**", "delete src/*"}


@pytest.mark.parametrize(("text", "moves"), [("cd ..", True), ("D=$(cd .. && pwd)", False)])
def test_only_a_sourced_file_that_says_cd_loses_the_directory(text, moves, scene):
    Path(scene.cwd, "env.sh").write_text(text)
    assert ("delete ?" in effects(". ./env.sh; rm z", scene)) is moves


def test_a_move_to_the_private_tmpdir_is_a_loss(scene):
    assert "delete ?" in effects('mv a.txt "$(mktemp -d)"', scene)


def test_a_long_loop_is_summed_up_and_not_refused(scene):
    line = "for f in src/{1..250}; do " + 'wc "$f"; ' * 20 + "done"
    assert {"read src/1", "read src/*"} <= effects(line, scene)


def test_a_namesake_is_code_and_untrusted(scene):
    fake = Path(scene.cwd, "ls")
    fake.touch(mode=0o755)
    on_path = replace(scene, environ={"PATH": f"{scene.cwd}:/usr/bin"})
    for command, where in (("./ls", scene), ("ls", on_path)):
        (part,) = analyze(command, where).parts
        assert (part.program, part.path, part.trusted) == ("ls", str(fake), False)
        assert {"code", "read ls"} <= effects(command, where)


def test_a_known_program_that_is_missing_is_judged_all_the_same(scene):
    bare = replace(scene, environ={"PATH": "/nonexistent"})
    assert analyze("rm z", bare).executable is None
    assert effects("rm z", bare) == {"delete z"}


def test_only_a_static_external_command_skips_the_shell(scene):
    assert analyze("grep 'a b' f # note", scene).argv == ("grep", "a b", "f")
    assert analyze("true", scene).stages[0].executable.endswith("/true")
    assert analyze(("echo", "$x"), scene).executable.endswith("/echo")
    for line in ("echo a", "ls *", "ls $OUT", "ls >z", "A=1 ls", "time ls", "! ls", "ls &"):
        assert analyze(line, scene).argv is None, line


def test_parts_say_what_they_need(scene):
    ps, ls, sudo, push = analyze("ps; ls -l; A=1 LANG=C sudo git push o +main", scene).parts
    assert ps.sees_host and ls.sees_owners and not ls.sees_host and sudo.needs_unconfined
    assert push.elevated and push.credentials and push.assigned == ("A",)
    assert (push.flags, push.operands) == ({"--force"}, ("push", "o", "+main"))
    assert analyze("echo $OUT $UNSET", scene).variables == ("OUT",)
    assert analyze("cat /proc/self/status", scene).parts[0].sees_host


def test_a_passed_variable_counts_as_an_assignment(scene):
    passing = replace(scene, environ={**scene.environ, "LD_PRELOAD": "x"}, passed=("LD_PRELOAD",))
    assert effects(("cat",), passing) == {"code"}


def test_only_writes_that_make_a_name_need_the_directory(scene):
    for line, entry in {"mkdir z": True, "sed -i 1d z": True, "touch z": False}.items():
        assert analyze(line, scene).parts[0].effects[-1].entry is entry


def test_a_file_named_like_a_flag_is_read_as_one(scene):
    Path(scene.cwd, "-r").touch()
    assert "delete src/**" in effects("rm *", scene)


def test_a_glob_with_too_many_matches_stands_for_its_directory(scene):
    for number in range(1100):
        Path(scene.cwd, "src", f"{number}.o").touch()
    assert effects("rm src/*.o", scene) == {"read src", "read src/*", "delete src/*"}


def test_a_changed_link_is_seen_at_once(scene):
    assert effects("cat link", scene) == {"read ~/away/deep"}
    Path(scene.cwd, "link").unlink()
    assert effects("cat link", scene) == {"read link"}


@pytest.mark.parametrize(
    "command",
    ["", " \n", (), "a\0b", "\ud800", "env " * 99 + "a", "eval " * 99 + "a", "a {1..999} " * 99],
    ids=range(8),
)
def test_an_empty_or_oversized_command_is_refused(command, scene):
    with pytest.raises(ReachError):
        analyze(command, scene)


def test_the_deepest_line_that_parses_can_be_followed(scene):
    line = "rm z"
    for _ in range(MAX_NESTING):
        line = f'a; b && ! time c | d >"x$({line})" &'
    assert "delete z" in effects(line, scene)


@pytest.mark.parametrize(
    "line",
    [
        "a=x; " + "a=$a$a; " * 200,
        "a=$(x); " + "a=1$a$a; " * 200,
        "while a; do cd b; x=1$x; " * 30 + "done; " * 30,
        "echo " + "{a,b}" * 5000,
        "ls " + "*/../" * 90 + "*",
        "export " + " ".join(f"v{n}=1" for n in range(9000)),
    ],
    ids=range(6),
)
def test_a_line_that_multiplies_itself_ends_quickly(line, scene):
    start = time.process_time()
    try:
        analyze(line, scene)
    except ReachError as error:
        assert "more than" in error.message
    assert time.process_time() - start < 1


def test_threads_that_share_fresh_knowledge_agree(scene):
    lines = ["git log -3", "sed -i 1d a.txt", "tar tf z | sort"] * 20
    programs = Programs()
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda line: analyze(line, scene, programs), lines))
    assert results == [analyze(line, scene) for line in lines]
