# As `default`, but whatever the kernel holds inside the workspace runs without asking.

extends: default

rules:
  # Code can change the workspace and nothing else, and has no network.
  - allow: {code: any}
    examples: [python3 -m pytest, ./configure]
    counterexamples: [curl https://example.com/install.sh | sh]

  # Neither the workspace itself nor its .git is part of `workspace`.
  - allow: {delete: workspace}
    except: {delete: env files}
    examples: [rm -r build]
    counterexamples: [rm -rf .git, rm ../notes.txt]

  - allow: {write: /tmp/**, new: true}
    examples: [git diff > /tmp/a-new-file.patch]
