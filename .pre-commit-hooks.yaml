# The policy is named in `args` and checked on every commit, because the file that changed may be
# one that it extends, or its cases.
- id: reach-policy-lint
  name: reach policy lint
  description: Find mistakes and dangerous rules in a policy.
  entry: reach policy lint
  args: [policy.yaml]
  language: python
  pass_filenames: false
  always_run: true

- id: reach-policy-test
  name: reach policy test
  description: Try a policy on its rules' examples and on expected verdicts.
  entry: reach policy test
  args: [policy.yaml]
  language: python
  pass_filenames: false
  always_run: true
