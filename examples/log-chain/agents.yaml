name: log-chain
agents:
  - name: size
    module: logs
    class: SizeAgent
    config: {file: app.log, most_bytes: 10000000}

  - name: rotate
    module: logs
    class: RotateAgent
    triggers: [too_large]
    lock: rotate-app-log

  - name: compress
    triggers: [rotated]
    run: gzip -f --synchronous -- ${message.data.file}
    repeatable: true
