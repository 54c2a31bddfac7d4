extends: readonly
rules:
  - allow: reach-agent backup:* *
  - allow: tar -c -g backups/* -f backups/* data
  - allow: sync backups/* backups/*
  - allow: curl -fsS --data-raw * http://127.0.0.1:9000/alerts
    grant: {net: ["127.0.0.1:9000"]}
