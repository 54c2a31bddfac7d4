# Programs that start another. Rules see the command inside, even where the wrapper is code.

setsid:
  operands: command
  flags: -f|--fork -w|--wait

env:
  operands: environment
  flags: -|-i|--ignore-environment -u|--unset= -C|--chdir=chdir -0|--null -v|--debug
    -S|--split-string=script
  when:
    -i -u: {clears-environment: yes}
    -S: {does: code splits a string into a command}

sudo doas:
  operands: environment
  elevates: yes
  clears-environment: yes
  needs: unconfined
  does: system acts as another user
  flags: -u|--user= -g|--group= -n|--non-interactive -E|--preserve-env -H|--set-home -S|--stdin
    -k|--reset-timestamp -b|--background -p|--prompt= -D|--chdir=chdir -i|--login -s|--shell
    -A|--askpass -B|--bell -P|--preserve-groups -C|--close-from= -T|--command-timeout= -r|--role=
    -t|--type= -h|--host= -R|--chroot=code
  when:
    -i -s: {does: code starts a shell}
    -i: {does: "chdir ?"}

timeout:
  operands: text command
  flags: -k|--kill-after= -s|--signal= -v|--verbose --foreground --preserve-status

nice:
  operands: command
  flags: -NUM|-n|--adjustment=

ionice:
  operands: command
  flags: -c|--class= -n|--classdata= -t|--ignore

stdbuf:
  operands: command
  flags: -i|--input= -o|--output= -e|--error=

time:
  operands: command
  flags: -p|--portability -v|--verbose -q|--quiet -f|--format= -o|--output=write -a|--append

xargs:
  operands: xargs
  flags: -0|--null -a|--arg-file=read -d|--delimiter= -E= -I=placeholder -i|--replace=?placeholder
    -L= -l|--max-lines=? -n|--max-args= -P|--max-procs= -r|--no-run-if-empty -s|--max-chars=
    -t|--verbose -x|--exit -p|--interactive -o|--open-tty -e|--eof=?

su runuser:
  operands: text*
  elevates: yes
  clears-environment: yes
  needs: unconfined
  does: [system acts as another user, code runs another shell]
  flags: -c|--session-command|--command=script -|-l|--login -s|--shell= -g|--group= -G= -u|--user=
    -m|-p|--preserve-environment -P|--pty
  when:
    --user: {operands: command}
    --login: {does: "chdir ?"}

pkexec run0:
  operands: command
  elevates: yes
  clears-environment: yes
  needs: unconfined
  does: [system acts as another user, "chdir ?"]
  flags: -u|--user=

chroot:
  operands: text command
  needs: unconfined
  does: [code runs a program of another root, "chdir ?"]
  flags: --userspec= --groups= --skip-chdir

unshare nsenter:
  operands: command
  needs: unconfined
  does: code runs a program in other namespaces
  flags: -m|--mount -u|--uts -i|--ipc -n|--net -p|--pid -U|--user -C|--cgroup -T|--time -f|--fork
    -r|--map-root-user -c|--map-current-user -a|--all -t|--target= -S|--setuid= -G|--setgid=
    -R|--root= -w|--wd= --mount-proc=? --kill-child=? --propagation=

systemd-run:
  operands: command
  needs: unconfined
  does: [system starts a service, "chdir ?"]
  flags: --user --system --scope --wait -u|--unit= -p|--property= -E|--setenv= --uid= --gid=
    -t|--pty
    -P|--pipe -q|--quiet -G|--collect -d|--same-dir --description= --slice= --on-calendar=
    --on-active=

strace ltrace:
  operands: command
  needs: unconfined
  does: code traces a process
  flags: -f -F -c -C -i -k -q -r -t -T -v -x -y -z -Z -e= -s= -p= -P= -a= -u= -E= -o=write

flock:
  operands: lock command
  flags: -s|--shared -e|-x|--exclusive -u|--unlock -n|--nb|--nonblock -w|--wait|--timeout=
    -E|--conflict-exit-code= -o|--close -F|--no-fork --verbose

chrt:
  operands: text command
  flags: -b|--batch -i|--idle -o|--other -f|--fifo -r|--rr -R|--reset-on-fork -v|--verbose
  when:
    --fifo --rr: {needs: unconfined}

taskset:
  operands: text command
  flags: -c|--cpu-list

prlimit:
  operands: command
  flags: -c|--core=? -d|--data=? -f|--fsize=? -n|--nofile=? -s|--stack=? -t|--cpu=? -u|--nproc=?
    -v|--as=?

busybox toybox:
  operands: command
  does: code runs its own version of a program

fakeroot chronic unbuffer eatmydata xvfb-run valgrind:
  operands: command
  does: code changes how a program runs

watch:
  syntax: ordered
  operands: phrase*
  does: code repeats a command in a shell
  flags: -n|--interval= -d|--differences=? -t|--no-title -b|--beep -e|--errexit -g|--chgexit
    -c|--color -p|--precise -w|--no-wrap -x|--exec
  when:
    --exec: {operands: command}

parallel:
  syntax: ordered
  operands: phrase*
  does: code builds commands from its input
  flags: -j|-P|--jobs= -k|--keep-order -0|--null -n|--max-args= -N= -L= -I= -m -X -q|--quote -u -v
    -r -a|--arg-file=read -d|--delimiter= -C|--colsep= --joblog=write --halt= --timeout= --retries=
    --delay= --tag --bar --eta --progress --pipe --block= --line-buffer --gnu --will-cite

script:
  operands: write
  does: code runs a shell in a terminal
  flags: -c|--command=script -a|--append -e|--return -f|--flush -q|--quiet
