extends: readonly
rules:
  - allow: reach-agent logs:* *
  - allow: mv -n -- app.log app.log.*
  - allow: gzip -f --synchronous -- app.log.*
