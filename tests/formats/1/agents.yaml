name: ops
agents:
- {name: report, run: echo sent, cooldown: 36500d}
- {name: inbox, run: "touch ${message.data}", schedule: never}
