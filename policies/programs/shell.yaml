# Shells and their builtins. A builtin that is not listed is code.

bash sh dash:
  about: --version
  operands: shell
  flags: -c -s -e -u -x -v -n -l|--login -o=shell-option --norc --noprofile

zsh ksh fish csh tcsh ash:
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

history jobs: # a shell that runs one line has neither
  operands: text*
  flags: -l -p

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
  flags: -r -s -e -i= -d= -n= -N= -p= -t= -u=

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

printenv:
  reader: yes
  operands: variable*
  flags: -0|--null
