name: deploy
description: Switch to a release, and back to the last good one unless it comes up healthy.
params:
  version: {pattern: '\d+\.\d+\.\d+'}
lock: deploy-app

steps:
  - id: unpacked
    run: test -d releases/${params.version}
    repeatable: true

  # Not `current`: after a deploy that was killed, that may be a release which never worked.
  - id: previous
    sh: readlink -ev last-good | sed 's|.*/||'
    repeatable: true

  - id: switch
    run: ln -sfn releases/${params.version} current
    repeatable: true
    undo:
      - run: ln -sfn releases/${steps.previous.stdout} current
        repeatable: true
      - run: pkill -HUP --pidfile app.pid --exact app
        needs: {unconfined: true}
        repeatable: true
      - sh: curl -fsS --max-time 5 http://127.0.0.1:8080/health | grep -Fx -e ${steps.previous.stdout}
        needs: {net: [127.0.0.1:8080]}
        poll: {every: 2s, for: 60s}
        repeatable: true

  - id: reload
    run: pkill -HUP --pidfile app.pid --exact app
    needs: {unconfined: true}
    repeatable: true

  # The old release may still be answering, so the answer must name the new one.
  - id: health
    sh: curl -fsS --max-time 5 http://127.0.0.1:8080/health | grep -Fx -e ${params.version}
    needs: {net: [127.0.0.1:8080]}
    poll: {every: 2s, for: 60s}
    repeatable: true

  - id: remember
    run: ln -sfn releases/${params.version} last-good
    repeatable: true
    undo:
      - run: ln -sfn releases/${steps.previous.stdout} last-good
        repeatable: true
