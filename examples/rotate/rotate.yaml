name: rotate
description: Rotate app.log while `app` writes to it, and keep the newest few archives.
params:
  keep: {type: int, min: 1, default: 14}
lock: rotate-app-log

# Nothing is undone: every line is in some file at all times, and the next run
# takes up whatever a failed one left.
steps:
  # The writer follows its open file to the new name. Copying and truncating would lose lines.
  - id: rename
    sh: |
      if [ -s app.log ]; then
        mv -n app.log "app.log.$(date -u +%Y%m%dT%H%M%S.%NZ)"
      fi
    repeatable: true

  - id: reopen
    run: pkill -HUP --pidfile app.pid --exact app
    needs: {unconfined: true}
    repeatable: true

  # fuser exits with 1 if no process has the file open.
  - id: closed
    sh: |
      test -e app.log
      for file in app.log.2*T*Z; do
        fuser -s "$file" && exit 1
        test $? = 1
      done
      date +@%s.%N
    needs: {unconfined: true}
    poll: {every: 1s, for: 60s}
    repeatable: true

  # A run that is resumed late may find a newer file, which the writer can still hold.
  - id: waiting
    run: find . -maxdepth 1 -type f -name 'app.log.2*T*Z' ! -newerct ${steps.closed.stdout}
    repeatable: true

  # -f replaces half an archive: gzip removes the original only once all of it is on disk.
  - id: compress
    for_each: ${steps.waiting.stdout}
    sh: test ! -e ${item} || gzip -f --synchronous ${item}
    repeatable: true

  - id: expired
    sh: |
      find . -maxdepth 1 -type f -name 'app.log.2*T*Z.gz' | sort | head -n -${params.keep}
    repeatable: true

  - id: prune
    for_each: ${steps.expired.stdout}
    run: rm -f -- ${item}
    repeatable: true
