name: adaptive-backup
interval: 1h
agents:
  - name: pressure
    module: backup
    class: PressureAgent
    config:
      over: 10s
      readings: # each counts in full from its `full` value up
        cpu_percent: {weight: 0.4, full: 100}
        load_per_cpu: {weight: 0.2, full: 2}
        memory_percent: {weight: 0.2, full: 100}
        disk_busy_percent: {weight: 0.2, full: 100}

  - name: backup
    module: backup
    class: BackupAgent
    dependencies: [pressure]
    config: {source: data, into: backups, overdue_hours: 24}
    timeout: 6h

  - name: alert
    triggers: [backup_overdue, backup.failed, pressure.failed]
    cooldown: 6h
    run: >-
      curl -fsS --data-raw "${message.event}: ${message.data.reason}"
      http://127.0.0.1:9000/alerts
