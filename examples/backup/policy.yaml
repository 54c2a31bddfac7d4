# For backup.yaml, with the directory of backups as the workspace. All else but reading is denied.
extends: readonly
rules:
  - allow:
      - mkdir -p -m 700 ?*
      - find ?* -maxdepth 1 -type f -name 2*T*Z.partial -delete
      - mv */*.partial */*.dump
      - rm -f -- */2*T*Z.dump

  # pg_dump counts as using the network, so it needs a host beside the socket.
  - allow: pg_dump -w -Fc -h /var/run/postgresql -f */*.partial ?*
    grant: {socket: [/var/run/postgresql/.s.PGSQL.5432], net: ["127.0.0.1:5432"]}

  - allow: curl -fsS http://127.0.0.1:9000/alerts --data-urlencode text=*
    grant: {net: ["127.0.0.1:9000"]}
