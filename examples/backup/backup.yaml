name: backup
description: Dump a PostgreSQL database, check the dump, and keep the newest few.
params:
  database: {pattern: '\w[\w-]*'}
  keep: {type: int, min: 1, default: 14}
lock: backup
schedule:
  cron: '30 2 * * *'
  timezone: UTC
  params: {database: shop}
  alert_after: 26h

steps:
  - id: time
    run: date -u +%Y%m%dT%H%M%S.%NZ
    repeatable: true

  - id: folder
    run: mkdir -p -m 700 ${params.database}
    repeatable: true

  # The lock is ours, so whatever is half-written belongs to a run that failed.
  - id: sweep
    run: find ${params.database} -maxdepth 1 -type f -name '2*T*Z.partial' -delete
    repeatable: true

  - id: dump
    run: >-
      pg_dump -w -Fc -h /var/run/postgresql
      -f ${params.database}/${steps.time.stdout}.partial ${params.database}
    needs: {socket: [/var/run/postgresql/.s.PGSQL.5432]}
    timeout: 1h
    repeatable: true

  # This unpacks every row. --list would read only the table of contents.
  - id: verify
    run: pg_restore -f /dev/null ${params.database}/${steps.time.stdout}.partial
    repeatable: true

  - id: flush
    run: sync ${params.database}/${steps.time.stdout}.partial
    repeatable: true

  - id: publish
    run: >-
      mv ${params.database}/${steps.time.stdout}.partial
      ${params.database}/${steps.time.stdout}.dump
    done_if: test -e ${params.database}/${steps.time.stdout}.dump

  # The new dump is on disk under its name before an old one goes. It is never a
  # candidate itself, even if the clock was set back.
  - id: expired
    sh: |
      sync ${params.database} ${params.database}/${steps.time.stdout}.dump
      find ${params.database} -maxdepth 1 -type f -name '2*T*Z.dump' \
        ! -name ${steps.time.stdout}.dump | sort -r | tail -n +${params.keep}
    repeatable: true

  - id: prune
    for_each: ${steps.expired.stdout}
    run: rm -f -- ${item}
    repeatable: true

on_failure:
  - id: alert
    run: >-
      curl -fsS http://127.0.0.1:9000/alerts
      --data-urlencode 'text=backup of ${params.database}: ${failure.step}: ${failure.reason}'
    needs: {net: [127.0.0.1:9000]}
    timeout: 30s
    retry: 2
    repeatable: true
