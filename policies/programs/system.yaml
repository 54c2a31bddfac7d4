# Programs that look at the machine, or change it.

ps:
  reader: yes
  operands: text*
  needs: host owners
  flags: -A -e -a -d -N -x -f -F -l -j -H -L -T -M -m -w -y -C= -G= -g= -p|--pid= --ppid= -q= -s=
    -t= -U= -u|--user= -o|--format= -O= --sort= --forest --no-heading|--no-headers --cols=

pgrep:
  reader: yes
  operands: text*
  needs: host owners
  flags: -a|--list-full -l|--list-name -c|--count -d|--delimiter= -f|--full -i|--ignore-case
    -n|--newest -o|--oldest -v|--inverse -x|--exact -P|--parent= -u|--euid= -U|--uid= -g|--pgroup=
    -G|--group= -s|--session= -t|--terminal= -F|--pidfile=read

kill pkill killall:
  syntax: plain
  operands: text*
  does: system signals processes
  needs: unconfined

df:
  reader: yes
  operands: read*
  needs: host
  flags: -a|--all -B|--block-size= -h|--human-readable -H|--si -i|--inodes -k -m -l|--local
    -P|--portability -t|--type= -T|--print-type -x|--exclude-type= --output=? --total

free:
  reader: yes
  needs: host
  flags: -b -k -m -g -h|--human -t|--total -w|--wide -l -s|--seconds= -c|--count= --si

uptime nproc arch:
  reader: yes
  needs: host
  flags: -p|--pretty -s|--since --all

uname:
  reader: yes
  flags: -a|--all -s|--kernel-name -n|--nodename -r|--kernel-release -v|--kernel-version
    -m|--machine -p|--processor -i|--hardware-platform -o|--operating-system

id whoami groups:
  reader: yes
  operands: text*
  needs: owners
  flags: -u|--user -g|--group -G|--groups -n|--name -r|--real

hostname:
  operands: system
  needs: host
  flags: -s|--short -f|--fqdn -d|--domain -i|--ip-address -I|--all-ip-addresses

date:
  operands: date-format
  flags: -d|--date= -f|--file=read -I|--iso-8601=? -R|--rfc-email --rfc-3339= -r|--reference=read
    -u|--universal|--utc -s|--set=
  when:
    --set: {does: system sets the clock, needs: unconfined}

shutdown reboot poweroff halt:
  syntax: plain
  operands: text*
  does: system stops the machine
  needs: unconfined

mkfs mkfs.ext2 mkfs.ext3 mkfs.ext4 mkfs.xfs mkfs.btrfs mkfs.vfat mke2fs mkswap wipefs:
  operands: write*
  does: system erases a file system
  needs: unconfined
  flags: -t|--type= -L|--label= -F -f|--force -q -a|--all

systemctl:
  needs: unconfined
  shared-flags: --user --system --no-pager --no-legend -l|--full -a|--all -q|--quiet -t|--type=
    --state= -p|--property= --value -n|--lines= --failed --now --no-block
  commands:
    status: &asks {operands: text*}
    show: *asks
    cat: *asks
    is-active: *asks
    is-enabled: *asks
    list-units: *asks
    start: &changes {operands: text*, does: system changes services}
    stop: *changes
    restart: *changes
    reload: *changes
    enable: *changes
    disable: *changes
    daemon-reload: *changes
