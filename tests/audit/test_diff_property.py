"""Random edits to random policies, checked against the judge on a pool of commands."""

import json
import os
import random
from collections import Counter
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from msgspec import structs

from reach_sandbox.audit import diff
from reach_sandbox.audit.auditor import Auditor
from reach_sandbox.audit.covering import Covering
from reach_sandbox.policy import Judge
from reach_sandbox.policy.model import Limits, Verdict
from reach_sandbox.pool.placement import bounds_for
from reach_worker.paths import within

FIRST_SEED, SEEDS = map(int, os.environ.get("DIFF_SEEDS", "0 24").split())
SUBJECTS = ("ann", "bob", "stranger")
PATTERNS = [
    *("git *", "git push", "git push *", "git push --force", "git push -f origin", "git log *"),
    *("make", "make *", "make test", "make t*", "make deploy *", "curl *", "rm *", "rm -r build"),
    *("cat *", "cat *.txt", "tool *", "tool run", "t* run", "*", "sudo *", "sudo ls", "./run.sh"),
    *("systemctl restart *", "systemctl restart app", "kubectl --context prod", "kubectl prod"),
    *({"read": one} for one in ("any", "env files", "/srv", "/srv/data", "notes.txt")),
    *({"write": one} for one in ("any", "workspace", "build", "/srv", "/srv/data", "**", ".git")),
    *({"delete": one} for one in ("any", "workspace", "build", "build/**", "build/a", "*.log")),
    *({"delete": one} for one in ("**/*.log", "build/*.log", "build/x*")),
    *({"net": one} for one in ("any", "*.example.com", "api.example.com", "other.org")),
    *({"code": "any"}, {"system": "any"}, {"delete": "build", "recursive": True}),
    {"write": "/srv", "new": True},
]
GRANTS = [
    *({"net": one} for one in ("any", "*.example.com", "api.example.com", "api.example.com:443")),
    {"net": ["api.example.com", "other.org"]},
    *({kind: path} for kind in ("read", "write") for path in ("/srv", "/srv/data")),
    *({"unconfined": True}, {"env": "MODE"}, {"secret": "API_TOKEN"}, {"credentials": True}),
]
SETTINGS = {
    "extends": ["readonly", "default", "confined"],
    "otherwise": ["ask", "deny"],
    "isolation": ["full", "basic"],
    "protected": [[], ["/srv"], ["/srv/data"], ["notes.txt"]],
    "limits": [{}, {"timeout": "10m"}, {"timeout": "2h"}, {"procs": "64"}],
    "roles": [{}, {"ops": ["ann"]}, {"ops": ["ann", "dev"], "dev": ["bob"]}, {"ops": ["*"]}],
}
AIMED = """
git push|git push --force|git push -f origin main|git push --help|git log -1|git log $(cat f)|git $X
make|make test|make tidy|make deploy now|make deploy --version|make $(cat f)|MODE=1 make test
curl --version|curl https://api.example.com/|curl https://www.example.com/|curl https://other.org/
rm -r build|rm build/a|rm x.log|rm -rf .git|rm $(cat f)|rm /srv/data/x|find build -name a -delete
cat notes.txt|cat .env|cat /srv/x|cat /srv/data/x|cat $(cat f)|grep -r x /srv|echo $API_TOKEN
tool|tool run|tool $(cat f)|tap run|./run.sh|./make test|sudo ls|sudo make test|python3 x.py
systemctl restart app|systemctl restart db|kubectl --context=prod get pods|kubectl get prod
touch x|touch build/x|touch .env|echo > /srv/x|echo > /srv/data/x|echo > .git/config|touch $(cat f)
rm build/x.log|rm -r x.log|sudo make $(cat f)|git clean -f|tool run $API_TOKEN|$(cat f) run
""".strip().replace("\n", "|").split("|")  # fmt: skip
RECORDED = [
    json.loads(line)["command"]
    for path in sorted((Path(__file__).parents[1] / "verdicts").glob("*.jsonl"))
    for line in path.read_text().splitlines()
]


def random_rule(rng):
    verdict = rng.choice(["allow", "allow", "ask", "deny"])
    rule = {verdict: rng.choice(PATTERNS)}
    extras = {"except": PATTERNS, "for": ["ann", "ops", "dev"]}
    rule |= {key: rng.choice(values) for key, values in extras.items() if rng.random() < 0.2}
    if verdict == "allow" and rng.random() < 0.4:
        rule["grant"] = rng.choice(GRANTS)
    return rule


def edited(policy, rng):
    rules, how = list(policy["rules"]), rng.random()
    if how < 0.2:
        key = rng.choice(list(SETTINGS))
        return policy | {key: rng.choice(SETTINGS[key])}
    if how < 0.45 or not rules:
        return policy | {"rules": [*rules, random_rule(rng)]}
    rule = dict(rules.pop(rng.randrange(len(rules))))
    verdict = next(iter(rule))
    if how < 0.7:  # a pattern nearby in the list is a related one
        nearby = PATTERNS.index(rule[verdict]) + rng.choice([-2, -1, 1, 2])
        rules.append(rule | {verdict: PATTERNS[nearby % len(PATTERNS)]})
    elif how < 0.85:
        key = rng.choice(["for", "except", *["grant"] * (3 if verdict == "allow" else 0)])
        values = {"for": ["ann", "ops"], "except": PATTERNS, "grant": GRANTS}[key]
        if rule.pop(key, None) is None or rng.random() < 0.5:
            rule[key] = rng.choice(values)
        rules.append(rule)
    elif how < 0.9 and verdict != "allow":
        rules.append({"ask" if verdict == "deny" else "deny": rule.pop(verdict)} | rule)
    rng.shuffle(rules)
    return policy | {"rules": rules}


def exceeds(grant, *others):
    """Written apart from the product's own comparison."""

    def had(field):
        return [item for other in others for item in getattr(other, field)]

    if {*grant.env, *grant.secret} - {*had("env"), *had("secret")}:
        return True
    return not any(other.unconfined for other in others) and bool(
        grant.unconfined
        or {*grant.credentials} - {*had("credentials")}
        or any(not any(within(one, top) for top in had("write")) for one in grant.write)
        or any(not any(within(p, top) for top in had("read") + had("write")) for p in grant.read)
        or any(not any(fnmatchcase(one, f"{g}*") for g in had("net")) for one in grant.net)
    )


def more_permitted(auditor, old, new, rng):
    """Something that `new` permits more than `old`, if the pool holds one."""
    for asked in (Limits(), Limits(timeout=1e6, procs=10**6)):
        was, now = (bounds_for(asked, policy.limits) for policy in (old, new))
        if now.timeout > was.timeout or now.procs > was.procs:
            return "limits"
    # What a yes gives where no rule speaks is the approver's doing, and not the policy's.
    bare = structs.replace(new, rules=(), otherwise=Verdict.ASK)
    order, cwd = list(Verdict), auditor.scene.cwd
    for_all = all(rule.subjects == ("*",) for rule in old.rules + new.rules)
    for subject in SUBJECTS[:1] if for_all else SUBJECTS:
        namespaces = rng.random() < 0.8
        before, after, by_a_yes = (
            Judge(policy, subject, auditor.scene, (), (), lambda has=namespaces: has)
            for policy in (old, new, bare)
        )
        # Joined lines are telling only if their parts can run.
        decide = cache(after.decide)
        running = [line for line in AIMED if decide(line).verdict is not Verdict.DENY]
        joined = ["; ".join(rng.choices(running or AIMED, k=rng.choice([2, 3]))) for _ in range(40)]
        for line in (*AIMED, *joined, *rng.sample(RECORDED, 25)):
            was, now = before.decide(line), decide(line)
            if order.index(now.verdict) < order.index(was.verdict):
                return subject, line, was.verdict, now.verdict
            if now.grant != was.grant and now.verdict is not Verdict.DENY:
                yes = [by_a_yes.decide(line).grant] * (now.verdict is Verdict.ASK)
                if exceeds(now.grant, was.grant, *yes):
                    return subject, line, was.grant, now.grant
            if argv := line in running and was.analysis.argv:
                stopped = before.objection_to_nested(argv, cwd, ())
                if stopped and not after.objection_to_nested(argv, cwd, ()):
                    return subject, line, "nested"
    return None


def trials(world, seeds):
    """Each seed's outcome, and what refutes it."""
    for name in ("build/a", "notes.txt", ".env", "run.sh", ".git/config", "../.ssh/id_rsa"):
        world.write(name, "")
    auditor = Auditor(None, {**os.environ, "MODE": "1", "API_TOKEN": "made-up"})
    for seed in seeds:
        rng = random.Random(seed)
        first = {key: rng.choice(values) for key, values in SETTINGS.items()}
        first["rules"] = [random_rule(rng) for _ in range(rng.randint(1, 7))]
        second = edited(first, rng) if rng.random() < 0.8 else edited(edited(first, rng), rng)
        old, new = (
            auditor.load(str(world.write(f"../{name}.yaml", json.dumps(policy))))
            for name, policy in (("old", first), ("new", second))
        )
        report = diff.compare(auditor, old, new)
        refuted = report.passed and more_permitted(auditor, old, new, rng)
        if not refuted and report.outcome == "equal":
            refuted = more_permitted(auditor, new, old, rng)
        yield report.outcome, refuted and (seed, refuted, first, second)


def test_diff_passes_no_edit_that_permits_more_and_proves_a_good_share(world):
    outcomes = Counter()
    for outcome, refuted in trials(world, range(FIRST_SEED, FIRST_SEED + SEEDS)):
        assert not refuted
        outcomes[outcome] += 1
    print(outcomes)
    assert outcomes["equal"] + outcomes["tighter"] > SEEDS * 0.25
    assert outcomes["unproven"] < SEEDS * 0.25


def test_the_pool_refutes_a_diff_that_proves_too_much(world, monkeypatch):
    monkeypatch.setattr(Covering, "covers", lambda *_: True)
    assert any(refuted for _, refuted in trials(world, range(200)))
