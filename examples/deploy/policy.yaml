# For deploy.yaml, with the application's directory as the workspace. All else but reading is denied.
extends: readonly
rules:
  - allow:
      - ln -sfn releases/* current
      - ln -sfn releases/* last-good

  - allow: pkill -HUP --pidfile app.pid --exact app
    grant: {unconfined: true}  # no sandbox can signal another process

  - allow: curl -fsS --max-time 5 http://127.0.0.1:8080/health
    grant: {net: ["127.0.0.1:8080"]}
