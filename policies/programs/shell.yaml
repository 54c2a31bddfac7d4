# Shells, their builtins, and programs that start another. A builtin that is not listed is code.

bash sh dash:
  operands: shell
  flags: -c -s -e -u -x -v -n -l|--login -o=shell-option --norc --noprofile

zsh ksh su:
  operands: text*
  flags: -c|--command=script -l|--login
  does: code runs another shell

"echo true false yes :":
  reader: yes
  syntax: plain
  operands: text*

"test [":
  reader: yes
  syntax: test

printf:
  reader: yes
  syntax: ordered
  operands: text*
  flags: -v=

pwd:
  reader: yes
  flags: -L|--logical -P|--physical

cd pushd:
  reader: yes
  operands: read*
  flags: -L -P

popd dirs wait exit break continue shift umask:
  reader: yes
  operands: text*

type which whereis:
  reader: yes
  operands: text*
  flags: -a -t -p -P -s -b

export declare typeset:
  operands: text*

unset:
  operands: text*
  flags: -v

read:
  syntax: ordered
  operands: text*
  flags: -r -s -d= -n= -N= -p= -t= -u=

set:
  operands: shell-option*
  flags: -e -u -x -v -E -o=shell-option

trap:
  operands: script text*
  does: code sets a trap

command:
  operands: command
  flags: -v -V
  when:
    -v -V: {operands: text*}

exec nohup:
  operands: command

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

printenv:
  reader: yes
  operands: variable*
  flags: -0|--null

sudo doas:
  operands: environment
  elevates: yes
  clears-environment: yes
  needs: unconfined
  does: system acts as another user
  flags: -u|--user= -g|--group= -n|--non-interactive -E|--preserve-env -H|--set-home -S|--stdin
    -k|--reset-timestamp -b|--background -p|--prompt= -D|--chdir=chdir -i|--login -s|--shell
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
    -t|--verbose -x|--exit
