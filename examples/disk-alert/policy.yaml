extends: readonly
rules:
  - allow: reach-agent disk:DiskAgent *
  - allow: curl -fsS --data-raw * http://127.0.0.1:9000/alerts
    grant: {net: ["127.0.0.1:9000"]}
