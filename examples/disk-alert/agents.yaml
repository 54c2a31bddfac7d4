name: disk-alert
agents:
  - name: disk
    module: disk
    class: DiskAgent
    config: {path: /, threshold: 90}

  - name: alert
    dependencies: [disk]
    triggers: [disk_low]
    cooldown: 1h
    run: >-
      curl -fsS --data-raw "${state.path} is ${state.used_percent}% full"
      http://127.0.0.1:9000/alerts
