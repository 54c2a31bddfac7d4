# Programs that look at the machine, or change it.

ps:
  reader: yes
  operands: process-view text*
  needs: host owners
  flags: -A -e -a -d -N -x -f -F -l -j -H -L -T -M -m -w -y -C= -G= -g= -p|--pid= --ppid= -q= -s=
    -t= -U= -u|--user= -o|--format=process-columns -O=process-columns --sort= --forest
    --no-heading|--no-headers --cols=
    -c -P -Z -r --headers --width= --columns= --User= --group= --sid= --tty=

pgrep:
  reader: yes
  operands: text*
  needs: host owners
  flags: -a|--list-full -l|--list-name -c|--count -d|--delimiter= -f|--full -i|--ignore-case
    -n|--newest -o|--oldest -v|--inverse -x|--exact -P|--parent= -u|--euid= -U|--uid= -g|--pgroup=
    -G|--group= -s|--session= -t|--terminal= -F|--pidfile=read -w|--lightweight -O|--older=
    -r|--runstates=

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
  flags: -b -k -m -g -h|--human -t|--total -w|--wide -l -s|--seconds= -c|--count= --si --bytes
    --kilo --mega --giga --kibi --mebi --gibi --lohi -v|--committed

uptime nproc arch:
  reader: yes
  does: [read /run/utmp, read /run/systemd/sessions/**] # for the number of users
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
  flags: -u|--user -g|--group -G|--groups -n|--name -r|--real -a -Z|--context -z|--zero

hostname:
  operands: system
  needs: host
  flags: -s|--short -f|--fqdn -d|--domain -i|--ip-address -I|--all-ip-addresses -a|--alias
    -A|--all-fqdns --long

date:
  operands: date-format
  flags: -d|--date= -f|--file=read -I|--iso-8601=? -R|--rfc-email --rfc-3339= -r|--reference=read
    --debug -u|--universal|--utc -s|--set=
  when:
    --set: {does: system sets the clock, needs: unconfined}

shutdown reboot poweroff halt:
  syntax: plain
  operands: text*
  does: system stops the machine
  needs: unconfined

mkfs mkfs.ext2 mkfs.ext3 mkfs.ext4 mkfs.xfs mkfs.btrfs mkfs.vfat mke2fs mkswap:
  operands: write*
  does: system erases a file system
  needs: unconfined
  flags: -t|--type= -L|--label= -F -f|--force -q -a|--all

wipefs:
  operands: text*
  does: system examines disks
  needs: unconfined
  flags: -a|--all -o|--offset= -f|--force -q|--quiet -t|--types= -n|--no-act
  when:
    --all --offset: {operands: write*}
    --no-act: {operands: text*}

sgdisk:
  operands: text*
  does: system can change disks
  needs: unconfined
  flags: -Z|--zap-all -z|--zap -o|--clear -p|--print
  when:
    --zap-all --zap --clear: {operands: write*}

top:
  needs: host owners
  flags: -b -c -H -i -S -1 -n= -d= -p= -u= -U= -o= -w=? -E= -e=

pstree:
  reader: yes
  operands: text*
  needs: host owners
  flags: -a|--arguments -A|--ascii -c -g -h -l|--long -n -p|--show-pids -s|--show-parents
    -t -T -u -U

pidof pwdx pmap lsof: # they look into other processes, which no sandbox allows
  operands: text*
  needs: unconfined
  flags: -a -n -P -t -s -x -w -i=? -p= -u= -c= -d=

fuser:
  operands: text*
  needs: unconfined
  flags: -v|--verbose -u|--user -m|--mount -n|--namespace= -k|--kill
  when:
    --kill: {does: system signals processes}

who w users pinky:
  reader: yes
  operands: read*
  does: [read /run/utmp, read /run/systemd/sessions/**, read /dev/pts/**]
  needs: host owners
  flags: -a|--all -b|--boot -H|--heading -h -m -q|--count -r|--runlevel -s|--short -u|--users -T -f

last:
  reader: yes
  operands: text*
  does: [read /var/log/wtmp, read /run/utmp, read /var/log/wtmp.db, read /var/lib/wtmpdb/**]
  needs: host
  flags: -NUM|-n|--limit= -a -F -i -R -w -x -s|--since= -t|--until= -f|--file=read

vmstat iostat mpstat:
  operands: text*
  needs: host
  flags: -a -c -d -h -k -m -s -t -w -x -y -z -S= -P=

lscpu lsmem lsmod lspci lsusb:
  does: read /run/udev/**
  needs: host
  flags: -a -b -e -k -n -t -v -J|--json

lsblk:
  operands: text*
  does: [read /run/udev/**, read /run/mount/**]
  needs: host owners
  flags: -a|--all -b|--bytes -d|--nodeps -f|--fs -J|--json -l|--list -m|--perms -n|--noheadings
    -o|--output= -p|--paths -P|--pairs -r|--raw -t|--topology -e|--exclude= -O|--output-all
    -S|--scsi -D|--discard -i|--ascii -s|--inverse -x|--sort= -I|--include=

findmnt mountpoint:
  operands: read*
  needs: host
  flags: -t|--types= -o|--output= -T|--target=read -S|--source= -n|--noheadings -l|--list -r|--raw
    -J|--json -D|--df -q -R|--submounts -M|--mountpoint=read -O|--options= -s|--fstab -b|--bytes
    -u|--notruncate --real

mount:
  operands: system*
  needs: host
  flags: -l|--show-labels -v|--verbose -t|--types= -o|--options= -a|--all -B|--bind -r -w
  when:
    --all --options --bind -r -w: {does: system mounts file systems, needs: unconfined}

getent:
  commands:
    passwd: &local {operands: text*, needs: host owners}
    group: *local
    services: *local
    hosts ahosts ahostsv4 ahostsv6: {operands: text*, needs: network}

getconf locale lsb_release tty logname hostid:
  operands: text*
  needs: host
  flags: -a|--all -s|--short -c -d -i -k -m -r

tput clear:
  operands: text*
  flags: -T= -x

dmesg:
  needs: unconfined
  flags: -T|--ctime -H|--human -k|--kernel -l|--level= -t|--notime -x|--decode -w|--follow
    --color=? --since= --until= -C|--clear -c|--read-clear
  when:
    --clear --read-clear: {does: system clears the kernel's log}

sysctl:
  operands: kernel-setting*
  needs: host
  flags: -a|--all -n|--values -N|--names -e|--ignore -q|--quiet -w|--write -p|--load=? --system
  when:
    --write --load --system: {does: system changes kernel settings, needs: unconfined}

umount swapon swapoff losetup modprobe rmmod insmod renice:
  operands: text*
  does: system changes the running system
  needs: unconfined

fdisk sfdisk parted blkdiscard fsck resize2fs cryptsetup lvremove:
  operands: text*
  does: system can change disks
  needs: unconfined

useradd userdel usermod groupadd groupdel groupmod adduser deluser passwd chpasswd chsh:
  operands: text*
  does: system changes accounts
  needs: unconfined

ldd:
  about: --version
  operands: text*
  does: code may run the program that it examines
