# For rotate.yaml, with the log's directory as the workspace. All else but reading is denied.
extends: readonly
rules:
  - allow:
      - mv -n app.log *
      - gzip -f --synchronous ./app.log.2*T*Z
      - rm -f -- ./app.log.2*T*Z.gz

  # No sandbox can signal another process, or see which files it has open.
  - allow:
      - pkill -HUP --pidfile app.pid --exact app
      - fuser -s app.log.2*T*Z
    grant: {unconfined: true}
