# Services, their logs and their schedules. Talking to systemd's socket needs `unconfined`.

systemctl:
  about: --version --help
  needs: unconfined
  shared-flags: --user --system --no-pager --no-legend -l|--full -a|--all -q|--quiet -t|--type=
    --state= -p|--property= -P= --value -n|--lines= -o|--output= --failed --now --no-block --plain
    -f|--force --runtime -s|--signal= --reverse --wait --no-ask-password
  commands:
    status: &systemctl-asks {operands: text*}
    show: *systemctl-asks
    cat: *systemctl-asks
    is-active: *systemctl-asks
    is-enabled: *systemctl-asks
    is-failed: *systemctl-asks
    is-system-running: *systemctl-asks
    get-default: *systemctl-asks
    list-units: *systemctl-asks
    list-unit-files: *systemctl-asks
    list-timers: *systemctl-asks
    list-sockets: *systemctl-asks
    list-jobs: *systemctl-asks
    list-dependencies: *systemctl-asks
    start: &changes {operands: text*, does: system changes services}
    stop: *changes
    restart: *changes
    try-restart: *changes
    reload: *changes
    reload-or-restart: *changes
    kill: *changes
    enable: *changes
    disable: *changes
    mask: *changes
    unmask: *changes
    reset-failed: *changes
    daemon-reload: *changes
    reboot: &stops {does: system stops the machine}
    poweroff: *stops
    halt: *stops
    suspend: *stops

service:
  operands: text*
  does: system runs a service's script
  needs: unconfined
  flags: --status-all

journalctl:
  operands: text*
  does: [read /var/log/journal/**, read /run/log/journal/**]
  needs: host owners
  flags: -u|--unit= --user-unit= --user --system -t|--identifier= -p|--priority= -g|--grep=
    -S|--since= -U|--until= -b|--boot=? -k|--dmesg -n|--lines=? -NUM -f|--follow -r|--reverse
    -e|--pager-end -x|--catalog -o|--output= --output-fields= -a|--all -l|--full -q|--quiet --utc
    -m|--merge --no-pager --no-hostname --no-tail --list-boots --disk-usage -F|--field= -N|--fields
    -c|--cursor= --after-cursor= --show-cursor -D|--directory=read --file=read --vacuum-size=
    --vacuum-time= --vacuum-files= --rotate --flush
  when:
    --vacuum-size --vacuum-time --vacuum-files --rotate --flush:
      {does: system changes the journal, needs: unconfined}

hostnamectl timedatectl localectl loginctl resolvectl:
  operands: system*
  needs: unconfined
  shared-flags: --no-pager --no-legend -p|--property= --value
  commands:
    status: &hostnamectl-asks {operands: text*}
    show: *hostnamectl-asks
    list-sessions: *hostnamectl-asks
    list-timezones: *hostnamectl-asks

supervisorctl:
  operands: system*
  needs: unconfined
  commands:
    status: {operands: text*}

crontab:
  operands: read
  does: system replaces scheduled jobs
  needs: unconfined # it is set-group-ID
  flags: -u= -l -r -e -i
  when:
    -l: {instead: yes}
    -r -e: {does: system changes scheduled jobs}

at batch atrm:
  operands: text*
  does: system changes scheduled jobs
  needs: unconfined
  flags: -f=read -m -q= -t=

logger:
  operands: text*
  does: system writes to the system log
  needs: unconfined
  flags: -t|--tag= -p|--priority= -s|--stderr -i -f|--file=read

tmux screen:
  operands: text*
  does: code runs commands in a session that outlives the job
  needs: unconfined

reach:
  about: --version -h|--help
  operands: text*
  does: system starts jobs or changes their records
  needs: unconfined # a job cannot reach the ledger, the policy or the service
  commands:
    check: &reads
      operands: text*
      does: ""
      flags: --json -c= --file=read --policy= --workspace= -n|--limit= --status=
    log: *reads
    show: *reads
    status: *reads
    approvals: *reads
    doctor: *reads
