# Reads and edits in the workspace run. Catastrophes are denied.
# Deleting, the network, changes to the system, writes elsewhere and code ask.

extends: readonly

# There is no `ask` rule here, so an allow rule of yours can answer any of these questions.
otherwise: ask

rules:
  # Git's hooks and config are not part of `workspace`: git would run what is written there.
  - allow: {write: workspace}
    except: {write: env files}
    examples: [mkdir -p build, echo done >> notes.txt, git commit -m Fix]
    counterexamples: [echo done > ../notes.txt, cp hook.sh .git/hooks/pre-commit]
